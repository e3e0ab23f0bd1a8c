// Chooses the weights among the things that a training checkpoint holds. entries.py is its twin.
#pragma once

#include <memory>

#include "tree.h"

namespace torchbook::checkpoint::entries {

using Path = std::vector<std::string>;

inline std::string dotted(const Path& path) {
  std::string text;
  for (const std::string& name : path) text += (&name == path.data() ? "" : ".") + name;
  return text;
}

inline bool holds_tensor(const Child& child) { return is_tensor(*child.value); }

inline bool has_child(const Children& children, std::string_view name) {
  return std::ranges::find(children, name, &Child::name) != children.end();
}

inline bool is_optimizer(const Children& children) {
  return has_child(children, "state") && has_child(children, "param_groups");
}

inline bool has_names(const Pickled& entry) {
  for (size_t i = 0; is_mapping(entry) && i < entry.items.size(); i += 2) {
    if (entry.items[i]->kind == Pickled::string) return true;
  }
  return false;
}

inline bool is_main_name(const std::string& name) {
  return name == "model" || name == "state_dict" || name == "model_state_dict";
}

inline bool may_hold(const Pickled& value) {
  return value.kind == Pickled::call || !value.items.empty();
}

/// The name of an entry that would be a state dict, if its values were tensors.
inline std::string weights_as_arrays(Tree& tree, const Pickled& entry) {
  for (const auto& [name, child] : tree.children(&entry)) {
    for (const auto& [key, value] : tree.children(child)) {
      const bool is_weight = key.ends_with(".weight") || (key == "weight" && is_main_name(name));
      if (is_weight && may_hold(*value) && !is_tensor(*value)) return name;
    }
  }
  return "";
}

/// A module, or a container that has tensors among its own items.
struct Holder {
  const Pickled* entry;
  Children tensors;
  bool is_module;
  bool is_pure = false;     // a dict of named tensors, and nothing else
  bool is_nesting = false;  // it holds containers too
  Path path{};
  bool in_object = false;

  std::string key() const { return dotted(path) + (is_nesting || path.empty() ? "." : ""); }
  std::string name() const { return path.empty() ? "" : path.back(); }

  bool is_main() const { return is_main_name(name()); }

  bool is_scalars() const {
    return std::ranges::all_of(tensors, [](const Child& tensor) {
      const auto arguments = unwrapped(*tensor.value).arguments;
      return arguments.size() > 2 && arguments[2]->kind == Pickled::tuple &&
             arguments[2]->items.empty();
    });
  }

  bool is_like_weights() const {
    const Pickled* metadata = find_item(entry->state, "_metadata");
    if (is_module || is_main() || (metadata && !metadata->items.empty())) return true;
    const auto usual = [](const std::string& text) {
      return text.find('.') != text.npos || text == "weight" || text == "bias";
    };
    return (usual(name()) || std::ranges::any_of(tensors, usual, &Child::name)) && !is_scalars();
  }
};

/// Sets aside a loss, a random state and the like. A pure dict of tensors is never one.
inline std::vector<Holder> without_bookkeeping(std::vector<Holder> found) {
  if (std::ranges::any_of(found,
                          [](auto& h) { return h.is_pure && h.is_main() && !h.in_object; })) {
    std::erase_if(found, [](const Holder& holder) { return holder.in_object; });
  }
  const bool any_alike = std::ranges::any_of(found, &Holder::is_like_weights);
  const auto aside = [&](const Holder& holder) {
    return !holder.is_pure && !holder.is_like_weights() && (any_alike || holder.is_scalars());
  };
  if (!std::ranges::all_of(found, aside)) std::erase_if(found, aside);
  return found;
}

/// A pickle can hold one container in many places, or inside itself, so each is entered once.
class Search {
 public:
  Search(Tree& tree, const Pickled& entry, const Path& path)
      : tree_(tree), path_(path), start_(path.size()) {
    visit(entry, false);
  }

  std::vector<Holder> found;

 private:
  void visit(const Pickled& entry, bool in_object) {
    in_object |= entry.kind == Pickled::call && !is_mapping(entry);
    Children inner;
    if (!seen_.contains(&entry)) {
      if (path_.size() - start_ >= kMaxNesting) {
        if (in_object) return;
        throw too_deep("the checkpoint");
      }
      seen_[&entry] = examine(entry, inner);
    }
    if (const auto& holder = seen_[&entry]) {
      for (const Child& tensor : holder->tensors) tree_.budget.spend(1 + tensor.name.size() / 64);
      tree_.budget.spend(path_.size() / 4 + dotted(path_).size() / 64);
      found.push_back(*holder);
      found.back().path = path_;
      found.back().in_object = in_object;
    }
    for (const auto& [name, child] : inner) {
      path_.push_back(name);
      visit(*child, in_object);
      path_.pop_back();
    }
  }

  /// The entry as a holder, if it is one. `inner` gets the containers in it that may hold more.
  std::unique_ptr<Holder> examine(const Pickled& entry, Children& inner) {
    const Children children = tree_.children(&entry);
    if (is_optimizer(children)) return nullptr;
    Holder holder{&entry, {}, tree_.is_module(entry)};
    if (holder.is_module) {
      tree_.state_dict(entry, holder.tensors);
    } else {
      const bool lightning = has_child(children, "state_dict");
      holder.is_pure = has_names(entry);
      for (const auto& [name, value] : children) {
        if (is_tensor(*value)) {
          holder.tensors.push_back({name, value});
        } else if (!name.ends_with("_extra_state")) {
          holder.is_pure = false;
          if (lightning && (name == "callbacks" || name == "loops" || name == "hyper_parameters"))
            continue;
          if (may_hold(*value)) inner.push_back({name, value});
        }
      }
      holder.is_nesting = !inner.empty();
    }
    return holder.tensors.empty() ? nullptr : std::make_unique<Holder>(std::move(holder));
  }

  Tree& tree_;
  Path path_;
  size_t start_;
  std::unordered_map<const Pickled*, std::unique_ptr<Holder>> seen_;
};

/// The child that starts a dotted path. A name may itself hold dots, and the longest that fits
/// wins.
inline const Child* step_into(const Children& children, std::string path) {
  const Child* best = nullptr;
  path += '.';
  for (const Child& child : children) {
    if (path.starts_with(child.name + ".") && (!best || child.name.size() >= best->name.size()))
      best = &child;
  }
  return best;
}

inline const Pickled& descend(Tree& tree, const Pickled& root, const std::string& key, Path& path) {
  const Pickled* entry = &root;
  for (std::string rest = key; rest != "" && rest != ".";) {
    const Children children = tree.children(entry);
    const Child* best = step_into(children, rest);
    if (!best) {
      const bool flat = std::ranges::all_of(children, holds_tensor) && has_names(*entry);
      if (path.empty() && (flat || tree.is_module(*entry))) throw needless_key(key);
      const auto names = listing(children, 10, [](const Child& child) { return repr(child.name); });
      throw Unusable("there is no entry " + repr(key) + ": " +
                     (path.empty() ? "it" : repr(dotted(path))) + " has " +
                     (names.empty() ? "no entries" : names) + ".");
    }
    path.push_back(best->name);
    entry = best->value;
    rest.erase(0, best->name.size() + 1);
  }
  return *entry;
}

inline std::string kind_of(const Pickled& value) {
  if (value.kind == Pickled::call) return is_tensor(value) ? "tensor" : printable(value.text);
  constexpr const char* names[] = {"NoneType", "bool",  "int",  "float", "str", "bytes",
                                   "list",     "tuple", "dict", "class", "",    "storage"};
  return names[value.kind];
}

inline Unusable nothing_in(Tree& tree, const Pickled& entry, const std::string& key,
                           const std::vector<Holder>& unnamed) {
  const std::string subject = key.empty() ? "it" : "the entry " + repr(key);
  Children children = tree.children(&entry);
  if (is_optimizer(children)) {
    const std::string inside = key + (key.empty() || key.ends_with('.') ? "state" : ".state");
    return Unusable(subject + " is an optimizer's state, not a state dict. Its tensors are under " +
                    "the key " + repr(inside) + ".");
  }
  children.resize(std::min<size_t>(children.size(), 10));
  std::string found = listing(children, 10, [](const Child& child) {
    return repr(child.name) + " (" + kind_of(*child.value) + ")";
  });
  std::string advice = std::string("Save model.state_dict() instead. ") + kInPython;
  if (children.empty()) found = "a value of type " + kind_of(entry);
  if (is_tensor(entry)) {
    found = "a single tensor";
    advice = "Pass '.' as key to get it.";
  } else if (!unnamed.empty()) {
    advice = "Pass " + repr(unnamed[0].key()) + " as key to get the tensors that it has.";
  } else if (tree.is_module(entry)) {
    found = "a model with no parameters or buffers";
    advice = "Save it before it is frozen.";
  }
  return Unusable(subject + " holds no state dict: expected a dict of names to tensors, found " +
                  found + ". " + advice);
}

/// The tensors that `key` asks for.
inline Children choose_state(Tree& tree, const Pickled& checkpoint, const std::string& key) {
  Path path;
  const Pickled& entry = descend(tree, checkpoint, key, path);
  if (!key.empty() && is_tensor(entry)) return {{path.empty() ? "tensor" : path.back(), &entry}};
  if (entry.kind == Pickled::dict && entry.items.empty()) return {};
  if (key.ends_with('.')) {
    Children tensors = tree.children(&entry);
    std::erase_if(tensors, std::not_fn(holds_tensor));
    if (!tensors.empty()) return tensors;
  }
  const auto found = without_bookkeeping(Search(tree, entry, path).found);
  if (found.size() > 1) {
    const auto keys = listing(found, 50, [](const Holder& holder) { return repr(holder.key()); });
    throw Unusable("it holds several state dicts: " + keys + ". Pass one of them as key.");
  }
  for (const Holder& only : found) {
    const std::string name = only.is_like_weights() ? "" : weights_as_arrays(tree, entry);
    if (!name.empty()) {
      throw Unusable("the weights in " + repr(name) + " are arrays or lists, not tensors. " +
                     kInPython + " Or pass " + repr(only.key()) +
                     " as key to get the tensors that it has.");
    }
    if (only.is_module || has_names(*only.entry) || (only.path == path && !path.empty())) {
      return only.tensors;
    }
  }
  throw nothing_in(tree, entry, key, found);
}

}  // namespace torchbook::checkpoint::entries
