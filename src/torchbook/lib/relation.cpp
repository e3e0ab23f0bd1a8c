#include <ATen/ops/zeros.h>
#include <torchbook/relation.h>

#include <numeric>
#include <stdexcept>

namespace torchbook {
namespace {

// The bytes of one strided tensor. A storage with no data is an address space of its own.
struct Footprint {
  at::Tensor tensor;
  const void* space = nullptr;
  int64_t block = 0, block_end, low, high;

  explicit Footprint(const at::Tensor& part) : tensor(part) {
    const auto& storage = part.storage();
    if (part.is_meta() || storage.nbytes() == 0) {
      space = storage.unsafeGetStorageImpl();
    } else {
      block = reinterpret_cast<int64_t>(storage.data());
    }
    block_end = block + std::max<int64_t>(storage.nbytes(), 1);
    high = low = block + part.storage_offset() * part.element_size();
    if (part.numel() == 0) return;
    high += part.element_size();
    for (int64_t d = 0; d < part.dim(); ++d) {
      high += (part.size(d) - 1) * part.stride(d) * part.element_size();
    }
  }

  // The same elements in `marks`, which has one entry for each `unit` bytes from `origin`.
  at::Tensor in(const at::Tensor& marks, int64_t origin, int64_t unit) const {
    const int64_t width = tensor.element_size() / unit;
    std::vector<int64_t> sizes{width}, strides{1};
    for (int64_t d = 0; d < tensor.dim(); ++d) {
      if (tensor.stride(d) == 0) continue;
      sizes.push_back(tensor.size(d));
      strides.push_back(tensor.stride(d) * width);
    }
    return marks.as_strided(sizes, strides, (low - origin) / unit);
  }

  bool overlaps(const Footprint& other) const {
    if (std::max(low, other.low) >= std::min(high, other.high)) return false;
    if (tensor.is_non_overlapping_and_dense() && other.tensor.is_non_overlapping_and_dense()) {
      return true;
    }
    const int64_t origin = std::min(low, other.low);
    const int64_t unit =
        std::gcd(std::gcd(tensor.element_size(), other.tensor.element_size()), low - other.low);
    const auto marks = at::zeros({(std::max(high, other.high) - origin) / unit}, at::kBool);
    in(marks, origin, unit).fill_(true);
    return other.in(marks, origin, unit).any().item<bool>();
  }
};

std::vector<at::Tensor> parts_with_memory(const at::Tensor& t) {
  if (!t.defined()) throw std::invalid_argument("relation: one of the tensors is undefined");
  if (t.is_nested()) return t.unbind();
  switch (t.layout()) {
    case at::kStrided: return {t};
    case at::kSparse: return {t._values(), t._indices()};
    case at::kSparseCsr:
    case at::kSparseBsr: return {t.values(), t.crow_indices(), t.col_indices()};
    case at::kSparseCsc:
    case at::kSparseBsc: return {t.values(), t.ccol_indices(), t.row_indices()};
    default: throw std::invalid_argument(c10::str("relation: cannot see into layout ", t.layout()));
  }
}

}  // namespace

std::string relation(const at::Tensor& a, const at::Tensor& b) {
  const auto ours = parts_with_memory(a), theirs = parts_with_memory(b);
  if (a.is_same(b)) return "same";
  bool in_one_block = false;
  for (const auto& our : ours) {
    for (const auto& their : theirs) {
      const Footprint one(our), other(their);
      if (one.space != other.space || our.device() != their.device()) continue;
      if (one.overlaps(other)) return "overlap";
      in_one_block |= one.block < other.block_end && other.block < one.block_end;
    }
  }
  return in_one_block ? "same_storage" : "separate";
}

}  // namespace torchbook
