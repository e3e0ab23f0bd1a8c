#include "json_events.h"

#include <nlohmann/json.hpp>

namespace torchbook::checkpoint {
namespace {

/// A file's characters, with two things mended on the way: UTF-16, which Windows tools write, and
/// the bare NaN and Infinity of Python's json.dump, which are put in quotes.
class JsonText {
 public:
  JsonText(const InputFile& file, uint64_t begin, uint64_t end)
      : file_(file), next_(begin), end_(end) {
    const std::string mark = file.read(begin, 2);
    big_endian_ = mark == "\xfe\xff";
    utf16_ = big_endian_ || mark == "\xff\xfe";
    if (utf16_) next_ += 2;
    refill();
  }

  struct Iterator {
    using iterator_category = std::input_iterator_tag;
    using value_type = char;
    using difference_type = std::ptrdiff_t;
    using pointer = const char*;
    using reference = const char&;

    const char& operator*() const { return text->window_[text->at_]; }
    Iterator& operator++() {
      if (++text->at_ == text->window_.size()) text->refill();
      return *this;
    }
    bool operator==(const Iterator& other) const { return ended() == other.ended(); }
    bool ended() const { return !text || text->window_.empty(); }

    JsonText* text = nullptr;
  };

 private:
  void refill() {
    window_.clear();
    at_ = 0;
    while (window_.empty() && next_ < end_) {
      const std::string bytes = file_.read(next_, std::min<uint64_t>(end_ - next_, 1 << 16));
      next_ = bytes.empty() ? end_ : next_ + bytes.size();
      if (utf16_) {
        for (size_t i = 0; i + 1 < bytes.size(); i += 2) {
          put_utf16(bytes[i + !big_endian_], bytes[i + big_endian_]);
        }
      } else {
        for (const char byte : bytes) put(byte);
      }
      if (next_ >= end_) put(' ');  // lets out what was held back
    }
  }

  void put_utf16(uint8_t high, uint8_t low) {
    if (high == 0 && low < 0x80) return put(static_cast<char>(low));
    char escape[7];
    std::snprintf(escape, sizeof escape, "\\u%02x%02x", high, low);
    for (const char character : std::string_view(escape)) put(character);
  }

  void put(char character) {
    if (in_string_) {
      in_string_ = escaped_ || character != '"';
      escaped_ = !escaped_ && character == '\\';
    } else {
      const bool letter = (character | 0x20) >= 'a' && (character | 0x20) <= 'z';
      if (in_word_ != letter && (in_word_ || character == 'N' || character == 'I')) {
        window_ += '"';
        in_word_ = letter;
      }
      // A minus sign waits one turn, so that it can go inside the quotes of "-Infinity".
      if (minus_held_) window_ += '-';
      minus_held_ = character == '-';
      if (minus_held_) return;
      in_string_ = character == '"';
    }
    // The parser would take a zero byte for the end of the file, and miss what follows it.
    window_ += character == '\0' ? '\x1a' : character;
  }

  const InputFile& file_;
  uint64_t next_, end_;
  std::string window_;
  size_t at_ = 0;
  bool utf16_, big_endian_;
  bool in_string_ = false, escaped_ = false, in_word_ = false, minus_held_ = false;
};

/// nlohmann_json's SAX interface.
struct JsonEventSource {
  using Json = nlohmann::json;

  bool null() { return send(JsonEvent::null); }
  bool boolean(bool value) { return send(JsonEvent::boolean, value); }
  bool number_unsigned(uint64_t value) { return send(JsonEvent::natural, value); }
  bool number_integer(int64_t value) {
    return send(value < 0 ? JsonEvent::negative : JsonEvent::natural, value);
  }
  bool number_float(double value, const std::string& text) {
    const bool whole = std::abs(value) > 9e18 && text.find_first_not_of("-0123456789") == text.npos;
    return send(whole ? JsonEvent::long_integer : JsonEvent::real, std::bit_cast<uint64_t>(value));
  }
  bool string(std::string& text) { return send(JsonEvent::string, 0, text); }
  bool key(std::string& text) { return send(JsonEvent::key, 0, text); }
  bool binary(Json::binary_t&) { return false; }
  bool start_object(size_t) { return open(JsonEvent::open_object); }
  bool start_array(size_t) { return open(JsonEvent::open_list); }
  bool end_object() { return close(JsonEvent::close_object); }
  bool end_array() { return close(JsonEvent::close_list); }

  bool parse_error(size_t, const std::string&, const Json::exception& error) {
    const std::string_view text = error.what();  // "[json.exception.NAME] parse error at line..."
    throw handler.invalid(
        printable(without_prefix(text.substr(text.find("] ") + 2), "parse error at ")));
  }

  bool send(JsonEvent::Kind kind, uint64_t bits = 0, std::string_view text = {}) {
    handler.handle({kind, depth, bits, text});
    return true;
  }

  bool open(JsonEvent::Kind kind) {
    send(kind);
    // A tensor's own lists start two levels down.
    if (++depth > kMaxNesting + 2) throw too_deep("the JSON");
    return true;
  }

  bool close(JsonEvent::Kind kind) {
    --depth;
    return send(kind);
  }

  JsonHandler& handler;
  size_t depth = 0;
};

}  // namespace

void parse_json(const InputFile& file, uint64_t begin, uint64_t end, JsonHandler& handler) {
  JsonText text(file, begin, end);
  JsonEventSource source{handler};
  nlohmann::json::sax_parse(JsonText::Iterator{&text}, JsonText::Iterator{}, &source);
}

std::string json_string(const std::string& text) { return nlohmann::json(text).dump(); }

}  // namespace torchbook::checkpoint
