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
  const bool big_endian = bytes.starts_with("\xfe\xff");
  if (!big_endian && !bytes.starts_with("\xff\xfe")) return bytes;
  std::u16string wide(bytes.size() / 2, 0);
  std::memcpy(wide.data(), bytes.data(), 2 * wide.size());
  if (big_endian)
    std::ranges::transform(wide, wide.begin(), [](char16_t c) { return c << 8 | c >> 8; });
  try {
    return std::filesystem::path(wide).string();
  } catch (const std::filesystem::filesystem_error&) {
    throw Unusable("the JSON is not valid UTF-16. Save it again as UTF-8.");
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

/// One entry of the file, checked against its shape and then converted to its dtype.
class JsonTensor {
 public:
  JsonTensor(const std::string& name, const Json& entry) : name_(name), entry_(entry) {
    if (!entry.is_array() || entry.size() < 2 || entry.size() > 3 || !entry[0].is_array()) {
      throw wrong_entry(name);
    }
    const auto shape = json_sizes(entry[0]);
    if (!shape || !count_values(*shape)) {
      throw Unusable("expected the shape of " + repr(name) + " to be a list of integers, none " +
                     "negative or huge, found " + printable(entry[0].dump()) + ". " + kJsonLayout);
    }
    if (shape->size() > kMaxNesting) throw too_deep(repr(name));
    shape_ = *shape;
    gather(entry[1], 0);
  }

  static Unusable wrong_entry(const std::string& name) {
    return Unusable("it is JSON, but the entry " + repr(name) + " is not [shape, values]. " +
                    kJsonLayout);
  }

  Loaded convert() const {
    const size_t bools = std::ranges::count_if(values_, &Json::is_boolean);
    if (bools != 0 && bools != values_.size()) {
      throw Unusable(repr(name_) + " mixes true or false with numbers. Use one or the other.");
    }
    const bool whole = !values_.empty() && std::ranges::all_of(values_, &Json::is_number_integer);
    const Json natural = bools ? "bool" : whole ? "int64" : "float32";
    const Dtype& dtype = dtype_named(entry_.size() == 3 ? entry_[2] : natural);
    if (!values_.empty() && (dtype.name == "bool") != (bools != 0)) {
      throw Unusable(repr(name_) + " is " + std::string(dtype.name) + ", so its values must be " +
                     (bools ? "numbers." : "true or false."));
    }
    const auto block = std::make_shared<Block>(values_.size() * dtype.bytes);
    with_real_type(dtype, [&]<typename T>(T) {
      for (size_t i = 0; i < values_.size(); ++i) {
        if (convert_one(*values_[i], reinterpret_cast<T*>(block->data())[i])) continue;
        const Json& value = *values_[i];
        throw Unusable(repr(name_) + " holds " +
                       (value.is_string() ? value.get<std::string>() : value.dump()) +
                       ", which does not fit " + std::string(dtype.name) +
                       ". Give a dtype that holds it as the entry's third item.");
      }
    });
    return {name_, &dtype, shape_, row_major_strides(shape_), block};
  }

 private:
  void gather(const Json& item, size_t axis) {
    if (axis < shape_.size()) {
      if (!item.is_array() || std::ssize(item) != shape_[axis]) {
        throw mismatch(
            "a list of " + std::to_string(shape_[axis]),
            item.is_array() ? "a list of " + std::to_string(item.size()) : "a single value");
      }
      for (const Json& inner : item) gather(inner, axis + 1);
    } else if (item.is_number() || item.is_boolean() || item == "NaN" || item == "Infinity" ||
               item == "-Infinity") {
      values_.push_back(&item);
    } else if (item.is_array()) {
      throw mismatch("a number", "a list");
    } else {
      const std::string found = item.is_string() ? repr(item.get<std::string>().substr(0, 38))
                                : item.is_null() ? "null"
                                                 : "an object";
      throw Unusable(repr(name_) + " holds " + found +
                     R"(: expected a number, true, false, "NaN", "Infinity" or "-Infinity".)");
    }
  }

  const Dtype& dtype_named(const Json& written) const {
    const std::string text = written.is_string() ? written.get<std::string>() : "";
    const Dtype* found = find_dtype(&Dtype::name, without_prefix(text, "torch."));
    if (found && fits_json(*found)) return *found;
    std::string known;
    for (const Dtype& dtype : kDtypes) {
      if (fits_json(dtype)) known.append(known.empty() ? "" : ", ").append(dtype.name);
    }
    throw Unusable("expected the dtype of " + repr(name_) + " to be one of " + known + "; found " +
                   (written.is_string() ? repr(text.substr(0, 40)) : "something else") + ".");
  }

  template <typename T>
  static bool convert_one(const Json& value, T& result) {
    const double exact = value.is_string()    ? std::stod(value.get<std::string>())
                         : value.is_boolean() ? value.get<bool>()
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

  Unusable mismatch(const std::string& expected, const std::string& found) const {
    return Unusable("the values of " + repr(name_) + " do not match its shape " + repr(shape_) +
                    ": expected " + expected + ", found " + found + ". Write them with tolist().");
  }

  const std::string& name_;
  const Json& entry_;
  Sizes shape_;
  std::vector<const Json*> values_;
};

Unusable unusable_json(const InvalidJson& invalid) {
  const auto says = [&](const char* words) {
    return invalid.problem.find(words) != std::string::npos;
  };
  if (says("ill-formed UTF-8"))
    return Unusable("the JSON is not valid UTF-8. Save it again as UTF-8.");
  if (says("surrogate")) return Unusable("a name is not valid Unicode. Rename it.");
  if (says("number overflow")) {
    return Unusable(repr(invalid.member) + " holds a number that is too large for any dtype.");
  }
  if (says("an object was expected")) {
    return Unusable("it is JSON, but " + invalid.problem + ". " + kJsonLayout);
  }
  return damaged("JSON", invalid.problem);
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

void for_each_member(std::string_view text,
                     const std::function<void(const std::string&, const Json&)>& visit) {
  using enum Json::parse_event_t;
  std::unordered_set<std::string> names;
  std::string name;
  const auto keep = [&](int depth, Json::parse_event_t event, Json& parsed) {
    // A tensor's own lists start two levels down.
    if (depth > static_cast<int>(kMaxNesting) + 2) throw too_deep("the JSON");
    if (depth == 0 && event != object_start && event != object_end) {
      throw InvalidJson{"a list where an object was expected", name};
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
  if (text.find('\0') != text.npos) throw InvalidJson{"it holds a zero byte", name};
  try {
    std::ignore = Json::parse(text, keep);
  } catch (const Json::exception& error) {
    const std::string_view what = error.what();  // "[json.exception.NAME] parse error at line..."
    throw InvalidJson{
        printable(without_prefix(what.substr(what.find("] ") + 2), "parse error at ")), name};
  }
}

std::string json_string(const std::string& text) { return Json(text).dump(); }

std::optional<Sizes> json_sizes(const Json& list) {
  const auto is_size = [](const Json& n) { return n.is_number_integer() && n.get<int64_t>() >= 0; };
  if (!list.is_array() || !std::all_of(list.begin(), list.end(), is_size)) return std::nullopt;
  return list.get<Sizes>();
}

std::variant<std::vector<Loaded>, WeightMap> read_json(const InputFile& file) try {
  check_json_size(file.size());
  const std::string text = with_words_quoted(utf8_text(file));
  std::vector<Loaded> tensors;
  std::optional<WeightMap> shards;
  std::optional<std::string> other;  // an index has other entries too
  for_each_member(text, [&](const std::string& name, const Json& entry) {
    if (name == "weight_map" && entry.is_object()) {
      shards = weight_map_in(entry);
    } else if (entry.is_array() && !shards && !other) {
      tensors.push_back(JsonTensor(name, entry).convert());
    } else if (!other) {
      other = name;
    }
  });
  if (shards) return *shards;
  if (other) throw JsonTensor::wrong_entry(*other);
  return tensors;
} catch (const InvalidJson& invalid) {
  throw unusable_json(invalid);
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
