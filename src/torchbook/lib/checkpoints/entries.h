// Finds the state dict in a training checkpoint.
#pragma once

#include <unordered_map>

#include "unpickle.h"

namespace torchbook::checkpoint::entries {

/// An item of a dict or a list. `text` names it if its key is a string, and `index` otherwise.
struct Child {
  std::optional<std::string_view> text;
  int64_t index;
  const Pickled* value;

  std::string name() const { return text ? std::string(*text) : std::to_string(index); }
};

inline bool is_mapping(const Pickled& entry) {
  return entry.kind == Pickled::dict || (entry.kind == Pickled::call && !entry.items.empty());
}

inline std::vector<Child> children_of(const Pickled& entry) {
  std::vector<Child> children;
  const bool mapping = is_mapping(entry);
  for (size_t i = 0; i < entry.items.size(); i += mapping ? 2 : 1) {
    const Pickled* item = entry.items[i];
    if (!mapping) {
      children.push_back({std::nullopt, static_cast<int64_t>(i), item});
    } else if (item->kind == Pickled::string) {
      children.push_back({item->text, 0, entry.items[i + 1]});
    } else if (item->kind == Pickled::integer) {
      children.push_back({std::nullopt, item->number, entry.items[i + 1]});
    }
  }
  return children;
}

/// For keys that torch puts near the front. Many objects can share one dict, so the search is
/// short.
inline const Pickled* find(const Pickled& entry, std::string_view name) {
  for (size_t i = 0; is_mapping(entry) && i < std::min<size_t>(entry.items.size(), 512); i += 2) {
    if (entry.items[i]->text == name) return entry.items[i + 1];
  }
  return nullptr;
}

inline bool is_tensor(const Pickled& value) {
  return value.kind == Pickled::call && (value.text.starts_with("torch._utils._rebuild_") ||
                                         value.text.starts_with("torch._tensor._rebuild_") ||
                                         value.text.starts_with("torch.nested."));
}

inline bool is_scalar(const Pickled& value) { return value.kind <= Pickled::string; }

/// Whether `entry` is a dict of named tensors, with or without scalars beside them.
inline bool holds_tensors(const Pickled& entry, bool scalars_allowed) {
  bool any = false;
  for (size_t i = 0; is_mapping(entry) && i < entry.items.size(); i += 2) {
    const Pickled &name = *entry.items[i], &value = *entry.items[i + 1];
    if (name.kind != Pickled::string) return false;
    if (is_tensor(value)) {
      any = true;
    } else if (!name.text.ends_with("_extra_state") && !(scalars_allowed && is_scalar(value))) {
      return false;
    }
  }
  return any;
}

/// The entry that was asked for may also be empty, or have scalars beside its tensors.
inline bool is_flat(const Pickled& entry) {
  return (entry.kind == Pickled::dict && entry.items.empty()) || holds_tensors(entry, true);
}

inline bool is_optimizer(const Pickled& entry) {
  return find(entry, "state") && find(entry, "param_groups");
}

inline bool is_model(const Pickled& entry) {
  return entry.kind == Pickled::call && entry.state && find(*entry.state, "_modules");
}

inline std::string kind_of(const Pickled& value) {
  if (value.kind == Pickled::call) return is_tensor(value) ? "tensor" : printable(value.text);
  constexpr const char* names[] = {"NoneType", "bool",  "int",  "float", "str", "bytes",
                                   "list",     "tuple", "dict", "class", "",    "storage"};
  return names[value.kind];
}

/// The first `most` of `total` things, each as `show(index)` words it.
inline std::string listing(size_t total, size_t most, const auto& show) {
  std::string text;
  for (size_t i = 0; i < std::min(total, most); ++i) text += (i ? ", " : "") + show(i);
  return total <= most ? text : text + " and " + std::to_string(total - most) + " more";
}

inline std::string subject_for(const std::string& path) {
  return path.empty() ? "it" : "the entry " + repr(path);
}

inline Unusable whole_model(const std::string& subject, const Pickled& model) {
  return Unusable(subject + " is a whole pickled model (" + printable(model.text) +
                  "), as torch.save(model) writes, and rebuilding it would run its code. If you "
                  "trust it, open it in Python with torch.load(path, weights_only=False), and "
                  "save the model's state_dict().");
}

/// A pickle can hold one container in many places, or inside itself, so each is entered once.
class Search {
 public:
  static constexpr size_t kMostListed = 50;
  struct Found {
    std::string path;
    const Pickled* entry;
  };

  Search(const Pickled& entry, const std::string& key) : key_(key) { visit(entry); }

  std::vector<Found> states;  // the first few of `state_count`
  size_t state_count = 0;
  std::optional<Found> model;

 private:
  void visit(const Pickled& entry) {
    if (!is_state_.contains(&entry)) {
      const bool is_state = is_state_[&entry] = holds_tensors(entry, false);
      if (is_model(entry)) {
        if (!model) model = Found{path(), &entry};
      } else if (!is_optimizer(entry) && !entry.items.empty()) {
        if (trail_.size() >= kMaxNesting) throw too_deep("the checkpoint");
        for (const Child& child : children_of(entry)) {
          if (is_state || is_scalar(*child.value)) continue;
          trail_.push_back(child);
          visit(*child.value);
          trail_.pop_back();
        }
      }
    }
    if (is_state_[&entry] && ++state_count <= kMostListed) states.push_back({path(), &entry});
  }

  std::string path() const {
    std::string text = key_;
    for (const Child& step : trail_) text += (text.empty() ? "" : ".") + printable(step.name());
    return text;
  }

  std::string key_;
  std::vector<Child> trail_;
  std::unordered_map<const Pickled*, bool> is_state_;
};

/// Follows a dotted path. A name may itself hold dots, and the longest one that fits wins.
inline const Pickled& descend(const Pickled& checkpoint, const std::string& key) {
  const Pickled* entry = &checkpoint;
  for (size_t at = 0; at < key.size();) {
    const std::vector<Child> children = children_of(*entry);
    const std::string rest = key.substr(at) + ".";
    const Pickled* best = nullptr;
    size_t best_length = 0;
    for (const Child& child : children) {
      if (child.text && child.text->size() >= rest.size()) continue;
      const std::string step = child.name() + ".";
      if (step.size() > best_length && rest.starts_with(step)) {
        best = child.value;
        best_length = step.size();
      }
    }
    if (!best) {
      const std::string where = at == 0 ? "it" : repr(key.substr(0, at - 1));
      if (is_model(*entry)) throw whole_model(where, *entry);
      if (at == 0 && is_flat(*entry)) throw needless_key(key);
      const auto found =
          listing(children.size(), 10, [&](size_t i) { return repr(children[i].name()); });
      throw Unusable("there is no entry " + repr(key) + ": " + where + " has " +
                     (found.empty() ? "no entries" : found) + ".");
    }
    entry = best;
    at += best_length;
  }
  return *entry;
}

inline Unusable nothing_in(const Pickled& entry, const std::string& key) {
  if (is_optimizer(entry)) {
    return Unusable(subject_for(key) +
                    " is an optimizer's state, not a state dict. Read it with torch.load.");
  }
  const std::vector<Child> children = children_of(entry);
  std::string found = listing(std::min<size_t>(children.size(), 10), 10, [&](size_t i) {
    return repr(children[i].name()) + " (" + kind_of(*children[i].value) + ")";
  });
  if (children.empty()) found = "a value of type " + kind_of(entry);
  if (is_tensor(entry)) found = "a single tensor";
  return Unusable(subject_for(key) + " holds no state dict: expected a dict of names to tensors, " +
                  "found " + found +
                  ". Save model.state_dict(), or read this file with torch.load.");
}

/// The tensors of the entry at `key`, or of the only state dict inside that entry.
inline std::vector<Child> choose_state(const Pickled& checkpoint, const std::string& key) {
  const Pickled* entry = &descend(checkpoint, key);
  if (!is_flat(*entry)) {
    const Search search(*entry, key);
    if (search.state_count > 1) {
      const auto paths = listing(search.state_count, Search::kMostListed,
                                 [&](size_t i) { return repr(search.states[i].path); });
      throw Unusable("it holds several state dicts: " + paths + ". Pass one of them as key.");
    }
    if (search.state_count == 0) {
      throw search.model ? whole_model(subject_for(search.model->path), *search.model->entry)
                         : nothing_in(*entry, key);
    }
    entry = search.states[0].entry;
  }
  std::vector<Child> tensors = children_of(*entry);
  std::erase_if(tensors, [](const Child& child) { return !is_tensor(*child.value); });
  return tensors;
}

}  // namespace torchbook::checkpoint::entries
