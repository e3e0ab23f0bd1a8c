// The zip archive that torch.save writes, through libtorch's own reader.
#pragma once

#include <caffe2/serialize/inline_container.h>

#include <unordered_map>

#include "crc.h"
#include "io.h"
#include "unpickle.h"

namespace torchbook::checkpoint {

/// The first sentence of an error from libtorch.
inline std::string zip_problem(const c10::Error& error) {
  const std::string_view text = without_prefix(error.msg(), "PytorchStreamReader failed ");
  return printable(text.substr(0, std::min(text.find(". "), text.find('\n'))));
}

class Archive {
 public:
  explicit Archive(const InputFile& file) : file_(file), unclaimed_(file.size()) {
    try {
      zip_.emplace(std::make_shared<Adapter>(file));
    } catch (const c10::Error& error) {
      throw why_unopened(error);
    }
    if (has("constants.pkl")) {
      throw Unusable(
          "it is a TorchScript archive, as torch.jit.save or C++'s torch::save writes: a program, "
          "not a state dict. Read it with torch.jit.load in Python, and save its state_dict(); or "
          "with torch::load or torch::jit::load in C++.");
    }
    if (has("archive_format")) {
      throw Unusable(
          "it is a torch.export archive: a program, not a state dict. Read it with "
          "torch.export.load in Python, and save its state_dict.");
    }
    if (!has("data.pkl")) throw foreign();
    if (has("byteorder") && text("byteorder") == "big") {
      throw Unusable(
          "it was written on a big-endian machine. Convert it in Python with "
          "torch.save(torch.load(path, map_location='cpu'), new_path).");
    }
  }

  /// The bytes of one record, read once however often they are asked for.
  const std::shared_ptr<Block>& record(const std::string& name) {
    auto& block = records_[name];
    if (!block) block = read(name);
    return block;
  }

  std::string_view text(const std::string& name) {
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
    uint64_t name_length() const { return field(26, 2); }
    uint64_t data_offset() const { return offset + 30 + name_length() + field(28, 2); }

    uint64_t offset;
    std::string bytes;
  };

  bool has(const std::string& name) { return zip_->hasRecord(name); }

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

  Unusable why_unopened(const c10::Error& error) const {
    const auto says = [&](const char* words) {
      return error.msg().find(words) != std::string::npos;
    };
    if (says("central directory") || says("not a ZIP")) {
      return damaged_pt("the end of its zip is missing");
    }
    if (says("subdirectory") || says("hasRecord") || says("any files")) return foreign();
    return damaged_pt(zip_problem(error));
  }

  Unusable foreign() const {
    const std::string first = file_.read(30, LocalHeader(file_, 0).name_length());
    if (first.ends_with(".npy")) {
      return Unusable(
          "it is a NumPy .npz archive. Open it with numpy.load, and save its arrays as tensors.");
    }
    return Unusable(
        "it is a zip archive with no data.pkl or no version record, so torch.save did not write "
        "it, or it is corrupt. It " +
        (first.empty() ? "holds nothing" : "starts with " + repr(first)) +
        ". If a checkpoint is inside, unzip it.");
  }

  const InputFile& file_;
  uint64_t unclaimed_;  // records must fit in the file together, not only one by one
  std::optional<caffe2::serialize::PyTorchStreamReader> zip_;
  std::unordered_map<std::string, std::shared_ptr<Block>> records_;
};

}  // namespace torchbook::checkpoint
