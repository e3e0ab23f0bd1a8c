// Copying one network's state into another. Taught in lesson 2.
#pragma once

#include <torchbook/state.h>

#include <string>
#include <vector>

namespace torch::nn {
class Module;
}

namespace torchbook {

/// The keys that `load_state_dict` could not pair up.
struct IncompatibleKeys {
  std::vector<std::string> missing_keys;     ///< in the module, not in the state
  std::vector<std::string> unexpected_keys;  ///< in the state, not in the module
};

/// Parameters and buffers at any depth, under Python's keys and in Python's order. As in Python,
/// the tensors are detached but share the module's memory: this is a view, not a snapshot.
State state_dict(const torch::nn::Module& module);

/// Copies `state` into the tensors that the module already has, so that its members and its
/// optimizer see the new values.
///
///     torchbook::load_state_dict(*target, torchbook::state_dict(*online));
///
/// Everything is checked first. One std::invalid_argument gives the likely cause, the wrong shapes
/// and, if `strict`, the missing and unexpected keys; the module is then untouched.
IncompatibleKeys load_state_dict(torch::nn::Module& module, const State& state, bool strict = true);

/// Sets `target` to `(1 - tau) * target + tau * source`, in place, buffers included. Integer
/// buffers are copied, a tied tensor moves once, and the source never changes. A mismatch throws
/// std::invalid_argument before anything is written.
void soft_update(torch::nn::Module& target, const torch::nn::Module& source, double tau = 1.0);

}  // namespace torchbook
