// Whether two tensors share an object or memory. Taught in lesson 1.
#pragma once

#include <ATen/core/Tensor.h>

#include <string>

namespace torchbook {

/// Returns "same" for two handles to one TensorImpl, "overlap" for two objects with a byte in
/// common, "same_storage" for two that lie in one block with no byte in common, or "separate".
///
///     torchbook::relation(x, x.slice(0, 2));  // "overlap"
///
/// No value is read. An undefined tensor throws std::invalid_argument.
std::string relation(const at::Tensor& a, const at::Tensor& b);

}  // namespace torchbook
