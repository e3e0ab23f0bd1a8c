// Tells what a file is from its first bytes, whatever its name.
#include <cctype>

#include "formats.h"

namespace torchbook::checkpoint {
namespace {

using namespace std::string_view_literals;

enum class FileFormat { pt, safetensors, json };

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
  const auto old_magic = "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19"sv;
  if ((pickle && (has(old_magic, 2) || has(old_magic, 11))) || has("././@PaxHeader\0"sv) ||
      has("sys_info\0"sv)) {
    throw Unusable(
        "it is in the format that torch.save wrote before PyTorch 1.6. Convert it in Python with "
        "torch.save(torch.load(path, map_location='cpu'), new_path).");
  }
  if (pickle) {
    throw Unusable(
        "it is a plain pickle, as pickle.dump writes, and reading one runs its code. If you trust "
        "it, open it with pickle.load and save its tensors with save_state.");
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

}  // namespace

std::vector<Loaded> read_any(const InputFile& file, const std::string& key) {
  const FileFormat format = format_of(file.read(0, 512));
  if (format == FileFormat::pt) return read_pt(file, key);
  auto tensors = format == FileFormat::json ? read_json(file) : read_safetensors(file);
  if (!key.empty()) throw needless_key(key);
  return tensors;
}

}  // namespace torchbook::checkpoint
