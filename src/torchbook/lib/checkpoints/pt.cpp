// The file that torch.save writes: a pickle that describes tensors as views of storages.
#include <unordered_set>

#include "entries.h"
#include "pickler.h"
#include "storages.h"

namespace torchbook::checkpoint {
namespace {

bool is_pickled_size(const Pickled* value) {
  return value->kind == Pickled::integer && value->number >= 0;
}

bool is_pickled_sizes(const Pickled* value) {
  return value->kind == Pickled::tuple && std::ranges::all_of(value->items, is_pickled_size);
}

Sizes pickled_sizes(const std::string& name, const Pickled* value) {
  if (value->items.size() > kMaxNesting) throw too_deep(repr(name));
  Sizes sizes;
  for (const Pickled* item : value->items) sizes.push_back(item->number);
  return sizes;
}

const Dtype* pickled_dtype(const std::string& name, std::string_view declared) {
  const std::string_view bare = without_prefix(declared, "torch.");
  if (const Dtype* dtype = find_dtype(&Dtype::storage_class, declared)) return dtype;
  if (const Dtype* dtype = find_dtype(&Dtype::name, bare)) return dtype;
  throw Unusable(repr(name) + " has the unsupported dtype " + printable(bare) + ". " + kInPython);
}

/// How far into its storage a tensor reaches, in bytes; nothing if that overflows.
std::optional<uint64_t> bytes_reached(const Loaded& tensor) {
  const auto count = count_values(tensor.shape);
  if (!count || *count == 0) return count;
  uint64_t end = static_cast<uint64_t>(tensor.offset) + 1, step = 0;
  for (size_t axis = 0; axis < tensor.shape.size(); ++axis) {
    if (__builtin_mul_overflow(tensor.shape[axis] - 1, tensor.strides[axis], &step) ||
        __builtin_add_overflow(end, step, &end)) {
      return std::nullopt;
    }
  }
  if (__builtin_mul_overflow(end, tensor.dtype->bytes, &end)) return std::nullopt;
  return end;
}

}  // namespace

// The arguments are (storage, offset, shape, strides, requires_grad, hooks[, dtype][, flags]), and
// a storage is ("storage", class, record, device, length). Whatever the device, it goes to the CPU.
Loaded rebuild_tensor(const std::string& name, const Pickled& value, Storages& storages) {
  if (value.kind != Pickled::call) throw damaged_pt(repr(name) + " is no tensor");
  const auto [function, arguments] = unwrapped(value);
  const std::string_view version = without_prefix(function, "torch._utils._rebuild_tensor");
  if (version == function || (version != "" && version != "_v2" && version != "_v3")) {
    throw Unusable(repr(name) + " is not a dense tensor with values (" + printable(function) +
                   "). " + kInPython);
  }
  const bool has_dtype = version == "_v3";
  if (arguments.size() < (has_dtype ? 7 : 4) || arguments[0]->kind != Pickled::reference ||
      arguments[0]->arguments->items.size() < 5 || !is_pickled_size(arguments[1]) ||
      !is_pickled_sizes(arguments[2]) || !is_pickled_sizes(arguments[3]) ||
      arguments[2]->items.size() != arguments[3]->items.size()) {
    throw damaged_pt(repr(name) + " has no valid storage, offset, shape and strides");
  }
  const auto& storage = arguments[0]->arguments->items;
  Loaded tensor{name,
                pickled_dtype(name, (has_dtype ? arguments[6] : storage[1])->text),
                pickled_sizes(name, arguments[2]),
                pickled_sizes(name, arguments[3]),
                storages.storage(std::string(storage[2]->text)),
                arguments[1]->number};
  // Before PyTorch 0.4, a storage could be a view of another: (key, offset, length).
  if (storage.size() == 6 && storage[5]->items.size() == 3 &&
      is_pickled_size(storage[5]->items[1]) &&
      __builtin_add_overflow(tensor.offset, storage[5]->items[1]->number, &tensor.offset)) {
    throw damaged_pt(repr(name) + " has no valid offset");
  }
  const auto needed = bytes_reached(tensor);
  if (!needed || *needed > tensor.block->size()) {
    throw damaged_pt(repr(name) + " needs " + (needed ? std::to_string(*needed) : "too many") +
                     " bytes, and its storage has " + std::to_string(tensor.block->size()));
  }
  if (*needed == 0) tensor.offset = 0;
  // torch conjugates and negates some views lazily, and saves only a note to do so.
  if (arguments.size() == (has_dtype ? 8 : 7)) {
    const auto is_set = [flags = arguments.back()](std::string_view flag) {
      const Pickled* found = find_item(flags, flag);
      return found && found->number != 0;
    };
    tensor.conjugated = is_set("conj");
    tensor.negated = is_set("neg");
  }
  return tensor;
}

std::vector<Loaded> chosen_tensors(Tree& tree, Storages& source, const std::string& key) {
  std::vector<Loaded> tensors;
  std::unordered_set<std::string> names;
  for (const auto& [name, value] : entries::choose_state(tree, *source.value, key)) {
    require_unicode(name);
    if (!names.insert(name).second) throw repeated_name(name);
    tensors.push_back(rebuild_tensor(name, *value, source));
  }
  return tensors;
}

// Only the storages of the chosen entry are read: an optimizer beside it costs nothing.
std::vector<Loaded> read_pt(const InputFile& file, const std::string& key, bool zipped) try {
  Budget budget(file.size());
  const auto source = open_pt(file, zipped, budget);
  Tree tree(budget, [&](const std::string& name) { return source->text(name); });
  return chosen_tensors(tree, *source, key);
} catch (const c10::Error& error) {
  throw damaged_pt(zip_problem(error));
}

void write_pt(const std::vector<Packed>& tensors, Draft& out) {
  Values values;
  std::vector<std::string_view> storages;
  const Pickled* state = state_dict_of(tensors, values, [&](std::string_view bytes) {
    storages.push_back(bytes);
    return std::to_string(storages.size() - 1);
  });
  write_archive(*state, [&](const std::string& key) { return storages[std::stoul(key)]; }, out);
}

}  // namespace torchbook::checkpoint
