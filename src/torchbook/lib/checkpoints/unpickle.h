// Reads a pickle as data.
//
// A pickle is a program for a small stack machine, and Python imports and calls whatever it names.
// This machine builds only numbers, strings and containers. An import or a call is written down.
#pragma once

#include <charconv>
#include <deque>
#include <span>

#include "common.h"

namespace torchbook::checkpoint {

inline Unusable damaged_pt(const std::string& detail) { return damaged(".pt file", detail); }

struct Pickled {
  enum Kind {
    none,
    boolean,    // `number`
    integer,    // `number`
    large,      // an integer beyond 64 bits, whose bytes are in `text`
    real,       // `real_value`
    string,     // `text`
    bytes,      // `text`
    list,       // `items`; with an `opcode`, a set
    tuple,      // `items`
    dict,       // `items`: key, value, key, value...
    name,       // `text`: an import that was not made, such as "torch.FloatStorage"
    call,       // `text` applied to `arguments`, then given `state`, and `items` as a dict is
    reference,  // something kept outside the pickle, which `arguments` describes
  };

  Kind kind = none;
  int64_t number = 0;
  double real_value = 0;
  std::string_view text{};
  std::vector<const Pickled*> items{};
  const Pickled* arguments = nullptr;
  const Pickled* state = nullptr;
  Pickled* appended = nullptr;      // a list of what was appended to a call's result
  const Pickled* callee = nullptr;  // of a call, or of an OrderedDict
  uint16_t module_length = 0;       // of a name
  char opcode = 0;                  // that made it, where the kind does not tell
};

inline bool is_tensor(const Pickled& value) {
  return value.kind == Pickled::call && (value.text.starts_with("torch._utils._rebuild_") ||
                                         value.text.starts_with("torch._tensor._rebuild_") ||
                                         value.text.starts_with("torch.nested.") ||
                                         value.text.starts_with("torch.nn.parameter.Parameter"));
}

struct TensorCall {
  std::string_view function;
  std::span<const Pickled* const> arguments;
};

/// The call that makes the plain tensor in a Parameter, a subclass or a tensor from XLA.
inline TensorCall unwrapped(const Pickled& value) {
  if (value.kind != Pickled::call) return {};
  TensorCall call{value.text, value.arguments->items};
  for (int layer = 0; layer < 3 && !call.arguments.empty(); ++layer) {
    const Pickled& first = *call.arguments[0];
    const bool wraps = call.function.starts_with("torch._utils._rebuild_parameter") ||
                       call.function == "torch._utils._rebuild_device_tensor_from_cpu_tensor" ||
                       call.function == "torch.nn.parameter.Parameter";
    if (wraps && first.kind == Pickled::call) {
      call = {first.text, first.arguments->items};
    } else if (call.function.starts_with("torch._tensor._rebuild_from_type") &&
               call.arguments.size() >= 3) {
      call = {first.text, call.arguments[2]->items};
    }
  }
  return call;
}

/// A pickle that goes on beyond the bytes given.
struct EndsEarly : Unusable {
  EndsEarly() : Unusable(damaged_pt("its pickle ends early")) {}
};

/// Owns every value in a run of pickles. They may be shared, and may form cycles.
class Pickle {
 public:
  /// `data` must outlive this object, whose strings point into it.
  Pickle(std::string_view data, Budget& budget)
      : size_(data.size()), rest_(data), budget_(budget) {}
  Pickle(const Pickle&) = delete;
  Pickle& operator=(const Pickle&) = delete;

  const Pickled& read_next() {
    memo_.clear();
    for (auto opcode = number(1); opcode != '.'; opcode = number(1)) {
      budget_.spend(1);
      step(opcode);
    }
    return *pop(1)[0];
  }

  size_t position() const { return size_ - rest_.size(); }

  std::vector<const Pickled*> references;

 private:
  using Items = std::vector<const Pickled*>;
  static constexpr size_t kLongestImport = 1000;

  // Protocols 1 to 5, under the names that Python's pickletools gives them.
  // clang-format off
  void step(uint64_t opcode) {
    switch (opcode) {
      case 0x80: take(1); break;                                     // PROTO
      case 0x95: take(8); break;                                     // FRAME
      case '(':  marks_.push_back(stack_.size()); break;             // MARK
      case '0':  pop(1); break;                                      // POP
      case '1':  pop_marked(); break;                                // POP_MARK

      case 'N':  push({}); break;                                    // NONE
      case 0x88: push({Pickled::boolean, 1}); break;                 // NEWTRUE
      case 0x89: push({Pickled::boolean, 0}); break;                 // NEWFALSE
      case 'G':  push_float(number(8)); break;                       // BINFLOAT
      case 'K':  push({Pickled::integer, int64_t(number(1))}); break;  // BININT1
      case 'M':  push({Pickled::integer, int64_t(number(2))}); break;  // BININT2
      case 'J':  push_signed(take(4)); break;                        // BININT
      case 0x8A: push_signed(take(number(1))); break;                // LONG1
      case 0x8B: push_signed(take(number(4))); break;                // LONG4
      case 'I': case 'L': push_decimal(line()); break;               // INT, LONG

      case 'U': case 0x8C:  push_text(Pickled::string, 1); break;    // SHORT_BINSTRING, -UNICODE
      case 'T': case 'X':   push_text(Pickled::string, 4); break;    // BINSTRING, BINUNICODE
      case 0x8D:            push_text(Pickled::string, 8); break;    // BINUNICODE8
      case 'C':             push_text(Pickled::bytes, 1); break;     // SHORT_BINBYTES
      case 'B':             push_text(Pickled::bytes, 4); break;     // BINBYTES
      case 0x8E:            push_text(Pickled::bytes, 8); break;     // BINBYTES8
      case 0x96: push_text(Pickled::bytes, 8); note(opcode); break;  // BYTEARRAY8

      case ')':  push({Pickled::tuple}); break;                      // EMPTY_TUPLE
      case 't':  push_items(Pickled::tuple, pop_marked()); break;    // TUPLE
      case 0x85: case 0x86: case 0x87:                               // TUPLE1, TUPLE2, TUPLE3
                 push_items(Pickled::tuple, pop(opcode - 0x84)); break;
      case ']':  push({Pickled::list}); break;                       // EMPTY_LIST
      case 0x8F: push({Pickled::list}); note(opcode); break;         // EMPTY_SET
      case 0x91: push_items(Pickled::list, pop_marked()); note(opcode); break;  // FROZENSET
      case 'a':  add(Pickled::list, pop(1)); break;                  // APPEND
      case 'e': case 0x90: add(Pickled::list, pop_marked()); break;  // APPENDS, ADDITEMS
      case '}':  push({Pickled::dict}); break;                       // EMPTY_DICT
      case 's':  add(Pickled::dict, pop(2)); break;                  // SETITEM
      case 'u':  add(Pickled::dict, pop_marked()); break;            // SETITEMS

      case 'q':  remember(number(1)); break;                         // BINPUT
      case 'r':  remember(number(4)); break;                         // LONG_BINPUT
      case 0x94: remember(memo_.size()); break;                      // MEMOIZE
      case 'h':  recall(number(1)); break;                           // BINGET
      case 'j':  recall(number(4)); break;                           // LONG_BINGET

      case 'c':  { const auto module = line(); push_name(module, line()); break; }    // GLOBAL
      case 0x93: { const auto two = pop(2); push_name(two[0]->text, two[1]->text); break; }
      case 'R': case 0x81: push_call(pop(2), opcode); break;         // REDUCE, NEWOBJ
      case 0x92: push_call(pop(3), opcode); break;                   // NEWOBJ_EX
      case 'b':  { const auto* state = pop(1)[0]; top().state = state; break; }       // BUILD
      case 'Q':  push_reference(*pop(1)[0]); break;                  // BINPERSID
      default:   throw damaged_pt("its pickle has the unknown opcode " + std::to_string(opcode));
    }
  }
  // clang-format on

  std::string_view take(uint64_t size) {
    if (size > rest_.size()) throw EndsEarly();
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  uint64_t number(uint64_t size) { return little_endian(take(size)); }

  std::string_view line() {
    const std::string_view text = take(rest_.find('\n'));
    take(1);
    return text;
  }

  void push(Pickled value) { stack_.push_back(&values_.emplace_back(std::move(value))); }

  void note(uint64_t opcode) { top().opcode = static_cast<char>(opcode); }

  void push_float(uint64_t reversed) {
    push({.kind = Pickled::real, .real_value = std::bit_cast<double>(__builtin_bswap64(reversed))});
  }

  void push_text(Pickled::Kind kind, uint64_t length_bytes) {
    push({.kind = kind, .text = take(number(length_bytes))});
  }

  void push_items(Pickled::Kind kind, Items items) {
    push({.kind = kind, .items = std::move(items)});
  }

  void push_signed(std::string_view bytes) {
    if (bytes.size() > 8) return push({.kind = Pickled::large, .text = bytes});
    std::string extended(bytes);
    extended.resize(8, !bytes.empty() && (bytes.back() & 0x80) ? '\xFF' : '\0');
    push({Pickled::integer, static_cast<int64_t>(little_endian(extended))});
  }

  void push_decimal(std::string_view digits) {
    int64_t value = 0;
    const auto parsed = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    if (parsed.ec != std::errc()) return push({Pickled::large});
    push({digits == "00" || digits == "01" ? Pickled::boolean : Pickled::integer, value});
  }

  void push_name(std::string_view module, std::string_view name) {
    if (module.size() + name.size() > kLongestImport) throw senseless();
    push({.kind = Pickled::name, .text = imports_.emplace_back(module).append(".").append(name)});
    top().module_length = module.size();
  }

  void push_call(const Items& parts, uint64_t opcode) {
    if (parts[1]->kind != Pickled::tuple) throw senseless();
    const std::string_view function = parts[0]->kind == Pickled::name ? parts[0]->text : "object";
    if (function == "collections.OrderedDict" || function == "collections.defaultdict") {
      push({.kind = Pickled::dict, .arguments = parts[1], .callee = parts[0], .opcode = 'R'});
      const Items& arguments = parts[1]->items;
      if (arguments.empty() || arguments[0]->kind != Pickled::list) return;
      top().arguments = &values_.emplace_back(Pickled{Pickled::tuple});
      for (const Pickled* pair : arguments[0]->items) {  // Python 2 passed the items, as pairs
        if (pair->items.size() != 2) throw senseless();
        budget_.spend(1);
        add(Pickled::dict, pair->items);
      }
      return;
    }
    // libtorch's pickle_save wraps each of its containers in this.
    if (function == "torch.jit._pickle.restore_type_tag" && !parts[1]->items.empty()) {
      return stack_.push_back(const_cast<Pickled*>(parts[1]->items[0]));  // one of `values_`
    }
    push({.kind = Pickled::call, .text = function, .arguments = parts[1], .callee = parts[0]});
    note(opcode);
  }

  void push_reference(const Pickled& identifier) {
    // Before PyTorch 1.6, a module's class came with its source: ("module", class, file, text).
    if (identifier.items.size() > 1 && identifier.items[0]->text == "module") {
      return stack_.push_back(const_cast<Pickled*>(identifier.items[1]));  // one of `values_`
    }
    push({.kind = Pickled::reference, .arguments = &identifier});
    references.push_back(&top());
  }

  void add(Pickled::Kind kind, const Items& items) {
    Pickled& container = top();
    if (container.kind != kind && container.kind != Pickled::call) throw senseless();
    if (kind == Pickled::dict && items.size() % 2 != 0) throw senseless();
    const bool appending = kind == Pickled::list && container.kind == Pickled::call;
    if (appending && !container.appended) container.appended = &values_.emplace_back(Pickled{kind});
    Items& target = appending ? container.appended->items : container.items;
    target.insert(target.end(), items.begin(), items.end());
  }

  void need(size_t count) const {
    if (stack_.size() < count + (marks_.empty() ? 0 : marks_.back())) throw senseless();
  }

  Pickled& top() const {
    need(1);
    return *stack_.back();
  }

  Items pop(size_t count) {
    need(count);
    Items items(stack_.end() - static_cast<ptrdiff_t>(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return items;
  }

  Items pop_marked() {
    if (marks_.empty()) throw senseless();
    Items items = pop(stack_.size() - marks_.back());
    marks_.pop_back();
    return items;
  }

  // Picklers count from 0 or 1, so an index beyond the bytes read so far is damage.
  void remember(uint64_t index) {
    if (index > position()) throw senseless();
    if (index > memo_.size()) budget_.spend(index - memo_.size());
    if (index >= memo_.size()) memo_.resize(index + 1);
    memo_[index] = &top();
  }

  void recall(uint64_t index) {
    if (index >= memo_.size() || !memo_[index]) throw senseless();
    stack_.push_back(memo_[index]);
  }

  Unusable senseless() const {
    return damaged_pt("its pickle makes no sense at byte " + std::to_string(position()));
  }

  size_t size_;
  std::string_view rest_;
  Budget& budget_;
  std::deque<Pickled> values_;
  std::deque<std::string> imports_;
  std::vector<Pickled*> stack_;
  std::vector<size_t> marks_;
  std::vector<Pickled*> memo_;
};

}  // namespace torchbook::checkpoint
