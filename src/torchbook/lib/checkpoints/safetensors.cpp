// Safetensors: the length of a JSON header, the header, and then every tensor's bytes in a row.
#include <unordered_set>

#include "formats.h"
#include "json_events.h"

namespace torchbook::checkpoint {
namespace {

Unusable damaged_safetensors(const std::string& detail) {
  return damaged("safetensors file", detail);
}

/// Reads {"name": {"dtype": "F32", "shape": [2, 3], "data_offsets": [0, 24]}, ...}.
class SafetensorsHeader final : public JsonHandler {
 public:
  struct Entry {
    std::string name;
    const Dtype* dtype = nullptr;
    std::optional<Sizes> shape{};
    Sizes span{};
  };

  std::vector<Entry> entries;

  void handle(const JsonEvent& event) override {
    if (event.depth == 0) {
      if (event.kind == JsonEvent::open_list) throw damaged_safetensors("its header is a list");
      return;
    }
    if (event.depth == 1 && event.kind == JsonEvent::key) return begin(event.text);
    if (in_metadata_) return;
    Entry& entry = entries.back();
    if (event.depth == 1) {
      if (event.kind == JsonEvent::open_object) return;
      require(event.kind == JsonEvent::close_object && entry.dtype && entry.shape &&
              entry.span.size() == 2);
    } else if (event.depth == 2 && event.kind == JsonEvent::key) {
      field_ = event.text;
    } else if (field_ == "dtype") {
      require(event.kind == JsonEvent::string);
      entry.dtype = find_dtype(&Dtype::in_safetensors, event.text);
      if (!entry.dtype) {
        throw Unusable(repr(entry.name) + " has the unsupported dtype " + printable(event.text) +
                       ". Read the file with the safetensors package.");
      }
    } else if (field_ == "shape") {
      if (!entry.shape) entry.shape.emplace();
      add_size(event, *entry.shape);
    } else if (field_ == "data_offsets") {
      add_size(event, entry.span);
    }
  }

  Unusable invalid(const std::string& problem) const override {
    return damaged_safetensors("its header is not JSON: " + problem);
  }

 private:
  void begin(std::string_view name) {
    in_metadata_ = name == "__metadata__";
    if (in_metadata_) return;
    if (!names_.emplace(name).second) throw repeated_name(name);
    entries.push_back({std::string(name)});
  }

  void add_size(const JsonEvent& event, Sizes& sizes) const {
    if (event.depth == 2) {
      return require(event.kind == JsonEvent::close_list ||
                     (event.kind == JsonEvent::open_list && sizes.empty()));
    }
    require(event.is_size());
    if (sizes.size() == kMaxNesting) throw too_deep(repr(entries.back().name));
    sizes.push_back(static_cast<int64_t>(event.bits));
  }

  void require(bool condition) const {
    if (condition) return;
    throw damaged_safetensors(repr(entries.back().name) +
                              " has no valid dtype, shape and data_offsets");
  }

  std::unordered_set<std::string> names_;
  std::string field_;
  bool in_metadata_ = false;
};

/// The tensors, in the order of their offsets, must fill the data exactly.
void check_safetensors_layout(const std::vector<SafetensorsHeader::Entry>& entries,
                              uint64_t data_bytes) {
  uint64_t end = 0;
  for (const auto& entry : entries) {
    const auto count = count_values(*entry.shape);
    int64_t size = 0;
    if (!count || __builtin_mul_overflow(*count, entry.dtype->bytes, &size) ||
        size != entry.span[1] - entry.span[0]) {
      throw damaged_safetensors("the offsets " + repr(entry.span) + " of " + repr(entry.name) +
                                " do not match its shape " + repr(*entry.shape));
    }
    if (static_cast<uint64_t>(entry.span[0]) != end) {
      throw damaged_safetensors(repr(entry.name) + " overlaps another tensor or leaves a gap");
    }
    end = entry.span[1];
  }
  if (end != data_bytes) {
    throw damaged_safetensors("its tensors need " + std::to_string(end) + " bytes, and it has " +
                              std::to_string(data_bytes));
  }
}

}  // namespace

std::vector<Loaded> read_safetensors(const InputFile& file) {
  const uint64_t header_bytes = little_endian(file.read(0, 8));
  const std::string declared = "a header of " + std::to_string(header_bytes) + " bytes";
  if (header_bytes > kMaxHeaderBytes) throw damaged_safetensors(declared + "; the limit is 100 MB");
  const uint64_t data_start = 8 + header_bytes;
  if (data_start > file.size()) {
    throw damaged_safetensors(declared + " in a file of " + std::to_string(file.size()));
  }
  SafetensorsHeader header;
  parse_json(file, 8, data_start, header);
  std::ranges::stable_sort(header.entries, {}, &SafetensorsHeader::Entry::span);
  check_safetensors_layout(header.entries, file.size() - data_start);

  std::vector<Loaded> tensors;
  for (const auto& [name, dtype, shape, span] : header.entries) {
    const auto block = std::make_shared<Block>(span[1] - span[0]);
    if (!file.fill(*block, data_start + span[0], [](const char*, uint64_t) {})) {
      throw damaged_safetensors("the values of " + repr(name) + " could not be read");
    }
    tensors.push_back({name, dtype, *shape, row_major_strides(*shape), block});
  }
  return tensors;
}

// The format has no way to say that two names are one tensor, so each gets the values.
void write_safetensors(const std::vector<Packed>& tensors, Draft& out) {
  std::vector<const Packed*> ordered;
  for (const Packed& tensor : tensors) ordered.push_back(&tensor);
  // With the widest dtypes first, every tensor is aligned for a reader that maps the file.
  std::ranges::stable_sort(ordered, std::greater{}, [](auto* each) { return each->dtype->bytes; });

  std::string header = R"({"__metadata__":{"format":"pt"})";
  int64_t end = 0;
  for (const Packed* tensor : ordered) {
    if (tensor->name == "__metadata__") {
      throw Unusable("safetensors reserves the name '__metadata__'. Rename it, or use .pt.");
    }
    if (tensor->dtype->in_safetensors.empty()) {
      throw Unusable(repr(tensor->name) + " is " + std::string(tensor->dtype->name) +
                     ", which safetensors cannot hold. Use .pt.");
    }
    const int64_t start = std::exchange(end, end + std::ssize(tensor->bytes));
    header += "," + json_string(tensor->name) + R"(:{"dtype":")";
    header += tensor->dtype->in_safetensors;
    header += R"(","shape":)" + repr(tensor->shape);
    header += R"(,"data_offsets":)" + repr(Sizes{start, end}) + "}";
  }
  header += '}';
  header.resize((header.size() + 7) / 8 * 8, ' ');
  const uint64_t header_bytes = header.size();
  if (header_bytes > kMaxHeaderBytes) {
    throw Unusable("the names need a header of more than 100 MB, which is the limit. Use .pt.");
  }
  out.write({reinterpret_cast<const char*>(&header_bytes), 8});
  out.write(header);
  for (const Packed* tensor : ordered) out.write(tensor->bytes);
}

}  // namespace torchbook::checkpoint
