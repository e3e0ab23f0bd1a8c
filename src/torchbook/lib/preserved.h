// What audit and activations share: running a module without changing it.
#pragma once

#include <ATen/CPUGeneratorImpl.h>
#include <torch/nn/module.h>

#include <tuple>
#include <vector>

namespace torchbook::detail {

/// Puts back the module's values and the random generator when it goes out of scope.
class Preserved {
 public:
  explicit Preserved(const torch::nn::Module& module) {
    for (const auto& tensors : {module.parameters(), module.buffers()}) {
      for (const auto& tensor : tensors) {
        if (!tensor.defined() || tensor.layout() != at::kStrided) continue;
        // variable_data() hides the write back from the version counter, which a graph that the
        // caller still holds will check.
        saved_.emplace_back(tensor, tensor.variable_data(), tensor.detach().clone(), tensor.is_leaf());
      }
    }
  }
  ~Preserved() {
    for (auto& [tensor, data, values, was_leaf] : saved_) {
      if (was_leaf && !tensor.is_leaf() && !tensor.is_view()) tensor.detach_();
      if (!tensor.is_set_to(data)) tensor.set_data(data);
      if (!data.equal(values)) data.copy_(values);
    }
    generator_.set_state(random_);
  }

 private:
  std::vector<std::tuple<at::Tensor, at::Tensor, at::Tensor, bool>> saved_;
  at::Generator generator_ = at::detail::getDefaultCPUGenerator();
  at::Tensor random_ = generator_.get_state();
};

}  // namespace torchbook::detail
