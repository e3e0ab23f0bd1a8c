// What an unpickled value holds, by name. A model holds what its state_dict() would return.
#pragma once

#include <functional>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "unpickle.h"

namespace torchbook::checkpoint {

struct Child {
  std::string name;
  const Pickled* value;
};
using Children = std::vector<Child>;

/// Whether `entry` is a dict, or an object of a subclass of dict.
inline bool is_mapping(const Pickled& entry) {
  return entry.kind == Pickled::dict || (entry.kind == Pickled::call && !entry.items.empty());
}

inline bool is_container(const Pickled& entry) {
  return entry.kind == Pickled::call ||
         (entry.kind >= Pickled::list && entry.kind <= Pickled::dict);
}

/// For keys that torch puts near the front. Many objects can share one dict, so the search is
/// short.
inline const Pickled* find_item(const Pickled* entry, std::string_view name) {
  if (!entry || !is_mapping(*entry)) return nullptr;
  for (size_t i = 0; i < std::min<size_t>(entry->items.size(), 128); i += 2) {
    if (entry->items[i]->text == name) return entry->items[i + 1];
  }
  return nullptr;
}

class Tree {
 public:
  /// `read_code` gives the text of a record of a TorchScript archive, or "" if there is none.
  Tree(Budget& work, std::function<std::string_view(const std::string&)> read_code)
      : budget(work), read_code_(std::move(read_code)) {}

  Budget& budget;

  /// Items, elements or attributes. A key such as a tuple is named by its place: `#2`.
  Children children(const Pickled* entry) {
    Children found;
    if (!entry || is_tensor(*entry)) return found;
    if (is_mapping(*entry) || entry->kind != Pickled::call) {
      add_items(entry, found);
      return found;
    }
    add_items(entry->arguments, found);
    add_items(entry->appended, found);
    const Pickled* attributes = attributes_of(*entry);
    add_items(attributes, found);
    if (!attributes && entry->state) found.push_back({"#", entry->state});
    for (const char* kind : {"_parameters", "_buffers", "_modules"}) {
      add_items(find_item(attributes, kind), found);
    }
    return found;
  }

  bool is_module(const Pickled& entry) {
    if (entry.kind != Pickled::call) return false;
    return find_item(attributes_of(entry), "_modules") || declaration(entry);
  }

  /// A layer that keeps its weights in a form of its own stands for them, and fails later.
  void state_dict(const Pickled& module, Children& state, const std::string& prefix = "",
                  size_t depth = 1) {
    if (depth > kMaxNesting) throw too_deep("the model");
    if (module.kind == Pickled::none) return;
    if (!is_module(module) || !attributes_of(module) ||
        module.text.find(".quantized.") != std::string::npos) {
      return state.push_back({prefix.substr(0, prefix.size() - 1), &module});
    }
    const auto [tensors, submodules] = members(module);
    budget.spend((tensors.size() + submodules.size()) * (1 + prefix.size() / 64));
    for (const auto& [name, value] : tensors) {
      if (value && value->kind != Pickled::none) state.push_back({prefix + name, value});
    }
    for (const auto& [name, value] : submodules) {
      state_dict(*value, state, prefix + name + ".", depth + 1);
    }
  }

 private:
  static const Pickled* attributes_of(const Pickled& entry) {
    const bool graph_module =
        entry.text.starts_with("torch.fx.") && !entry.arguments->items.empty();
    const Pickled* attributes = graph_module ? entry.arguments->items[0] : entry.state;
    return attributes && is_mapping(*attributes) ? attributes : nullptr;
  }

  void add_items(const Pickled* container, Children& found) {
    if (!container) return;
    const bool mapping = is_mapping(*container);
    for (size_t i = 0; i < container->items.size(); i += mapping ? 2 : 1) {
      const Pickled& key = *container->items[i];
      std::string name = std::to_string(found.size());
      if (mapping) {
        name = key.kind == Pickled::string    ? std::string(key.text)
               : key.kind == Pickled::integer ? std::to_string(key.number)
                                              : "#" + name;
      }
      budget.spend(1 + name.size() / 64);
      found.push_back({std::move(name), container->items[mapping ? i + 1 : i]});
    }
  }

  /// A module's own parameters and persistent buffers, and its submodules.
  std::pair<Children, Children> members(const Pickled& module) {
    const Pickled* attributes = attributes_of(module);
    const auto declared = declaration(module);
    if (declared) return script_members(children(attributes), *declared);
    const Pickled* skipped = find_item(attributes, "_non_persistent_buffers_set");
    // Before pickle's protocol 4, a set is set([...]).
    if (skipped && skipped->kind == Pickled::call && !skipped->arguments->items.empty()) {
      skipped = skipped->arguments->items[0];
    }
    std::unordered_set<std::string_view> names;
    for (const Child& each : children(skipped)) names.insert(each.value->text);
    Children tensors = children(find_item(attributes, "_parameters"));
    for (Child& buffer : children(find_item(attributes, "_buffers"))) {
      if (!names.contains(buffer.name)) tensors.push_back(std::move(buffer));
    }
    return {tensors, children(find_item(attributes, "_modules"))};
  }

  std::pair<Children, Children> script_members(const Children& attributes, std::string_view lines) {
    std::unordered_map<std::string, const Pickled*> unclaimed;
    for (const auto& [name, value] : attributes) unclaimed[name] = value;
    Children tensors, submodules;
    budget.spend(lines.size() / 4);
    for (size_t at = lines.find('"'), end = 0;
         (end = lines.find("\", ", at + 1)) != lines.npos && at != lines.npos;
         at = lines.find('"', end + 1)) {
      const std::string name(lines.substr(at + 1, end - at - 1));
      tensors.push_back({name, std::exchange(unclaimed[name], nullptr)});
    }
    // In early archives, every other tensor is a buffer.
    const bool early = lines.find("__buffers__") == lines.npos;
    for (const Child& each : attributes) {
      if (early && unclaimed[each.name] && is_tensor(*each.value)) tensors.push_back(each);
      if (is_module(*each.value)) submodules.push_back(each);
    }
    return {tensors, submodules};
  }

  /// The lines in which a TorchScript module's class lists its parameters and buffers.
  std::optional<std::string_view> declaration(const Pickled& entry) {
    if (entry.kind != Pickled::call || !entry.text.starts_with("__torch__.")) return std::nullopt;
    const size_t dot = entry.text.rfind('.');
    std::string package(entry.text.substr(0, dot));
    std::ranges::replace(package, '.', '/');
    std::string_view code = read_code_("code/" + package + ".py");
    budget.spend(code.size() / 4096);
    const std::string head = "class " + std::string(entry.text.substr(dot + 1)) + "(Module):\n";
    const size_t start = code.find(head);
    if (start == code.npos) return std::nullopt;
    code.remove_prefix(start + head.size());
    size_t end = 0;
    for (const char* line : {"  __parameters__ = ", "  __buffers__ = "}) {
      if (code.substr(end).starts_with(line)) end = code.find('\n', end) + 1;
    }
    return code.substr(0, end);
  }

  std::function<std::string_view(const std::string&)> read_code_;
};

}  // namespace torchbook::checkpoint
