// An optimizer's saved state goes to its parameters by position. This refuses a restore in which
// the file's names show that two parameters have changed places.
#pragma once

#include <torchbook/state.h>

#include <map>
#include <unordered_map>
#include <unordered_set>

#include "common.h"

namespace torchbook::checkpoint {

/// What has been restored from one checkpoint. Modules and optimizers may come in either order.
class Order {
 public:
  /// A place in an optimizer. `saved_name` is empty if the file has no `param_names`.
  struct Slot {
    at::Tensor parameter;
    size_t group;
    std::string saved_name;
  };

  void add_module(const std::string& key, const State& parameters, const State& saved) {
    std::unordered_map<std::string_view, size_t> places;
    for (size_t i = 0; i < parameters.size(); ++i) places[parameters[i].key()] = i;
    for (size_t i = saved.size(); i-- > 0;) {  // so a tied parameter ends with its first name
      const std::string& name = saved[i].key();
      if (const at::Tensor* parameter = parameters.find(name)) {
        origins_[parameter->unsafeGetTensorImpl()] = {*parameter, key, name, places[name], i};
      }
    }
    for (const auto& optimizer : optimizers_) check(optimizer.second);
  }

  void add_optimizer(const std::string& key, const std::vector<Slot>& slots) {
    check(slots);
    optimizers_[key] = slots;
  }

 private:
  struct Origin {
    at::Tensor parameter;  // held, so that no other tensor gets its address
    std::string key, name;
    size_t in_module, in_file;
  };

  void check(const std::vector<Slot>& slots) const {
    std::unordered_set<std::string_view> saved_names;
    for (const Slot& slot : slots) saved_names.insert(slot.saved_name);
    std::map<std::tuple<size_t, std::string, Sizes>, const Origin*> last_alike;
    for (const auto& [parameter, group, saved_name] : slots) {
      const auto found = origins_.find(parameter.unsafeGetTensorImpl());
      if (found == origins_.end() || found->second.name == saved_name) continue;
      const Origin& origin = found->second;
      if (saved_names.contains(origin.name)) {
        throw Unusable(repr(origin.name) + " would get the moments of " + repr(saved_name) +
                       ". Give the optimizer its parameters in Python's order.");
      }
      const Origin* before =
          std::exchange(last_alike[{group, origin.key, parameter.sizes().vec()}], &origin);
      if (before && before->in_module < origin.in_module && before->in_file > origin.in_file) {
        throw Unusable("the module and its optimizer have " + repr(before->name) + " before " +
                       repr(origin.name) + ", and the file has them in the other order, so each " +
                       "could get the other's moments. Register them in the file's order.");
      }
    }
  }

  std::unordered_map<const void*, Origin> origins_;
  std::map<std::string, std::vector<Slot>> optimizers_;
};

}  // namespace torchbook::checkpoint
