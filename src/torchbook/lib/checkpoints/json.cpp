// {"name": [shape, values]}, with or without a dtype as the third item.
#include "json.h"

#include <charconv>
#include <cmath>
#include <unordered_set>

#include "formats.h"

namespace torchbook::checkpoint {
namespace {

constexpr auto kJsonLayout =
    R"(The layout is {"name": [shape, values]}, as in {"bias": [[2], [0.5, 1.5]]}.)";

void check_json_size(uint64_t bytes) {
  if (bytes <= 2'000'000'000) return;
  throw Unusable("the JSON is larger than 2 GB, which is the limit. Use safetensors or .pt.");
}

/// Calls `function` with a zero of the dtype's C++ type. Returns false if it is complex.
bool with_real_type(const Dtype& dtype, const auto& function) {
  using enum c10::ScalarType;
  // clang-format off
  switch (dtype.type) {
    case Double:        function(double{}); return true;
    case Float:         function(float{}); return true;
    case Half:          function(c10::Half{}); return true;
    case BFloat16:      function(c10::BFloat16{}); return true;
    case Float8_e4m3fn: function(c10::Float8_e4m3fn{}); return true;
    case Float8_e5m2:   function(c10::Float8_e5m2{}); return true;
    case Long:          function(int64_t{}); return true;
    case Int:           function(int32_t{}); return true;
    case Short:         function(int16_t{}); return true;
    case Char:          function(int8_t{}); return true;
    case UInt64:        function(uint64_t{}); return true;
    case UInt32:        function(uint32_t{}); return true;
    case UInt16:        function(uint16_t{}); return true;
    case Byte:
    case Bool:          function(uint8_t{}); return true;
    default:            return false;
  }
  // clang-format on
}

bool fits_json(const Dtype& dtype) {
  return with_real_type(dtype, [](auto) {});
}

/// The shortest text that reads back as `value`, spelled as Python spells it.
std::string float_text(double value) {
  if (std::isnan(value)) return "\"NaN\"";
  if (std::isinf(value)) return value > 0 ? "\"Infinity\"" : "\"-Infinity\"";
  const bool fixed = value == 0 || (std::abs(value) >= 1e-4 && std::abs(value) < 1e16);
  const auto format = fixed ? std::chars_format::fixed : std::chars_format::scientific;
  char digits[32];
  const std::string text(digits, std::to_chars(digits, std::end(digits), value, format).ptr);
  return fixed && value == std::trunc(value) ? text + ".0" : text;
}

/// The file as UTF-8. It may be UTF-16 with a byte-order mark, as Windows tools write it.
std::string utf8_text(const InputFile& file) {
  std::string bytes = file.read(0, file.size());
  if (!is_utf16(bytes)) return bytes;
  std::u16string wide(bytes.size() / 2, 0);
  std::memcpy(wide.data(), bytes.data(), 2 * wide.size());
  for (char16_t& unit : wide) unit = bytes[0] == '\xfe' ? __builtin_bswap16(unit) : unit;
  try {
    return std::filesystem::path(wide).string();
  } catch (const std::filesystem::filesystem_error&) {
    throw damaged("JSON", "it is not valid UTF-16");
  }
}

/// Puts in quotes the bare NaN and Infinity that Python's json.dump writes, and JSON forbids.
std::string with_words_quoted(const std::string& text) {
  std::string quoted;
  size_t copied = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"') {
      for (++at; at < text.size() && text[at] != '"'; ++at) at += text[at] == '\\';
    } else if (text[at] == 'N' || text[at] == 'I') {
      const size_t start = at > copied && text[at - 1] == '-' ? at - 1 : at;
      const size_t end = std::min(text.find_first_not_of("NaInfity", at), text.size());
      quoted.append(text, copied, start - copied) += '"' + text.substr(start, end - start) + '"';
      at = (copied = end) - 1;
    }
  }
  return quoted.append(text, copied);
}

Unusable wrong_entry(const std::string& name) {
  return Unusable("it is JSON, but the entry " + repr(name) + " is not [shape, values]. " +
                  kJsonLayout);
}

/// Adds the values of nested lists, and returns whether those have the shape from `axis` on.
bool gather(const Json& item, const Sizes& shape, size_t axis, std::vector<const Json*>& values) {
  if (axis == shape.size()) return values.emplace_back(&item);
  const auto fits = [&](const Json& inner) { return gather(inner, shape, axis + 1, values); };
  return item.is_array() && std::ssize(item) == shape[axis] &&
         std::all_of(item.begin(), item.end(), fits);
}

const Dtype& dtype_named(const std::string& name, const Json& written) {
  const std::string text = written.is_string() ? written.get<std::string>() : "";
  std::string known;
  for (const Dtype& dtype : kDtypes) {
    if (!fits_json(dtype)) continue;
    if (dtype.name == without_prefix(text, "torch.")) return dtype;
    known.append(known.empty() ? "" : ", ").append(dtype.name);
  }
  throw Unusable("expected the dtype of " + repr(name) + " to be one of " + known + ".");
}

/// Returns whether the value fits.
template <typename T>
bool convert(const Json& value, bool is_bool, T& result) {
  const bool is_word =
      value.is_string() && (value == "NaN" || value == "Infinity" || value == "-Infinity");
  if (is_bool ? !value.is_boolean() : !value.is_number() && !is_word) return false;
  const double exact = is_word   ? std::stod(value.get<std::string>())
                       : is_bool ? value.get<bool>()
                                 : value.get<double>();
  if constexpr (std::is_integral_v<T>) {
    // 3.0 is an integer; beyond 2**53, a float may have lost digits.
    const bool whole = exact == std::trunc(exact) && std::abs(exact) < 0x1p53;
    if (!value.is_number_integer() && !whole) return false;
    const uint64_t bits = whole ? static_cast<int64_t>(exact) : value.get<uint64_t>();
    result = static_cast<T>(bits);
    return exact < 0 ? std::in_range<T>(static_cast<int64_t>(bits)) : std::in_range<T>(bits);
  } else {
    using Limits = std::numeric_limits<T>;
    const double most = static_cast<double>(Limits::max()) * (1 + double(Limits::epsilon()));
    if (std::isfinite(exact) && std::abs(exact) > most) return false;
    result = static_cast<T>(exact);
    const auto rounded = static_cast<double>(result);
    return std::isinf(exact) == std::isinf(rounded) && std::isnan(exact) == std::isnan(rounded);
  }
}

Loaded json_tensor(const std::string& name, const Json& entry) {
  const auto shape = entry.size() == 2 || entry.size() == 3 ? json_sizes(entry[0]) : std::nullopt;
  if (!shape || !count_values(*shape)) throw wrong_entry(name);
  if (shape->size() > kMaxNesting) throw too_deep(repr(name));
  std::vector<const Json*> values;
  if (!gather(entry[1], *shape, 0, values)) {
    throw Unusable("the values of " + repr(name) + " do not match its shape " + repr(*shape) +
                   ". Write them with tolist().");
  }
  const auto all = [&](auto is) { return !values.empty() && std::ranges::all_of(values, is); };
  const Json natural = all(&Json::is_boolean)          ? "bool"
                       : all(&Json::is_number_integer) ? "int64"
                                                       : "float32";
  const Dtype& dtype = dtype_named(name, entry.size() == 3 ? entry[2] : natural);
  const auto block = std::make_shared<Block>(values.size() * dtype.bytes);
  with_real_type(dtype, [&]<typename T>(T) {
    T* next = reinterpret_cast<T*>(block->data());
    for (const Json* value : values) {
      if (convert(*value, dtype.type == c10::ScalarType::Bool, *next++)) continue;
      throw Unusable(repr(name) + " holds " + value->dump(-1, ' ', true).substr(0, 40) +
                     ", which does not fit " + std::string(dtype.name) +
                     ". Correct it, or give a dtype that holds it as the entry's third item.");
    }
  });
  return {name, &dtype, *shape, row_major_strides(*shape), block};
}

WeightMap weight_map_in(const Json& object) {
  WeightMap shards;
  for (const auto& [name, shard] : object.items()) {
    if (!shard.is_string() || shard.get<std::string>().find('\0') != std::string::npos) {
      throw Unusable("expected its weight_map to give a file's name for each tensor.");
    }
    shards.emplace(name, shard.get<std::string>());
  }
  return shards;
}

template <typename T>
std::string json_value_text(T value, const Dtype& dtype) {
  if constexpr (std::is_integral_v<T>) {
    if (dtype.type == c10::ScalarType::Bool) return value ? "true" : "false";
    return std::to_string(value);
  } else {
    return float_text(static_cast<double>(value));
  }
}

/// Writes the nested lists from `axis` on, and moves `next` past their values.
template <typename T>
void write_json_lists(const Packed& tensor, size_t axis, const char*& next, Draft& out) {
  if (axis == tensor.shape.size()) {
    T value;
    std::memcpy(&value, std::exchange(next, next + sizeof value), sizeof value);
    return out.write(json_value_text(value, *tensor.dtype));
  }
  out.write("[");
  for (int64_t i = 0; i < tensor.shape[axis]; ++i) {
    if (i > 0) out.write(", ");
    write_json_lists<T>(tensor, axis + 1, next, out);
  }
  out.write("]");
}

}  // namespace

void for_each_member(std::string_view text, const std::string& kind,
                     const std::function<void(const std::string&, const Json&)>& visit) {
  using enum Json::parse_event_t;
  std::unordered_set<std::string> names;
  std::string name;
  const auto keep = [&](int depth, Json::parse_event_t event, Json& parsed) {
    // A tensor's own lists start two levels down.
    if (depth > static_cast<int>(kMaxNesting) + 2) throw too_deep("the JSON");
    if (depth == 0 && event != object_start && event != object_end) {
      throw Unusable(std::string("it is JSON, but a list where an object was expected. ") +
                     kJsonLayout);
    }
    if (depth != 1 || event == object_start || event == array_start) return true;
    if (event != key) {
      visit(name, parsed);
    } else if (!names.insert(name = parsed.get<std::string>()).second) {
      throw repeated_name(name);
    }
    return event == key;
  };
  // The parser would take a zero byte for the end of the text, and miss what follows it.
  if (text.find('\0') != text.npos) throw damaged(kind, "it holds a zero byte");
  try {
    std::ignore = Json::parse(text, keep);
  } catch (const Json::exception& error) {
    const std::string_view what = error.what();  // "[json.exception.NAME] parse error at line..."
    throw damaged(kind, printable(what.substr(what.find("] ") + 2)));
  }
}

std::string json_string(const std::string& text) { return Json(text).dump(); }

std::optional<Sizes> json_sizes(const Json& list) {
  const auto is_size = [](const Json& n) { return n.is_number_integer() && n.get<int64_t>() >= 0; };
  if (!list.is_array() || !std::all_of(list.begin(), list.end(), is_size)) return std::nullopt;
  return list.get<Sizes>();
}

std::variant<std::vector<Loaded>, WeightMap> read_json(const InputFile& file) {
  check_json_size(file.size());
  const std::string text = with_words_quoted(utf8_text(file));
  std::vector<Loaded> tensors;
  std::optional<WeightMap> shards;
  std::optional<std::string> other;  // an index has other entries too
  for_each_member(text, "JSON", [&](const std::string& name, const Json& entry) {
    if (name == "weight_map" && entry.is_object()) {
      shards = weight_map_in(entry);
    } else if (entry.is_array() && !shards && !other) {
      tensors.push_back(json_tensor(name, entry));
    } else if (!other && !(name == "__metadata__" && entry.is_object())) {
      other = name;
    }
  });
  if (shards) return *shards;
  if (other) throw wrong_entry(*other);
  return tensors;
}

void write_json(const std::vector<Packed>& tensors, Draft& out) {
  for (const Packed& tensor : tensors) {
    if (fits_json(*tensor.dtype)) continue;
    throw Unusable(repr(tensor.name) + " is complex, which JSON cannot hold. Use .pt.");
  }
  out.write("{");
  for (const Packed& tensor : tensors) {
    out.write(&tensor == tensors.data() ? "\n" : ",\n");
    out.write(json_string(tensor.name) + ": [" + repr(tensor.shape) + ", ");
    const char* next = tensor.bytes.data();
    with_real_type(*tensor.dtype,
                   [&]<typename T>(T) { write_json_lists<T>(tensor, 0, next, out); });
    out.write(", \"" + std::string(tensor.dtype->name) + "\"]");
  }
  out.write("\n}\n");
  check_json_size(out.size());
}

}  // namespace torchbook::checkpoint
