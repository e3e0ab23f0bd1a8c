// Makes values, and writes them as torch.save does: in opcodes that `weights_only` accepts.
#pragma once

#include <caffe2/serialize/inline_container.h>

#include <functional>
#include <unordered_map>

#include "formats.h"
#include "unpickle.h"

namespace torchbook::checkpoint {

using Items = std::vector<const Pickled*>;

/// Owns new values.
class Values {
 public:
  std::deque<Pickled> made;

  Pickled* add(Pickled value) { return &made.emplace_back(std::move(value)); }
  Pickled* of(Pickled::Kind kind, Items items) {
    return add({.kind = kind, .items = std::move(items)});
  }

  const Pickled* of(bool value) { return add({Pickled::boolean, value}); }
  const Pickled* of(int64_t value) { return add({Pickled::integer, value}); }
  const Pickled* of(double value) { return add({.kind = Pickled::real, .real_value = value}); }
  const Pickled* of(uint64_t value) {
    if (std::in_range<int64_t>(value)) return of(static_cast<int64_t>(value));
    const std::string bytes(reinterpret_cast<const char*>(&value), 8);
    return add({.kind = Pickled::large, .text = texts_.emplace_back(bytes + '\0')});
  }
  const Pickled* string(std::string_view text) {
    return add({.kind = Pickled::string, .text = texts_.emplace_back(text)});
  }

  /// A tensor that is the whole of the storage `key`. `rebuild_tensor` explains the arguments.
  const Pickled* tensor(const Packed& packed, const std::string& key) {
    const Dtype& dtype = *packed.dtype;
    const bool typed = !dtype.storage_class.empty();
    const auto length = static_cast<int64_t>(packed.bytes.size() / (typed ? dtype.bytes : 1));
    const Pickled* storage =
        of(Pickled::tuple,
           {string("storage"), name(typed ? dtype.storage_class : "torch.storage.UntypedStorage"),
            string(key), string("cpu"), of(length)});
    Items arguments{add({.kind = Pickled::reference, .arguments = storage}),
                    of(int64_t{0}),
                    sizes(packed.shape),
                    sizes(row_major_strides(packed.shape)),
                    of(false),
                    call("collections.OrderedDict", {})};
    if (!typed) arguments.push_back(name("torch." + std::string(dtype.name)));
    return call(typed ? "torch._utils._rebuild_tensor_v2" : "torch._utils._rebuild_tensor_v3",
                arguments);
  }

 private:
  const Pickled* name(std::string_view dotted) {
    const auto dot = static_cast<uint16_t>(dotted.rfind('.'));
    return add({.kind = Pickled::name, .text = texts_.emplace_back(dotted), .module_length = dot});
  }

  const Pickled* call(std::string_view function, const Items& arguments) {
    const Pickled* callee = name(function);
    return add({.kind = Pickled::call,
                .text = callee->text,
                .arguments = of(Pickled::tuple, arguments),
                .callee = callee,
                .opcode = 'R'});
  }

  const Pickled* sizes(const Sizes& numbers) {
    Pickled* tuple = add({Pickled::tuple});
    for (const int64_t number : numbers) tuple->items.push_back(of(number));
    return tuple;
  }

  std::deque<std::string> texts_;
};

/// Writes a dict in pickle's protocol 2, and numbers the storages that it names from 0.
class Pickler {
 public:
  explicit Pickler(const Pickled& root) {
    write(root, 0);
    data += '.';  // STOP
  }

  std::string data = "\x80\x02";
  std::vector<std::string_view> storage_keys;

 private:
  void write(const Pickled& value, size_t depth) {
    if (depth > 8 * kMaxNesting) throw unwritable("it is nested too deeply");
    if (memo_.contains(&value)) return op('j', memo_[&value], 4);  // LONG_BINGET
    if (value.kind <= Pickled::real) return write_scalar(value);
    create(value, depth + 1);
    if (!memo_.emplace(&value, memo_.size()).second) throw unwritable("it is made from itself");
    op('r', memo_[&value], 4);  // LONG_BINPUT
    const Pickled* list = value.kind == Pickled::list && !value.opcode ? &value : value.appended;
    if (list) write_all(list->items, 'e', depth + 1);  // APPENDS
    if (value.kind == Pickled::dict || value.kind == Pickled::call) {
      for (size_t i = 0; i < value.items.size(); i += 2) {
        if (depth == 0) entry_ = value.items[i]->text;
        write(*value.items[i], depth + 1);
        write(*value.items[i + 1], depth + 1);
        data += 's';  // SETITEM
      }
    }
    if (value.state) {
      write(*value.state, depth + 1);
      data += 'b';  // BUILD
    }
  }

  void write_scalar(const Pickled& value) {
    if (value.kind == Pickled::none) {
      data += 'N';
    } else if (value.kind == Pickled::boolean) {
      data += value.number ? '\x88' : '\x89';  // NEWTRUE, NEWFALSE
    } else if (value.kind == Pickled::integer) {
      write_integer(value.number);
    } else if (value.kind == Pickled::large) {
      if (value.text.empty()) throw unwritable("it holds a large integer, in pickle's protocol 1");
      const bool brief = value.text.size() < 256;
      op(brief ? '\x8a' : '\x8b', value.text.size(), brief ? 1 : 4, value.text);  // LONG1, LONG4
    } else {
      op('G', __builtin_bswap64(std::bit_cast<uint64_t>(value.real_value)), 8);  // BINFLOAT
    }
  }

  void write_integer(int64_t number) {
    if (std::in_range<int32_t>(number)) return op('J', number, 4);  // BININT
    data += '\x8a';                                                 // LONG1, of eight bytes
    op(8, number, 8);
  }

  /// Leaves the value on the stack, without its items and state if it can be given them later.
  void create(const Pickled& value, size_t depth) {
    if (value.callee) {
      if (value.opcode == '\x92') throw unwritable("it holds an object that is made with keywords");
      write(*value.callee, depth);
      write(*value.arguments, depth);
      data += value.opcode;  // REDUCE or NEWOBJ
    } else if (value.kind == Pickled::string || value.kind == Pickled::bytes) {
      if (value.text.size() > UINT32_MAX) throw unwritable("it holds a string of more than 4 GB");
      op(value.kind == Pickled::string ? 'X' : 'B', value.text.size(), 4, value.text);
      if (value.opcode) throw unwritable("it holds a bytearray, in pickle's protocol 5");
    } else if (value.kind == Pickled::name) {
      const std::string module(value.text.substr(0, value.module_length)),
          name(value.text.substr(value.module_length + 1));
      if (name.find('.') != name.npos || value.text.find('\n') != name.npos) {
        throw unwritable("it names " + repr(value.text) + ", which is inside a class");
      }
      data += "c" + module + "\n" + name + "\n";  // GLOBAL
    } else if (value.kind == Pickled::reference) {
      write_storage(value.arguments->items, depth);
    } else if (value.kind == Pickled::tuple) {
      write_all(value.items, 't', depth);  // TUPLE
    } else if (value.opcode) {
      data += value.opcode == '\x8f' ? "cbuiltins\nset\n]" : "cbuiltins\nfrozenset\n]";
      write_all(value.items, 'e', depth);
      data += "\x85R";  // TUPLE1, REDUCE
    } else {
      data += value.kind == Pickled::list ? ']' : '}';  // EMPTY_LIST, EMPTY_DICT
    }
  }

  void write_storage(const Items& parts, size_t depth) {
    if (parts.size() < 5 || (parts.size() > 5 && parts[5]->kind != Pickled::none)) {
      throw unwritable("it holds a view of a storage, from before PyTorch 0.4");
    }
    const auto [place, is_new] = records_.emplace(parts[2]->text, records_.size());
    if (is_new) storage_keys.push_back(parts[2]->text);
    const std::string record = std::to_string(place->second);
    data += '(';
    for (size_t i = 0; i < 5; ++i)
      i == 2 ? op('X', record.size(), 4, record) : write(*parts[i], depth);
    data += "tQ";  // TUPLE, BINPERSID
  }

  void write_all(const Items& items, char closing, size_t depth) {
    data += '(';  // MARK
    for (const Pickled* item : items) write(*item, depth);
    data += closing;
  }

  void op(char opcode, uint64_t number, size_t size, std::string_view text = {}) {
    (data += opcode).append(reinterpret_cast<const char*>(&number), size).append(text);
  }

  Unusable unwritable(const std::string& reason) const {
    return Unusable("the entry " + repr(entry_) + " cannot be written back, as " + reason +
                    ". Set it to something else. Nothing was changed.");
  }

  std::unordered_map<const Pickled*, size_t> memo_;
  std::unordered_map<std::string_view, size_t> records_;
  std::string_view entry_;
};

inline void write_archive(const Pickled& root,
                          const std::function<std::string_view(const std::string&)>& storage,
                          Draft& out) {
  const Pickler pickler(root);
  caffe2::serialize::PyTorchStreamWriter zip([&out](const void* data, size_t size) {
    out.write({static_cast<const char*>(data), size});
    return size;
  });
  zip.writeRecord("data.pkl", pickler.data.data(), pickler.data.size());
  zip.writeRecord("byteorder", "little", 6);
  for (size_t i = 0; i < pickler.storage_keys.size(); ++i) {
    const std::string_view bytes = storage(std::string(pickler.storage_keys[i]));
    // To this writer a null pointer means "leave room for the data", even if there is none.
    zip.writeRecord("data/" + std::to_string(i), bytes.empty() ? "" : bytes.data(), bytes.size());
  }
  zip.writeEndOfFile();
}

/// A dict of `tensors`. `keep` is given each storage's bytes once, and returns a key for them.
inline Pickled* state_dict_of(const std::vector<Packed>& tensors, Values& values,
                              const std::function<std::string(std::string_view)>& keep) {
  Pickled* state = values.add({Pickled::dict});
  std::unordered_map<const char*, std::string> keys;
  for (const Packed& tensor : tensors) {
    std::string& key = keys[tensor.bytes.data()];
    // Empty tensors have one address and are not tied, so each gets a storage of its own.
    if (key.empty() || tensor.bytes.empty()) key = keep(tensor.bytes);
    state->items.insert(state->items.end(),
                        {values.string(tensor.name), values.tensor(tensor, key)});
  }
  return state;
}

}  // namespace torchbook::checkpoint
