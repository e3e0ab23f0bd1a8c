// Tells what a file is from its first bytes, whatever its name, and joins the shards of an index.
#include <cctype>
#include <set>

#include "formats.h"

namespace torchbook::checkpoint {
namespace {

using namespace std::string_view_literals;

enum class FileFormat { pt, old_pt, safetensors, json };

std::string_view after_spaces(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
}

void refuse_known_signatures(std::string_view head) {
  const auto has = [head](std::string_view signature, size_t at = 0) {
    return at < head.size() && head.substr(at).starts_with(signature);
  };
  const std::string other_program =
      " Open it with the library that wrote it, and save its tensors with save_state.";
  const bool pickle = head.size() > 1 && has("\x80") && head[1] >= 2 && head[1] <= 5;
  if (has("././@PaxHeader\0"sv) || has("sys_info\0"sv)) {
    throw Unusable(std::string("it is a tar archive, as the first versions of torch.save wrote. ") +
                   kInPython + " If another program wrote it, unpack it.");
  }
  if (pickle) {
    throw Unusable(
        "it is a plain pickle, as pickle.dump writes, and reading one runs its code. If you trust "
        "it, open it in Python with pickle.load and save its tensors with save_state.");
  }
  if (has("\x1f\x8b") || has("BZh") || has("\3757zXZ") || has("\x28\xb5\x2f\xfd") ||
      has("ustar", 257)) {
    throw Unusable(
        "it is a compressed file or a tar archive. Unpack it, and load the checkpoint inside.");
  }
  if (has("GGUF")) throw Unusable("it is a GGUF file." + other_program);
  if (has("\x89HDF")) throw Unusable("it is an HDF5 file." + other_program);
  if (has("\x93NUMPY")) throw Unusable("it is a NumPy array." + other_program);
  if (has("\x08") && has("\x12\x07pytorch", 2)) {
    throw Unusable(
        "it is an ONNX model: a program, not a state dict. Run it with an ONNX runtime, or save "
        "model.state_dict() instead.");
  }
}

/// The start of a text file without its byte order mark. For UTF-16, only the ASCII is right.
std::string leading_text(std::string_view head) {
  if (!head.starts_with("\xff\xfe") && !head.starts_with("\xfe\xff")) {
    return std::string(after_spaces(without_prefix(head, "\xef\xbb\xbf")));
  }
  std::string text(head.substr(2));
  std::erase(text, '\0');
  return std::string(after_spaces(text));
}

FileFormat format_of(std::string_view head) {
  if (head.empty()) throw Unusable("the file is empty. Download, copy or save it again.");
  // Safetensors starts with a length, whose low bytes can look like any other signature.
  if (head.size() > 8 && little_endian(head) >> 32 == 0 &&
      after_spaces(head.substr(8)).starts_with('{')) {
    return FileFormat::safetensors;
  }
  if (head.starts_with("PK\x03\x04") || head.starts_with("PK\x05\x06")) return FileFormat::pt;
  const size_t old_magic = head.find("\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19");
  if (head[0] == '\x80' && (old_magic == 2 || old_magic == 11)) return FileFormat::old_pt;
  const std::string text = leading_text(head);
  if (text.empty() || text[0] == '{' || text[0] == '[') return FileFormat::json;
  refuse_known_signatures(head);
  if (text.starts_with("version https://git-lfs")) {
    throw Unusable(
        "it is a Git LFS pointer, not the file that it points to. Run `git lfs pull`, or download "
        "the file itself.");
  }
  if (text[0] == '<' &&
      (text[1] == '!' || text[1] == '?' || std::isalpha(static_cast<uint8_t>(text[1])))) {
    throw Unusable(
        "it is an HTML or XML page, probably an error or a sign-in page saved by a failed "
        "download. Download the file again from its direct link.");
  }
  if (text.starts_with("//") || text.starts_with("/*") || text.starts_with("```")) {
    throw Unusable("it starts with a comment or a code fence, which JSON forbids. Remove it.");
  }
  const std::string_view first = head.substr(0, 8);
  if (head.substr(first.size()).starts_with("{\"") && printable(first) != first) {
    return FileFormat::safetensors;  // with an absurd header size, which the reader reports
  }
  throw Unusable("expected a .pt, safetensors or JSON checkpoint, found a file that starts with " +
                 repr(head.substr(0, 24)) + ". Check the path, or download the file again.");
}

namespace fs = std::filesystem;

std::vector<Loaded> read_file(const fs::path& path, const std::string& key, bool is_shard);

fs::path index_in(const fs::path& folder) {
  std::vector<std::string> names;
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (const std::string name = entry.path().filename(); name.ends_with(".index.json")) {
      names.push_back(name);
    }
  }
  if (names.empty()) return folder;
  if (names.size() == 1) return folder / names[0];
  std::ranges::sort(names);
  throw Unusable("it is a folder with several indexes: " +
                 listing(names, 10, [](const std::string& name) { return repr(name); }) +
                 ". Name one of them.");
}

std::vector<Loaded> read_shard(const fs::path& index, const std::string& shard) {
  // In Hugging Face's cache, the index and the shards are all links into one other folder.
  const fs::path folder = fs::canonical(fs::absolute(index).parent_path());
  const fs::path path = fs::weakly_canonical(folder / shard);
  const auto is_inside = [&](const fs::path& parent) {
    return std::ranges::mismatch(parent, path).in1 == parent.end();
  };
  const std::string subject = "the shard " + repr(shard);
  if (!is_inside(folder) && !is_inside(fs::canonical(index).parent_path())) {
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
