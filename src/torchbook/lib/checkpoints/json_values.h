// Turns a tensor's JSON values into a dtype, refusing any that it cannot hold, and back into text.
#pragma once

#include <charconv>
#include <cmath>
#include <limits>

#include "json_events.h"

namespace torchbook::checkpoint {

/// Calls `function` with a zero of the dtype's C++ type. Returns false if it is complex.
inline bool with_real_type(const Dtype& dtype, const auto& function) {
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

inline bool fits_json(const Dtype& dtype) {
  return with_real_type(dtype, [](auto) {});
}

/// The shortest text that reads back as `value`, spelled as Python spells it.
inline std::string float_text(double value) {
  if (std::isnan(value)) return "\"NaN\"";
  if (std::isinf(value)) return value > 0 ? "\"Infinity\"" : "\"-Infinity\"";
  const bool fixed = value == 0 || (std::abs(value) >= 1e-4 && std::abs(value) < 1e16);
  const auto format = fixed ? std::chars_format::fixed : std::chars_format::scientific;
  char digits[32];
  const std::string text(digits, std::to_chars(digits, std::end(digits), value, format).ptr);
  return fixed && value == std::trunc(value) ? text + ".0" : text;
}

/// For a message.
inline std::string value_text(const JsonEvent& event) {
  // clang-format off
  switch (event.kind) {
    case JsonEvent::open_object: return "an object";
    case JsonEvent::open_list:   return "a list";
    case JsonEvent::string:      return repr(event.text.substr(0, 38));
    case JsonEvent::null:        return "null";
    case JsonEvent::boolean:     return event.bits ? "true" : "false";
    case JsonEvent::natural:     return std::to_string(event.bits);
    case JsonEvent::negative:    return std::to_string(static_cast<int64_t>(event.bits));
    default:                     return float_text(std::bit_cast<double>(event.bits));
  }
  // clang-format on
}

/// The dtype comes after the values in the file, so they wait in a form that loses nothing.
class JsonValues {
 public:
  JsonValues(const std::string& name, uint64_t count) : subject_(repr(name)) {
    kinds_.reserve(count);
    bits_.reserve(count);
  }

  void add(JsonEvent event) {
    if (event.kind < JsonEvent::boolean) event = non_finite(event);
    (event.kind == JsonEvent::boolean ? any_bool_ : any_number_) = true;
    any_real_ |= event.kind == JsonEvent::real;
    if (any_bool_ && any_number_) {
      throw Unusable(subject_ + " mixes true or false with numbers. Use one or the other.");
    }
    kinds_.push_back(event.kind);
    bits_.push_back(event.bits);
  }

  const Dtype* natural_dtype() const {
    const auto name = any_bool_ ? "bool" : any_number_ && !any_real_ ? "int64" : "float32";
    return find_dtype(&Dtype::name, name);
  }

  std::shared_ptr<Block> convert(const Dtype& dtype) const {
    const bool is_bool = dtype.type == c10::ScalarType::Bool;
    if (is_bool ? any_number_ : any_bool_) {
      throw Unusable(subject_ + " is " + std::string(dtype.name) + ", so its values must be " +
                     (is_bool ? "true or false." : "numbers."));
    }
    auto block = std::make_shared<Block>(bits_.size() * dtype.bytes);
    with_real_type(dtype, [&]<typename T>(T) {
      for (size_t i = 0; i < bits_.size(); ++i) {
        if (!convert_one(i, reinterpret_cast<T*>(block->data())[i])) throw misfit(i, dtype);
      }
    });
    return block;
  }

 private:
  JsonEvent non_finite(const JsonEvent& event) const {
    double value = std::numeric_limits<double>::infinity();
    if (event.text == "NaN") {
      value = std::numeric_limits<double>::quiet_NaN();
    } else if (event.text == "-Infinity") {
      value = -value;
    } else if (event.text != "Infinity") {
      throw Unusable(subject_ + " holds " + value_text(event) +
                     R"(: expected a number, true, false, "NaN", "Infinity" or "-Infinity".)");
    }
    return {JsonEvent::real, event.depth, std::bit_cast<uint64_t>(value)};
  }

  bool is_double(size_t i) const { return kinds_[i] >= JsonEvent::real; }

  double as_double(size_t i) const {
    if (is_double(i)) return std::bit_cast<double>(bits_[i]);
    return kinds_[i] == JsonEvent::negative ? static_cast<double>(static_cast<int64_t>(bits_[i]))
                                            : static_cast<double>(bits_[i]);
  }

  template <typename T>
  bool convert_one(size_t i, T& result) const {
    const double exact = as_double(i);
    if constexpr (std::is_integral_v<T>) {
      // 3.0 is an integer; beyond 2**53, digits may have been lost.
      if (is_double(i) && !(exact == std::trunc(exact) && std::abs(exact) < 0x1p53)) return false;
      const uint64_t bits = is_double(i) ? static_cast<int64_t>(exact) : bits_[i];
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

  Unusable misfit(size_t i, const Dtype& dtype) const {
    const std::string value = value_text({kinds_[i], 0, bits_[i]});
    return Unusable(subject_ + " holds " + value + ", which does not fit " +
                    std::string(dtype.name) +
                    ". Give a dtype that holds it as the entry's third item.");
  }

  std::string subject_;
  std::vector<JsonEvent::Kind> kinds_;
  std::vector<uint64_t> bits_;
  bool any_bool_ = false, any_number_ = false, any_real_ = false;
};

}  // namespace torchbook::checkpoint
