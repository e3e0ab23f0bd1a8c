#pragma once

#include <ATen/core/Tensor.h>
#include <c10/util/Exception.h>
#include <torch/ordered_dict.h>

#include <string>

namespace torchbook {

/// Tensors by name, in order: the twin of a Python state dict.
using State = torch::OrderedDict<std::string, at::Tensor>;

}  // namespace torchbook
