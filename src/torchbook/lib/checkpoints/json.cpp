// {"name": [shape, values]}, with or without a dtype as the third item.
#include <unordered_set>

#include "formats.h"
#include "json_values.h"

namespace torchbook::checkpoint {
namespace {

class JsonStateReader final : public JsonHandler {
 public:
  explicit JsonStateReader(uint64_t file_size) : file_size_(file_size) {}

  std::vector<Loaded> tensors;

  void handle(const JsonEvent& event) override {
    if (event.depth == 0) {
      if (event.kind == JsonEvent::open_list)
        throw wrong_layout("a list where an object was expected");
    } else if (event.depth == 1) {
      handle_entry(event);
    } else if (part_ == Part::shape) {
      handle_shape(event);
    } else if (part_ == Part::values) {
      handle_values(event);
    } else if (part_ == Part::dtype) {
      handle_dtype(event);
    } else {
      throw wrong_entry();
    }
  }

  Unusable invalid(const std::string& problem) const override {
    const auto says = [&](const char* words) { return problem.find(words) != problem.npos; };
    if (says("ill-formed UTF-8")) {
      return Unusable("the JSON is not valid UTF-8. Save it again as UTF-8.");
    }
    if (says("surrogate")) return Unusable("a name is not valid Unicode. Rename it.");
    if (says("number overflow")) {
      return Unusable(repr(name_) + " holds a number that is too large for any dtype.");
    }
    if (says("object key - unexpected '}'") || says("value - unexpected ']'")) {
      return damaged("JSON", problem + ", as JSON forbids a trailing comma");
    }
    return damaged("JSON", problem);
  }

 private:
  enum class Part { shape, values, dtype, end };

  static constexpr auto kLayout =
      R"(The layout is {"name": [shape, values]}, as in {"bias": [[2], [0.5, 1.5]]}.)";

  void handle_entry(const JsonEvent& event) {
    if (event.kind == JsonEvent::key) {
      name_ = event.text;
      if (!names_.insert(name_).second) throw repeated_name(name_);
      part_ = Part::shape;
      shape_.clear();
      dtype_ = nullptr;
    } else if (event.kind == JsonEvent::close_list && part_ >= Part::dtype) {
      if (!dtype_) dtype_ = values_->natural_dtype();
      tensors.push_back(
          {name_, dtype_, shape_, row_major_strides(shape_), values_->convert(*dtype_)});
      values_.reset();
    } else if (event.kind != JsonEvent::open_list) {
      throw wrong_entry();
    }
  }

  void handle_shape(const JsonEvent& event) {
    if (event.depth == 3 && event.is_size()) {
      if (shape_.size() == kMaxNesting) throw too_deep(repr(name_));
      shape_.push_back(static_cast<int64_t>(event.bits));
    } else if (event.depth == 2 && event.kind == JsonEvent::close_list) {
      const auto count = count_values(shape_);
      if (!count || *count > file_size_) {
        throw Unusable("the shape " + repr(shape_) + " of " + repr(name_) +
                       " needs more values than a file of " + std::to_string(file_size_) +
                       " bytes can hold. The file is truncated, or the shape is wrong.");
      }
      values_.emplace(name_, *count);
      part_ = Part::values;
    } else if (event.depth == 3) {
      throw Unusable("expected the shape of " + repr(name_) + " to be a list of integers, none " +
                     "negative, found " + value_text(event) + " in it. " + kLayout);
    } else if (event.kind != JsonEvent::open_list) {
      throw wrong_entry();
    }
  }

  void handle_values(const JsonEvent& event) {
    const size_t axis = event.depth - 2;
    if (event.kind == JsonEvent::close_list) {
      if (lengths_.back() != shape_[axis]) {
        throw mismatch(axis, "a list of " + std::to_string(lengths_.back()));
      }
      lengths_.pop_back();
    } else {
      if (axis > 0) ++lengths_.back();
      if (event.kind == JsonEvent::open_list) {
        if (axis == shape_.size()) {
          throw Unusable("the values of " + repr(name_) + " do not match its shape: expected a " +
                         "number, found a list. Write them with tolist().");
        }
        lengths_.push_back(0);
      } else {
        if (axis < shape_.size()) throw mismatch(axis, "a single value");
        values_->add(event);
      }
    }
    if (lengths_.empty()) part_ = Part::dtype;
  }

  void handle_dtype(const JsonEvent& event) {
    dtype_ = find_dtype(&Dtype::name, without_prefix(event.text, "torch."));
    part_ = Part::end;
    if (dtype_ && fits_json(*dtype_)) return;
    std::string known;
    for (const Dtype& dtype : kDtypes) {
      if (fits_json(dtype)) known.append(known.empty() ? "" : ", ").append(dtype.name);
    }
    const bool is_text = event.kind == JsonEvent::string;
    throw Unusable("expected the dtype of " + repr(name_) + " to be one of " + known + "; found " +
                   (is_text ? repr(event.text.substr(0, 40)) : "something else") + ".");
  }

  static Unusable wrong_layout(const std::string& found) {
    return Unusable("it is JSON, but " + found + ". " + kLayout);
  }

  Unusable wrong_entry() const {
    return wrong_layout("the entry " + repr(name_) + " is not [shape, values]");
  }

  Unusable mismatch(size_t axis, const std::string& found) const {
    return Unusable("the values of " + repr(name_) + " do not match its shape " + repr(shape_) +
                    ": expected a list of " + std::to_string(shape_[axis]) + ", found " + found +
                    ". Write them with tolist().");
  }

  uint64_t file_size_;
  std::unordered_set<std::string> names_;
  std::string name_;
  Part part_ = Part::shape;
  Sizes shape_;
  Sizes lengths_;  // of the lists that are open, so far
  std::optional<JsonValues> values_;
  const Dtype* dtype_ = nullptr;
};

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

std::vector<Loaded> read_json(const InputFile& file) {
  JsonStateReader reader(file.size());
  parse_json(file, 0, file.size(), reader);
  return std::move(reader.tensors);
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
}

}  // namespace torchbook::checkpoint
