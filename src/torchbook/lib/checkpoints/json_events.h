// JSON as a stream of events, so that no document is ever held whole.
#pragma once

#include "io.h"

namespace torchbook::checkpoint {

struct JsonEvent {
  enum Kind : uint8_t {
    open_object,
    close_object,
    open_list,
    close_list,
    key,     // `text`
    string,  // `text`
    null,
    boolean,       // `bits`
    natural,       // `bits`, as a uint64_t
    negative,      // `bits`, as an int64_t
    real,          // `bits`, as a double
    long_integer,  // beyond 64 bits; `bits`, as a double
  };

  Kind kind;
  size_t depth;  // how many objects and lists are open around it
  uint64_t bits = 0;
  std::string_view text{};

  bool is_size() const { return kind == natural && bits <= INT64_MAX; }
};

class JsonHandler {
 public:
  virtual void handle(const JsonEvent& event) = 0;
  /// The error to throw for text that is not JSON.
  virtual Unusable invalid(const std::string& problem) const = 0;

 protected:
  ~JsonHandler() = default;
};

/// Parses the bytes from `begin` to `end`. Bare NaN and Infinity arrive as strings.
void parse_json(const InputFile& file, uint64_t begin, uint64_t end, JsonHandler& handler);

/// Valid UTF-8 as a JSON string.
std::string json_string(const std::string& text);

}  // namespace torchbook::checkpoint
