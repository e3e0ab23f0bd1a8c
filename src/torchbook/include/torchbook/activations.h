// Recording a forward pass, to compare it with Python's. Taught in lesson 7.
#pragma once

#include <torchbook/state.h>

#include <functional>

namespace torch::nn {
class Module;
}

namespace torchbook {

/// Runs `forward` once, and returns the input and output of each of the module's layers.
///
///     auto recording = torchbook::activations(*net, [&] { return net->forward(x); });
///     torchbook::save_state(recording, "cpp.safetensors");  // for tb.compare_activations
///
/// The module runs in the mode that it is in. Its registered parameters and buffers, and the CPU's
/// random generator, are left as they were.
State activations(torch::nn::Module& module, std::function<at::Tensor()> forward);

}  // namespace torchbook
