// The two containers that torch.save has written. Each holds a pickle, and numbered storages.
#pragma once

#include <caffe2/serialize/inline_container.h>

#include <unordered_map>

#include "crc.h"
#include "io.h"
#include "unpickle.h"

namespace torchbook::checkpoint {

inline std::string_view storage_key(const Pickled& reference) {
  const auto& parts = reference.arguments->items;
  return parts.size() > 2 ? parts[2]->text : "";
}

class Storages {
 public:
  virtual ~Storages() = default;
  /// The bytes of one storage, read once however often they are asked for.
  virtual std::shared_ptr<Block> storage(const std::string& key) = 0;
  /// The text of another record; empty if there is none.
  virtual std::string_view text(const std::string&) { return {}; }

  using Blocks = std::unordered_map<std::string, std::shared_ptr<Block>>;

  /// Reads every storage, and hands them over by key. The file is not needed after this.
  Blocks take_all() {
    Blocks all;
    for (const Pickled* reference : pickle_->references) {
      const std::string key(storage_key(*reference));
      all[key] = storage(key);
    }
    std::erase_if(blocks_, [](const auto& block) { return block.first != "data.pkl"; });
    return all;
  }

  const Pickled* value = nullptr;

 protected:
  std::optional<Pickle> pickle_;
  Blocks blocks_;
};

/// Before PyTorch 1.6: five pickles, and then each storage as its length and its values.
class Stream final : public Storages {
 public:
  Stream(const InputFile& file, Budget& budget) : file_(file) {
    const Pickled& keys = read_pickles(budget);
    std::unordered_map<std::string_view, uint64_t> widths;
    for (const Pickled* reference : pickle_->references) {
      const auto& parts = reference->arguments->items;
      if (parts.size() < 3) continue;
      const Dtype* dtype = find_dtype(&Dtype::storage_class, parts[1]->text);
      widths[parts[2]->text] = dtype                                     ? dtype->bytes
                               : parts[1]->text == "torch.QInt32Storage" ? 4
                                                                         : 1;
    }
    uint64_t at = pickle_->position();
    for (const Pickled* key : keys.items) {
      const uint64_t count = little_endian(file.read(at, 8)), width = widths[key->text];
      if (width == 0) throw damaged_pt("its list of storages does not match its tensors");
      if (count > file.size() || at + 8 + count * width > file.size()) throw ends_early(key->text);
      spans_[key->text] = {at + 8, count * width};
      at += 8 + count * width;
    }
  }

  std::shared_ptr<Block> storage(const std::string& key) override {
    auto& block = blocks_[key];
    if (block) return block;
    if (!spans_.contains(key)) throw damaged_pt("the storage " + repr(key) + " is missing");
    const auto [start, size] = spans_[key];
    block = std::make_shared<Block>(size);
    if (!file_.fill(*block, start, [](const char*, uint64_t) {})) throw ends_early(key);
    return block;
  }

 private:
  static Unusable ends_early(std::string_view key) {
    return damaged_pt("the storage " + repr(key) + " ends early");
  }

  /// Returns the last, which lists the storages. Nothing says where it ends, so this tries ever
  /// more.
  const Pickled& read_pickles(Budget& budget) {
    for (uint64_t size = 1 << 20;; size *= 4) {
      head_ = file_.read(0, std::min(size, file_.size()));
      pickle_.emplace(head_, budget = Budget(file_.size()));
      try {
        // A magic number, a version and the machine's description come first.
        for (int index = 0; index < 4; ++index) value = &pickle_->read_next();
        return pickle_->read_next();
      } catch (const EndsEarly&) {
        if (size >= file_.size()) throw;
      }
    }
  }

  const InputFile& file_;
  std::string head_;
  std::unordered_map<std::string_view, std::pair<uint64_t, uint64_t>> spans_;
};

/// The first sentence of an error from libtorch.
inline std::string zip_problem(const c10::Error& error) {
  const std::string_view text = without_prefix(error.msg(), "PytorchStreamReader failed ");
  return printable(text.substr(0, std::min(text.find(". "), text.find('\n'))));
}

/// Since PyTorch 1.6: a zip archive. A TorchScript archive adds its classes' code.
class Archive final : public Storages {
 public:
  Archive(const InputFile& file, Budget& budget) : file_(file), unclaimed_(file.size()) {
    try {
      zip_.emplace(std::make_shared<Adapter>(file));
    } catch (const c10::Error& error) {
      const auto says = [&](const char* words) {
        return error.msg().find(words) != std::string::npos;
      };
      if (says("central directory") || says("not a ZIP")) {
        throw damaged_pt("the end of its zip is missing");
      }
      if (!says("subdirectory") && !says("hasRecord") && !says("any files")) throw;
    }
    if (zip_ && has("archive_format")) {
      throw Unusable(
          "it is a torch.export archive or an AOTInductor package: a program, not a state dict. "
          "Save the state_dict() of the model that it was made from.");
    }
    if (!zip_ || !has("data.pkl")) {
      throw Unusable(
          "it is a zip archive that torch.save did not write, or it is corrupt. If a checkpoint is "
          "inside, unzip it. If it is a NumPy .npz archive, open it with numpy.load.");
    }
    if (text("byteorder") == "big") {
      throw Unusable(std::string("it was written on a big-endian machine. ") + kInPython);
    }
    value = &pickle_.emplace(text("data.pkl"), budget).read_next();
  }

  std::shared_ptr<Block> storage(const std::string& key) override { return record("data/" + key); }

  std::string_view text(const std::string& name) override {
    if (!has(name)) return {};
    const Block& block = *record(name);
    return {block.data(), block.size()};
  }

 private:
  static constexpr uint64_t kMaxDeflateRatio = 1032;

  struct Adapter : caffe2::serialize::ReadAdapterInterface {
    explicit Adapter(const InputFile& input) : file(input) {}
    size_t size() const override { return file.size(); }
    size_t read(uint64_t offset, void* into, size_t count, const char*) const override {
      return file.read(offset, static_cast<char*>(into), count);
    }
    const InputFile& file;
  };

  /// The header in front of each record, for what libtorch's reader does not tell.
  struct LocalHeader {
    LocalHeader(const InputFile& file, uint64_t at) : offset(at), bytes(file.read(at, 30)) {
      bytes.resize(30);
    }
    uint64_t field(size_t at, size_t size) const { return little_endian(bytes.substr(at, size)); }
    bool crc_follows_data() const { return field(6, 2) & 8; }
    bool compressed() const { return field(8, 2) != 0; }
    uint64_t crc() const { return field(14, 4); }
    uint64_t data_offset() const { return offset + 30 + field(26, 2) + field(28, 2); }

    uint64_t offset;
    std::string bytes;
  };

  bool has(const std::string& name) { return zip_->hasRecord(name); }

  const std::shared_ptr<Block>& record(const std::string& name) {
    auto& block = blocks_[name];
    if (!block) block = read(name);
    return block;
  }

  // With many small tensors, looking records up is a large share of the time, so this does little.
  std::shared_ptr<Block> read(const std::string& name) {
    const auto damaged_record = [&](const std::string& problem) {
      return damaged_pt("the record " + repr(name) + " " + problem);
    };
    uint64_t size = 0;
    try {
      size = zip_->getRecordSize(name);
    } catch (const c10::Error&) {
      if (has(name)) throw;
      throw damaged_record("is missing");
    }
    const LocalHeader header(file_, zip_->getRecordHeaderOffset(name));
    if (!header.bytes.starts_with("PK\x03\x04")) throw damaged_record("has no header");
    const uint64_t least_in_file = header.compressed() ? size / kMaxDeflateRatio : size;
    if (least_in_file > unclaimed_) {
      throw damaged_record("cannot hold the " + std::to_string(size) + " bytes declared");
    }
    unclaimed_ -= least_in_file;

    auto block = std::make_shared<Block>(size);
    uint32_t crc = 0;
    const auto check = [&](const char* data, uint64_t count) {
      crc = extend_crc(crc, data, count);
    };
    if (header.compressed() && size > 0) {
      zip_->getRecord(name, block->data(), size);
      check(block->data(), size);
    } else if (!file_.fill(*block, header.data_offset(), check)) {
      throw damaged_record("ends early");
    }
    const uint64_t declared = declared_crc(header, size);
    if (declared != 0 && declared != crc) throw damaged_record("has a bad CRC-32");
    return block;
  }

  /// 0 if there is none to be had: torch can be told to write no checksums.
  uint64_t declared_crc(const LocalHeader& header, uint64_t size) const {
    if (!header.crc_follows_data()) return header.crc();
    if (header.compressed()) return 0;
    const std::string after = file_.read(header.data_offset() + size, 8);
    return little_endian(without_prefix(after, "PK\x07\x08").substr(0, 4));
  }

  const InputFile& file_;
  uint64_t unclaimed_;  // records must fit in the file together, not only one by one
  std::optional<caffe2::serialize::PyTorchStreamReader> zip_;
};

inline std::unique_ptr<Storages> open_pt(const InputFile& file, bool zipped, Budget& budget) {
  if (zipped) return std::make_unique<Archive>(file, budget);
  return std::make_unique<Stream>(file, budget);
}

}  // namespace torchbook::checkpoint
