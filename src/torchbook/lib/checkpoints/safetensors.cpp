// Safetensors: the length of a JSON header, the header, and then every tensor's bytes in a row.
#include "formats.h"
#include "json.h"

namespace torchbook::checkpoint {
namespace {

Unusable damaged_safetensors(const std::string& detail) {
  return damaged("safetensors file", detail);
}

struct SafetensorsEntry {
  std::string name;
  const Dtype* dtype;
  Sizes shape, span;
};

/// Reads {"dtype": "F32", "shape": [2, 3], "data_offsets": [0, 24]}.
SafetensorsEntry safetensors_entry(const std::string& name, const Json& entry) {
  const auto field = [&](const char* key) { return entry.contains(key) ? entry[key] : Json(); };
  const auto shape = json_sizes(field("shape")), span = json_sizes(field("data_offsets"));
  if (!field("dtype").is_string() || !shape || !span || span->size() != 2) {
    throw damaged_safetensors(repr(name) + " has no valid dtype, shape and data_offsets");
  }
  if (shape->size() > kMaxNesting) throw too_deep(repr(name));
  const auto declared = entry["dtype"].get<std::string>();
  const Dtype* dtype = find_dtype(&Dtype::in_safetensors, declared);
  if (!dtype) {
    throw Unusable(repr(name) + " has the unsupported dtype " + printable(declared) +
                   ". Read the file with Python's safetensors package.");
  }
  return {name, dtype, *shape, *span};
}

/// The tensors, in the order of their offsets, must fill the data exactly.
void check_safetensors_layout(const std::vector<SafetensorsEntry>& entries, uint64_t data_bytes) {
  uint64_t end = 0;
  for (const auto& entry : entries) {
    const auto count = count_values(entry.shape);
    int64_t size = 0;
    if (!count || __builtin_mul_overflow(*count, entry.dtype->bytes, &size) ||
        size != entry.span[1] - entry.span[0]) {
      throw damaged_safetensors("the offsets " + repr(entry.span) + " of " + repr(entry.name) +
                                " do not match its shape " + repr(entry.shape));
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
  std::vector<SafetensorsEntry> entries;
  const auto add = [&](const std::string& name, const Json& entry) {
    if (name != "__metadata__") entries.push_back(safetensors_entry(name, entry));
  };
  for_each_member(file.read(8, header_bytes), "safetensors file", add);
  std::ranges::stable_sort(entries, {}, &SafetensorsEntry::span);
  check_safetensors_layout(entries, file.size() - data_start);

  std::vector<Loaded> tensors;
  for (const auto& [name, dtype, shape, span] : entries) {
    const auto block = std::make_shared<Block>(span[1] - span[0]);
    if (!file.fill(*block, data_start + span[0], [](const char*, uint64_t) {})) {
      throw damaged_safetensors("the values of " + repr(name) + " could not be read");
    }
    tensors.push_back({name, dtype, shape, row_major_strides(shape), block});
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
