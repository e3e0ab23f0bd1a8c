// The readers and writers. They deal in bytes and need no ATen, so they compile and fuzz quickly.
#pragma once

#include <map>
#include <variant>

#include "draft.h"

namespace torchbook::checkpoint {

/// A tensor that was read. Every element lies inside `block`, which other tensors may share.
struct Loaded {
  std::string name;
  const Dtype* dtype;
  Sizes shape;
  Sizes strides;
  std::shared_ptr<Block> block;
  int64_t offset = 0;  // in elements
  bool conjugated = false;
  bool negated = false;
};

/// A tensor to write, in row-major order. Tied tensors have the same `bytes.data()`.
struct Packed {
  std::string name;
  const Dtype* dtype;
  Sizes shape;
  std::string_view bytes;
};

/// From the index of a sharded checkpoint: the file that holds each tensor.
using WeightMap = std::map<std::string, std::string>;

/// Finds the format from the content.
std::vector<Loaded> read_any(const std::filesystem::path& path, const std::string& key);

inline bool is_utf16(std::string_view text) {
  return text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff");
}

std::vector<Loaded> read_pt(const InputFile& file, const std::string& key, bool zipped);
std::vector<Loaded> read_safetensors(const InputFile& file);
std::variant<std::vector<Loaded>, WeightMap> read_json(const InputFile& file);

// The parts of `read_pt`, for a file that is kept whole.
struct Pickled;
class Storages;
class Tree;
bool is_zipped_pt(const InputFile& file);  // throws if it is not a .pt file of either kind
std::vector<Loaded> chosen_tensors(Tree& tree, Storages& source, const std::string& key);
Loaded rebuild_tensor(const std::string& name, const Pickled& value, Storages& storages);

void write_pt(const std::vector<Packed>& tensors, Draft& out);
void write_safetensors(const std::vector<Packed>& tensors, Draft& out);
void write_json(const std::vector<Packed>& tensors, Draft& out);

}  // namespace torchbook::checkpoint
