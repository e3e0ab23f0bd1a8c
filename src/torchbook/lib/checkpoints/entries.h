// Chooses a checkpoint's entry: the one that the key names, or else the only one with weights.
// entries.py is its twin.
#pragma once

#include "tree.h"

namespace torchbook::checkpoint::entries {

inline bool holds_tensor(const Child& child) { return is_tensor(*child.value); }

inline bool has_child(const Children& children, std::string_view name) {
  return std::ranges::find(children, name, &Child::name) != children.end();
}

inline Children own_tensors(Children children) {
  std::erase_if(children, std::not_fn(holds_tensor));
  return children;
}

inline std::string kind_of(const Pickled& value) {
  if (value.kind == Pickled::call) return is_tensor(value) ? "tensor" : printable(value.text);
  constexpr const char* names[] = {"NoneType", "bool",  "int",  "int",   "float", "str",    "bytes",
                                   "list",     "tuple", "dict", "class", "",      "storage"};
  return names[value.kind];
}

/// Any tensor but a loss, integers such as a random state, or a scalar with no gradient.
inline bool is_weight(const std::string& name, const Pickled& tensor) {
  const auto arguments = unwrapped(tensor).arguments;
  if (tensor.text.find("parameter") != name.npos || arguments.size() < 5 ||
      arguments[0]->kind != Pickled::reference || arguments[0]->arguments->items.size() < 2) {
    return true;
  }
  const Dtype* dtype = find_dtype(&Dtype::storage_class, arguments[0]->arguments->items[1]->text);
  const bool is_integer = dtype && (dtype->name == "bool" || dtype->name.find("int") != name.npos);
  const bool is_loss = lowercase(name).find("loss") != name.npos && name.find('.') == name.npos;
  return !(is_integer || is_loss || (arguments[2]->items.empty() && !arguments[4]->number));
}

struct Holder {
  std::string key;
  const Pickled* entry;
  Children tensors;
  bool is_declared;  // as a model's state: by its class, its `_metadata` or its name
};

/// Each model, and each container with weights among its own items.
inline std::vector<Holder> holders(Tree& tree, const Child& root) {
  std::vector<Holder> found;
  std::unordered_set<const Pickled*> seen;
  std::string array;
  for (Children pending{root}; !pending.empty();) {
    const std::string key = pending.back().name, last = key.substr(key.rfind('.') + 1);
    const Pickled* entry = pending.back().value;
    pending.pop_back();
    const Children children = tree.children(entry);
    tree.budget.spend(children.size() * (key.size() / 64));
    if (last == "weight" && (entry->kind == Pickled::list || entry->text.starts_with("numpy"))) {
      array = key;
    }
    if (tree.is_module(*entry)) {
      tree.state_dict(*entry, found.emplace_back(Holder{key, entry, {}, true}).tensors);
    } else if (!has_child(children, "state") || !has_child(children, "param_groups")) {
      const bool lightning = has_child(children, "state_dict");
      bool has_weight = false;
      Children inner;
      for (const auto& [name, value] : children) {
        const bool skipped = name == "callbacks" || name == "loops" || name == "hyper_parameters";
        if (is_tensor(*value)) {
          const bool numbered = name.find_first_not_of("0123456789") == name.npos;
          has_weight |= is_weight(numbered ? last : name, *value);
        } else if (is_container(*value) && !(lightning && skipped) &&
                   !name.ends_with("_extra_state")) {
          inner.push_back({key.empty() ? name : key + "." + name, value});
        }
      }
      const Pickled* metadata = find_item(entry->state, "_metadata");
      const bool is_declared = (metadata && !metadata->items.empty()) || last == "model" ||
                               last == "state_dict" || last == "model_state_dict";
      if (is_declared || has_weight) {
        const char* dot = !inner.empty() || key.empty() ? "." : "";
        found.push_back({key + dot, entry, own_tensors(children), is_declared});
      }
      // A pickle can hold a container twice, or inside itself.
      if (seen.insert(entry).second) pending.insert(pending.end(), inner.rbegin(), inner.rend());
    }
  }
  std::erase_if(found, [](const Holder& holder) { return holder.tensors.empty(); });
  if (!array.empty() && std::ranges::none_of(found, &Holder::is_declared)) {
    throw Unusable(printable(array) + " is an array or a list, not a tensor. " + kInPython);
  }
  return found;
}

/// The child that starts a dotted path. A name may hold dots too, and the longest that fits wins.
inline const Child* step_into(const Children& children, std::string path) {
  const Child* best = nullptr;
  path += '.';
  for (const Child& child : children) {
    if (path.starts_with(child.name + ".") && (!best || child.name.size() >= best->name.size()))
      best = &child;
  }
  return best;
}

inline Child descend(Tree& tree, const Pickled& root, const std::string& key) {
  Child entry{"", &root};
  for (std::string rest = key; rest != "" && rest != "."; rest.erase(0, entry.name.size() + 1)) {
    const Children children = tree.children(entry.value);
    const Child* best = step_into(children, rest);
    if (!best) {
      if (rest == key && (tree.is_module(root) || std::ranges::all_of(children, holds_tensor))) {
        throw needless_key(key);
      }
      const auto names = listing(children, 10, [](const Child& child) { return repr(child.name); });
      const auto where = rest == key ? "it" : repr(key.substr(0, key.size() - rest.size() - 1));
      throw Unusable("there is no entry " + repr(key) + ": " + where + " has " +
                     (names.empty() ? "no entries" : names) + ".");
    }
    entry = *best;
  }
  return entry;
}

/// The tensors that `key` asks for.
inline Children choose_state(Tree& tree, const Pickled& checkpoint, const std::string& key) {
  const auto [name, entry] = descend(tree, checkpoint, key);
  if (!key.empty() && is_tensor(*entry)) return {{name.empty() ? "tensor" : name, entry}};
  const Children children = tree.children(entry), own = own_tensors(children);
  const bool dotted = key.ends_with('.');
  if ((dotted && !own.empty()) || (is_mapping(*entry) && own.size() == children.size())) return own;
  const auto found = holders(tree, {key.substr(0, key.size() - dotted), entry});
  if (found.size() > 1) {
    const auto keys = listing(found, 50, [](const Holder& holder) { return repr(holder.key); });
    const auto loose = std::ranges::find_if(found, [](auto& h) { return h.key.ends_with('.'); });
    throw Unusable("it holds several state dicts: " + keys + ". Pass one of them as key." +
                   (loose == found.end() ? ""
                                         : " A final dot takes an entry's own tensors, such as " +
                                               printable(loose->tensors[0].name) + "."));
  }
  if (!found.empty() && (!key.empty() || found[0].entry->kind >= Pickled::dict)) {
    return found[0].tensors;
  }
  if (!key.empty() && !own.empty()) return own;
  const std::string kinds = listing(children, 10, [](const Child& child) {
    return printable(child.name) + " (" + kind_of(*child.value) + ")";
  });
  throw Unusable((key.empty() ? "it" : "the entry " + repr(key)) +
                 " holds no state dict: expected weights by name, found " +
                 (kinds.empty() ? kind_of(*entry) : kinds) + ". Save model.state_dict() instead. " +
                 kInPython);
}

}  // namespace torchbook::checkpoint::entries
