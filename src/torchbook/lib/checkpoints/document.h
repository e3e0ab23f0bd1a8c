// The whole dict of a .pt file, in memory, with entries that can be replaced.
#pragma once

#include <list>

#include "entries.h"
#include "pickler.h"
#include "storages.h"

namespace torchbook::checkpoint {

class Document final : public Storages {
 public:
  Document() { value = parts_.emplace_back().add({Pickled::dict}); }

  explicit Document(const std::filesystem::path& path) {
    const InputFile file(path);
    budget_ = Budget(file.size());
    source_ = open_pt(file, is_zipped_pt(file), budget_);
    value = source_->value;
    if (!is_mapping(*value))
      throw Unusable("expected a dict from torch.save, found " + entries::kind_of(*value) +
                     ". load_state reads the weights of such a file.");
    blocks_ = source_->take_all();
  }

  std::shared_ptr<Block> storage(const std::string& key) override {
    if (!blocks_.contains(key)) throw damaged_pt("the storage " + repr(key) + " is missing");
    return blocks_[key];
  }

  /// For one look into the dict.
  Tree tree() {
    return Tree(budget_ = Budget(UINT32_MAX),
                [](const std::string&) { return std::string_view(); });
  }

  /// Copies `bytes` to a new storage, and returns its key.
  std::string keep(std::string_view bytes) {
    std::string key;
    while (key.empty() || blocks_.contains(key)) key = "new " + std::to_string(++storages_made_);
    bytes.copy((blocks_[key] = std::make_shared<Block>(bytes.size()))->data(), bytes.size());
    return key;
  }

  /// `make` is given the entry that is there now, or null.
  using Make = std::function<const Pickled*(Values&, const Pickled*)>;

  void set(const std::string& key, const Make& make) {
    require_unicode(key);
    value = replaced(*value, key, parts_.emplace_back(), make);
    free_unreachable();
  }

  void write(Draft& out) {
    write_archive(
        *value,
        [&](const std::string& key) {
          return std::string_view(storage(key)->data(), storage(key)->size());
        },
        out);
  }

 private:
  /// A copy of `parent` that has the new entry. `parent` stays, as other entries may hold it too.
  const Pickled* replaced(const Pickled& parent, const std::string& key, Values& values,
                          const Make& make) {
    const bool mapping = is_mapping(parent);
    if (key.empty()) throw Unusable("a name in the key is empty.");
    const Children children = tree().children(&parent);
    const Child* child = entries::step_into(children, key);
    if (!mapping && !(child && (parent.kind == Pickled::list || parent.kind == Pickled::tuple))) {
      throw Unusable("expected a dict to hold " + repr(key) + ", found " +
                     entries::kind_of(parent) + ".");
    }
    Pickled* copy = values.add(parent);
    const std::string name = child ? child->name : key.substr(0, key.find('.'));
    if (!child) copy->items.insert(copy->items.end(), {values.string(name), nullptr});
    const size_t place = child ? child - children.data() : children.size();
    const Pickled* old = child ? child->value : nullptr;
    copy->items[mapping ? 2 * place + 1 : place] =
        name == key ? make(values, old)
                    : replaced(old ? *old : *values.add({Pickled::dict}),
                               key.substr(name.size() + 1), values, make);
    return copy;
  }

  /// So that a loop that sets the model at every epoch does not keep every epoch's.
  void free_unreachable() {
    std::unordered_set<const Pickled*> reached;
    std::unordered_set<std::string_view> keys;
    for (Items pending{value}; !pending.empty();) {
      const Pickled* each = pending.back();
      pending.pop_back();
      if (!each || !reached.insert(each).second) continue;
      if (each->kind == Pickled::reference) keys.insert(storage_key(*each));
      pending.insert(pending.end(), each->items.begin(), each->items.end());
      pending.insert(pending.end(), {each->callee, each->arguments, each->state, each->appended});
    }
    std::erase_if(blocks_, [&](const auto& block) { return !keys.contains(block.first); });
    parts_.remove_if([&](const Values& part) {
      return std::ranges::none_of(part.made,
                                  [&](const Pickled& each) { return reached.contains(&each); });
    });
  }

  Budget budget_{0};
  std::unique_ptr<Storages> source_;  // owns the values that came from the file
  std::list<Values> parts_;           // own those that `set` made
  uint64_t storages_made_ = 0;
};

}  // namespace torchbook::checkpoint
