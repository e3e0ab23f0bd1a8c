// Tells what a file is from its first bytes, whatever its name, and joins the shards of an index.
#include <fnmatch.h>

#include <set>

#include "formats.h"

namespace torchbook::checkpoint {
namespace {

namespace fs = std::filesystem;

enum class FileFormat { pt, old_pt, safetensors, json };

std::string_view after_spaces(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
}

FileFormat format_of(std::string_view head) {
  if (head.empty()) throw Unusable("the file is empty. Download, copy or save it again.");
  // Safetensors starts with a length, whose low bytes can look like any other signature.
  if (head.size() > 8 && little_endian(head) >> 32 == 0 &&
      after_spaces(head.substr(8)).starts_with('{')) {
    return FileFormat::safetensors;
  }
  if (head.starts_with("PK")) return FileFormat::pt;
  if (head[0] == '\x80') {
    if (head.find("\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19") <= 11)
      return FileFormat::old_pt;
    throw Unusable(
        "it is a plain pickle, as pickle.dump writes, and reading one runs its code. If you trust "
        "it, open it in Python with pickle.load and save its tensors with save_state.");
  }
  const std::string_view text = after_spaces(without_prefix(head, "\xef\xbb\xbf"));
  if (text.empty() || text[0] == '{' || text[0] == '[' || is_utf16(head)) return FileFormat::json;
  if (text.starts_with("version https://git-lfs")) {
    throw Unusable("it is a Git LFS pointer, not the file itself. Run `git lfs pull`.");
  }
  if (text[0] == '<') {
    throw Unusable("it is an HTML page, as a failed download leaves. Download it again.");
  }
  throw Unusable("expected a .pt, safetensors or JSON checkpoint, found a file that starts with " +
                 repr(head.substr(0, 24)) +
                 ". Unpack it if it is compressed, or open it with what wrote it.");
}

std::vector<Loaded> read_file(const fs::path& path, const std::string& key, bool is_shard);

/// The index, or else a variant's, or else that of a distributed checkpoint.
fs::path index_in(const fs::path& folder) {
  std::vector<std::string> names;
  for (const char* pattern : {"*.index.json", "*.index.*.json", ".metadata"}) {
    for (const auto& entry : fs::directory_iterator(folder)) {
      const std::string name = entry.path().filename();
      if (::fnmatch(pattern, name.c_str(), 0) == 0) names.push_back(name);
    }
    if (!names.empty()) break;
  }
  if (names.empty()) return folder;
  if (names.size() == 1) return folder / names[0];
  std::ranges::sort(names);
  throw Unusable("it is a folder with several indexes: " +
                 listing(names, 10, [](const std::string& name) { return repr(name); }) +
                 ". Name one of them.");
}

std::vector<Loaded> read_shard(const fs::path& index, const std::string& shard) {
  const fs::path name = shard, path = index.parent_path() / name;
  const std::string subject = "the shard " + repr(shard);
  if (name.is_absolute() || std::find(name.begin(), name.end(), "..") != name.end()) {
    throw Unusable(subject + " is outside the index's folder. Move it there.");
  }
  if (!fs::is_regular_file(path)) throw Unusable(subject + " is missing. Put it beside the index.");
  try {
    return read_file(path, "", /*is_shard=*/true);
  } catch (const Unusable& error) {
    throw Unusable("in " + subject + ", " + error.what());
  }
}

std::vector<Loaded> read_shards(const fs::path& index, const WeightMap& weight_map) {
  std::set<std::string> shards, names;
  for (const auto& [name, shard] : weight_map) shards.insert(shard);
  std::vector<Loaded> tensors;
  for (const std::string& shard : shards) {
    for (Loaded& tensor : read_shard(index, shard)) {
      if (weight_map.contains(tensor.name) && weight_map.at(tensor.name) != shard) continue;
      if (!names.insert(tensor.name).second) throw repeated_name(tensor.name);
      tensors.push_back(std::move(tensor));
    }
  }
  for (const auto& [name, shard] : weight_map) {
    if (names.contains(name)) continue;
    throw Unusable("the index puts " + repr(name) + " in the shard " + repr(shard) +
                   ", which does not hold it. Download, copy or save the whole folder again.");
  }
  return tensors;
}

std::vector<Loaded> read_file(const fs::path& path, const std::string& key, bool is_shard) {
  const InputFile file(path);
  const FileFormat format = format_of(file.read(0, 512));
  if (format == FileFormat::pt || format == FileFormat::old_pt) {
    return read_pt(file, key, format == FileFormat::pt);
  }
  auto found = format == FileFormat::json ? read_json(file) : read_safetensors(file);
  if (const auto* weight_map = std::get_if<WeightMap>(&found)) {
    if (is_shard) throw Unusable("expected tensors, found another index.");
    found = read_shards(path, *weight_map);
  }
  auto& tensors = std::get<0>(found);
  if (key.empty() || key == ".") return std::move(tensors);
  const auto named = std::ranges::find(tensors, key, &Loaded::name);
  if (named == tensors.end()) throw needless_key(key);
  return {*named};
}

}  // namespace

bool is_zipped_pt(const InputFile& file) {
  const FileFormat format = format_of(file.read(0, 512));
  if (format == FileFormat::pt || format == FileFormat::old_pt) return format == FileFormat::pt;
  throw Unusable(
      "expected a dict from torch.save, found safetensors or JSON. load_state reads those.");
}

std::vector<Loaded> read_any(const fs::path& path, const std::string& key) try {
  return read_file(fs::is_directory(path) ? index_in(path) : path, key, /*is_shard=*/false);
} catch (const fs::filesystem_error& error) {
  throw Unusable(error.code().message() + ".");
}

}  // namespace torchbook::checkpoint
