// Finding the parameters that training will not move. Taught in lesson 4.
#pragma once

#include <ATen/core/Tensor.h>

#include <functional>
#include <iosfwd>
#include <string>
#include <vector>

namespace torch::nn {
class Module;
}
namespace torch::optim {
class Optimizer;
}

namespace torchbook {

/// One fault: its kind, where it is, what was seen, and what to do.
struct Finding {
  std::string code, subject, message, fix;
};

struct Report {
  bool ok = true;  ///< whether there are no findings
  std::vector<Finding> findings;
};

std::ostream& operator<<(std::ostream& stream, const Report& report);

/// Runs `forward` and its backward pass, and returns what would stop `module` from training.
///
///     std::cout << torchbook::audit(*net, [&] { return net->forward(x); }, &optimizer);
///
/// `forward` may return an output or a loss. The registered parameters and buffers, their
/// gradients and the CPU's random generator are left as they were, even if `forward` throws.
Report audit(torch::nn::Module& module, std::function<at::Tensor()> forward,
             torch::optim::Optimizer* optimizer = nullptr);

}  // namespace torchbook
