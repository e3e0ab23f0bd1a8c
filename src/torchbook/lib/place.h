// Where a tensor's first element is.
#pragma once

#include <ATen/core/Tensor.h>

namespace torchbook {

/// Addresses can be compared only within one `space`.
struct Place {
  uintptr_t space, address;
};

/// Off the CPU and CUDA, `data_ptr()` may be 0 or a handle, so each storage is a space of its own.
inline Place place_of(const at::Tensor& tensor) {
  if (tensor.is_cpu() || tensor.is_cuda()) {
    return {0, reinterpret_cast<uintptr_t>(tensor.const_data_ptr())};
  }
  if (!tensor.has_storage()) return {reinterpret_cast<uintptr_t>(tensor.unsafeGetTensorImpl()), 0};
  return {reinterpret_cast<uintptr_t>(tensor.storage().unsafeGetStorageImpl()),
          static_cast<uintptr_t>(tensor.storage_offset() * tensor.element_size())};
}

}  // namespace torchbook
