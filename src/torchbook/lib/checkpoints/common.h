// What the three formats share: limits, dtypes, and the wording of errors.
#pragma once

#include <torch/headeronly/core/ScalarType.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "../wording.h"

namespace torchbook::checkpoint {

static_assert(std::endian::native == std::endian::little, "checkpoints are read as little-endian");

constexpr uint64_t kMaxHeaderBytes = 100'000'000;
constexpr size_t kMaxNesting = 64;

using Sizes = std::vector<int64_t>;

/// Why a file cannot be read or a state written. The public functions add the path.
struct Unusable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline Unusable damaged(const std::string& kind, const std::string& detail) {
  return Unusable("the " + kind + " is truncated or corrupt (" + detail +
                  "). Download, copy or save it again.");
}

inline Unusable too_deep(const std::string& subject) {
  return Unusable(subject + " is nested more than " + std::to_string(kMaxNesting) +
                  " levels deep, which is the limit.");
}

inline constexpr char kInPython[] =
    "If you trust the file, Python reads it with torch.load(path, 'cpu', weights_only=False).";

/// Bounds the work on a pickle, which a few bytes can make as large as they like.
class Budget {
 public:
  explicit Budget(uint64_t file_bytes)
      : limit_(std::min<uint64_t>(100'000 + 4 * file_bytes, 20'000'000)) {}

  void spend(uint64_t steps) {
    if ((spent_ += steps) <= limit_) return;
    throw Unusable("its pickle takes more than " + std::to_string(limit_) +
                   " steps to read, which is the limit for a file of its size. " + kInPython);
  }

 private:
  uint64_t limit_, spent_ = 0;
};

struct Dtype {
  c10::ScalarType type;
  uint64_t bytes;
  std::string_view name;
  std::string_view in_safetensors;  // empty if that format cannot hold it
  std::string_view storage_class;   // in a .pt file; empty for the dtypes that came after them
};

inline constexpr Dtype kDtypes[] = {
    {c10::ScalarType::Double, 8, "float64", "F64", "torch.DoubleStorage"},
    {c10::ScalarType::Float, 4, "float32", "F32", "torch.FloatStorage"},
    {c10::ScalarType::Half, 2, "float16", "F16", "torch.HalfStorage"},
    {c10::ScalarType::BFloat16, 2, "bfloat16", "BF16", "torch.BFloat16Storage"},
    {c10::ScalarType::Float8_e4m3fn, 1, "float8_e4m3fn", "F8_E4M3", ""},
    {c10::ScalarType::Float8_e5m2, 1, "float8_e5m2", "F8_E5M2", ""},
    {c10::ScalarType::Long, 8, "int64", "I64", "torch.LongStorage"},
    {c10::ScalarType::Int, 4, "int32", "I32", "torch.IntStorage"},
    {c10::ScalarType::Short, 2, "int16", "I16", "torch.ShortStorage"},
    {c10::ScalarType::Char, 1, "int8", "I8", "torch.CharStorage"},
    {c10::ScalarType::UInt64, 8, "uint64", "U64", ""},
    {c10::ScalarType::UInt32, 4, "uint32", "U32", ""},
    {c10::ScalarType::UInt16, 2, "uint16", "U16", ""},
    {c10::ScalarType::Byte, 1, "uint8", "U8", "torch.ByteStorage"},
    {c10::ScalarType::Bool, 1, "bool", "BOOL", "torch.BoolStorage"},
    {c10::ScalarType::ComplexFloat, 8, "complex64", "C64", "torch.ComplexFloatStorage"},
    {c10::ScalarType::ComplexDouble, 16, "complex128", "", "torch.ComplexDoubleStorage"},
};

/// The dtype that has `name` in one column of the table, or null.
inline const Dtype* find_dtype(std::string_view Dtype::* column, std::string_view name) {
  for (const Dtype& dtype : kDtypes) {
    if (!name.empty() && dtype.*column == name) return &dtype;
  }
  return nullptr;
}

/// The number of values, or nothing if the sizes are too large for any tensor.
inline std::optional<uint64_t> count_values(const Sizes& shape) {
  int64_t product = 1;
  bool empty = false;
  for (const int64_t size : shape) {
    empty |= size == 0;
    if (size != 0 && __builtin_mul_overflow(product, size, &product)) return std::nullopt;
  }
  return empty ? 0 : product;
}

/// For a shape that `count_values` accepts.
inline Sizes row_major_strides(const Sizes& shape) {
  Sizes strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis-- > 1;) {
    strides[axis - 1] = strides[axis] * std::max<int64_t>(shape[axis], 1);
  }
  return strides;
}

/// The unsigned number in the first eight bytes, or in as many as there are.
inline uint64_t little_endian(std::string_view bytes) {
  uint64_t value = 0;
  bytes.copy(reinterpret_cast<char*>(&value), 8);
  return value;
}

inline std::string_view without_prefix(std::string_view text, std::string_view prefix) {
  return text.starts_with(prefix) ? text.substr(prefix.size()) : text;
}

inline std::string lowercase(std::string text) {
  for (char& letter : text) letter += letter >= 'A' && letter <= 'Z' ? 'a' - 'A' : 0;
  return text;
}

/// The length of the UTF-8 character that starts `text`, or 0 if it is not one.
inline size_t character_length(std::string_view text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  const auto length = static_cast<size_t>(std::countl_one(lead));
  if (length == 0) return 1;
  if (length == 1 || length > 4 || length > text.size()) return 0;
  uint32_t code = lead & (0x7F >> length);
  for (size_t i = 1; i < length; ++i) {
    if ((text[i] & 0xC0) != 0x80) return 0;
    code = code << 6 | (text[i] & 0x3F);
  }
  constexpr uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
  const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
  return code < smallest[length] || code > 0x10FFFF || surrogate ? 0 : length;
}

/// Text from a file, made safe to print: valid UTF-8, one line, and not too long.
inline std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty() && shown.size() < 300) {
    const size_t length = character_length(text);
    const auto byte = static_cast<uint8_t>(text[0]);
    if (length == 0 || byte < 0x20 || byte == 0x7F) {
      shown += {'\\', 'x', "0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
    } else {
      shown += text.substr(0, length);
    }
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return text.empty() ? shown : shown + "...";
}

inline std::string repr(std::string_view text) { return "'" + printable(text) + "'"; }

inline std::string repr(const Sizes& shape) {
  std::string text;
  for (const int64_t size : shape) text += (text.empty() ? "" : ", ") + std::to_string(size);
  return "[" + text + "]";
}

inline void require_unicode(std::string_view name) {
  for (std::string_view rest = name; !rest.empty();) {
    const size_t length = character_length(rest);
    if (length == 0) throw Unusable("the name " + repr(name) + " is not valid Unicode. Rename it.");
    rest.remove_prefix(length);
  }
}

inline Unusable repeated_name(std::string_view name) {
  return Unusable("the name " + repr(name) + " appears twice. Remove or rename one.");
}

inline Unusable needless_key(std::string_view key) {
  return Unusable("there is no entry " + repr(key) + ": it is one state dict. Leave key out.");
}

}  // namespace torchbook::checkpoint
