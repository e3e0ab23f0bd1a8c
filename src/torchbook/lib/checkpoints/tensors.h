// Between tensors and the bytes that the formats deal in.
#pragma once

#include <ATen/ops/empty.h>
#include <c10/core/CPUAllocator.h>
#include <torchbook/checkpoints.h>

#include <map>
#include <unordered_map>

#include "../place.h"
#include "formats.h"

namespace torchbook::checkpoint {

/// A storage that keeps `block` alive, and can be resized like any other.
inline c10::Storage storage_owning(const std::shared_ptr<Block>& block) {
  const auto release = [](void* owner) { delete static_cast<std::shared_ptr<Block>*>(owner); };
  c10::DataPtr data(block->data(), new std::shared_ptr<Block>(block), release, c10::kCPU);
  return c10::Storage(c10::Storage::use_byte_size_t(), block->size(), std::move(data),
                      c10::GetCPUAllocator(), /*resizable=*/true);
}

inline State tensors_from(const std::vector<Loaded>& loaded) {
  State state;
  state.reserve(loaded.size());
  std::unordered_map<const Block*, c10::Storage> storages;
  for (const Loaded& each : loaded) {
    c10::Storage& storage = storages[each.block.get()];
    if (!storage) storage = storage_owning(each.block);
    at::Tensor tensor = at::empty({0}, at::TensorOptions(each.dtype->type));
    tensor.set_(storage, each.offset, each.shape, each.strides);
    if (each.conjugated) tensor = tensor.conj();
    state.insert(each.name, each.negated ? tensor._neg_view() : tensor);
  }
  return state;
}

inline const Dtype* savable_dtype(const std::string& name, const at::Tensor& tensor) {
  const auto problem = [&](const std::string& text) { return Unusable(repr(name) + " " + text); };
  require_unicode(name);
  if (!tensor.defined()) throw problem("is an undefined tensor. Leave it out.");
  if (tensor.is_meta()) {
    throw problem("is a meta tensor, which has no values. Load or initialize the model first.");
  }
  if (tensor.is_quantized()) throw problem("is a quantized tensor. Save its dequantize() instead.");
  if (tensor.is_nested()) {
    throw problem("is made of other tensors. Convert it to one plain tensor first.");
  }
  if (tensor.layout() != c10::kStrided) {
    throw problem("is not a dense tensor. Save its to_dense() instead.");
  }
  if (static_cast<size_t>(tensor.dim()) > kMaxNesting) throw too_deep(repr(name));
  for (const Dtype& dtype : kDtypes) {
    if (dtype.type == tensor.scalar_type()) return &dtype;
  }
  const std::string unsupported(c10::getDtypeNames(tensor.scalar_type()).first);
  throw problem("has the unsupported dtype " + unsupported + ". Convert it with to().");
}

/// Each tensor's own values and no more, so that a slice does not carry the rest of its tensor
/// into the file. Tied entries, and only they, get the same address.
class PackedState {
 public:
  explicit PackedState(const State& state) {
    for (const auto& item : state) {
      const Dtype* dtype = savable_dtype(item.key(), item.value());
      const at::Tensor& plain = plain_form(item.value());
      const std::string_view bytes(static_cast<const char*>(plain.const_data_ptr()),
                                   plain.nbytes());
      tensors.push_back({item.key(), dtype, plain.sizes().vec(), bytes});
    }
  }

  std::vector<Packed> tensors;

 private:
  using View = std::tuple<uintptr_t, uintptr_t, c10::ScalarType, Sizes, Sizes, int, bool, bool>;

  const at::Tensor& plain_form(const at::Tensor& tensor) {
    const auto [space, address] = place_of(tensor);
    at::Tensor& plain =
        plain_[{space, address, tensor.scalar_type(), tensor.sizes().vec(), tensor.strides().vec(),
                tensor.get_device(), tensor.is_conj(), tensor.is_neg()}];
    // A view on the lazy device does not even know its offset, so there the values decide too.
    if (!plain.defined() || (space != 0 && !plain.equal(tensor.cpu()))) {
      plain = tensor.detach().cpu().resolve_conj().resolve_neg().contiguous();
      if (taken_.contains(plain.const_data_ptr())) plain = plain.clone();
      taken_.emplace(plain.const_data_ptr(), plain);
    }
    return plain;
  }

  std::map<View, at::Tensor> plain_;
  std::map<const void*, at::Tensor> taken_;
};

/// Runs `work`, and turns its failure into "cannot VERB 'SUBJECT': the reason".
auto explained(const std::string& verb, const std::string& subject, const auto& work) {
  const std::string head = "cannot " + verb + " '" + subject + "': ";
  try {
    return work();
  } catch (const Unusable& error) {
    throw std::runtime_error(head + error.what());
  } catch (const c10::Error& error) {
    const std::string detail = printable(error.msg());
    throw std::runtime_error(head + (verb == "load" ? damaged("file", detail).what() : detail));
  }
}

}  // namespace torchbook::checkpoint
