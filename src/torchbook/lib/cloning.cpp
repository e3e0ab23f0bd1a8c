#include <torchbook/cloning.h>

#include <ATen/TensorOperators.h>
#include <ATen/core/grad_mode.h>
#include <c10/core/InferenceMode.h>
#include <torch/nn/module.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <stdexcept>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "mismatch.h"
#include "place.h"

namespace torchbook {
namespace {
namespace cloning {

using at::Tensor;
using namespace mismatch;

struct Entry {
  std::string key;
  Tensor tensor;
};

/// A tensor to write to, and the tensor that it takes its values from.
struct Pair {
  std::string key;
  Tensor to, from;
  bool tied = false;  // `to` shares elements with another tensor of the target, or with itself
};

/// `named_parameters` copies its dictionary, which for a small network costs as much as the update.
struct OwnParameters : torch::nn::Module {
  static const State& of(const Module& module) { return module.*&OwnParameters::parameters_; }
};

void gather(const torch::nn::Module& module, const std::string& prefix, std::vector<Entry>& out) {
  for (const auto& item : OwnParameters::of(module)) {
    if (item->defined()) out.push_back({prefix + item.key(), item.value()});
  }
  for (const auto& item : module.named_buffers(/*recurse=*/false)) {
    out.push_back({prefix + item.key(), item.value()});
  }
  for (const auto& child : module.named_children()) {
    if (child.value()) gather(*child.value(), prefix + child.key() + ".", out);
  }
}

std::vector<Entry> entries(const torch::nn::Module& module) {
  std::vector<Entry> out;
  out.reserve(16);
  gather(module, "", out);
  return out;
}

// Keys

/// Pairs the entries by key. Both lists are usually in one order, and then no index is built.
std::vector<Pair> pair_up(std::vector<Entry> ours, const std::vector<Entry>& theirs,
                          IncompatibleKeys& keys) {
  std::vector<Pair> pairs;
  pairs.reserve(ours.size());
  std::unordered_map<std::string_view, size_t> index;
  std::vector<bool> used(theirs.size());
  for (size_t i = 0; i < ours.size(); ++i) {
    size_t at = i;
    if (i >= theirs.size() || theirs[i].key != ours[i].key) {
      for (size_t j = index.size(); j < theirs.size(); ++j) index.emplace(theirs[j].key, j);
      const auto found = index.find(ours[i].key);
      if (found == index.end()) {
        keys.missing_keys.push_back(ours[i].key);
        continue;
      }
      at = found->second;
    }
    used[at] = true;
    auto& [key, tensor] = ours[i];
    pairs.push_back({std::move(key), std::move(tensor), theirs[at].tensor});
  }
  for (size_t j = 0; j < theirs.size(); ++j) {
    if (!used[j]) keys.unexpected_keys.push_back(theirs[j].key);
  }
  return pairs;
}

/// As in Python, a state from before BatchNorm counted its batches is complete without the count.
bool is_optional(const std::string& key, const std::unordered_set<std::string>& own_keys) {
  const size_t name = key.rfind('.') + 1;
  return key.substr(name) == "num_batches_tracked" &&
         own_keys.contains(key.substr(0, name) + "running_mean");
}

// Memory

bool is_strided(const Tensor& tensor) { return tensor.layout() == at::kStrided; }

/// The lowest address that a tensor covers and one past the highest; empty if it has no elements.
struct Span {
  uintptr_t space = 0, start = 0, stop = 0;
  auto operator<=>(const Span&) const = default;
};

Span span_of(const Tensor& tensor) {
  if (tensor.is_sparse()) return span_of(tensor._values());
  if (!is_strided(tensor) || tensor.is_meta() || tensor.numel() == 0) return {};
  int64_t last = 0;
  for (int64_t d = 0; d < tensor.dim(); ++d) last += (tensor.size(d) - 1) * tensor.stride(d);
  const auto [space, start] = place_of(tensor);
  return {space, start, start + static_cast<uintptr_t>((last + 1) * tensor.element_size())};
}

/// The indices of the tensors whose spans meet, in groups of two or more.
std::vector<std::vector<size_t>> neighbours(const std::vector<Tensor>& tensors) {
  std::vector<std::pair<Span, size_t>> spans;
  spans.reserve(tensors.size());
  for (size_t i = 0; i < tensors.size(); ++i) {
    if (const Span span = span_of(tensors[i]); span.stop) spans.emplace_back(span, i);
  }
  std::sort(spans.begin(), spans.end());
  std::vector<std::vector<size_t>> groups;
  for (size_t first = 0, end = 0; first < spans.size(); first = end) {
    uintptr_t reach = spans[first].first.stop;
    for (end = first + 1; end < spans.size() && spans[end].first.start < reach; ++end) {
      if (spans[end].first.space != spans[first].first.space) break;
      reach = std::max(reach, spans[end].first.stop);
    }
    if (end - first == 1) continue;
    auto& group = groups.emplace_back();
    for (size_t i = first; i < end; ++i) group.push_back(spans[i].second);
    std::sort(group.begin(), group.end());
  }
  return groups;
}

bool same_elements(const Tensor& a, const Tensor& b) {
  if (a.is_same(b)) return true;
  return is_strided(a) && is_strided(b) && span_of(a) == span_of(b) &&
         a.dtype() == b.dtype() && a.is_conj() == b.is_conj() && a.sizes() == b.sizes() &&
         a.strides() == b.strides();
}

bool is_expanded(const Tensor& tensor) {
  if (!is_strided(tensor) || tensor.numel() == 0) return false;
  for (int64_t d = 0; d < tensor.dim(); ++d) {
    if (tensor.size(d) > 1 && tensor.stride(d) == 0) return true;
  }
  return false;
}

/// `copy_`, which by itself refuses a tensor made by `expand`.
void assign(Tensor to, Tensor from) {
  for (int64_t d = 0; is_expanded(to); ++d) {
    if (to.stride(d) != 0) continue;
    to = to.narrow(d, 0, 1);
    from = from.narrow(d, 0, 1);
  }
  to.copy_(from);
}

/// Only inference mode may write to a tensor that was made in it.
std::optional<c10::InferenceMode> mode_for_writing(const std::vector<Pair>& pairs) {
  const auto inferred = [](const Pair& pair) { return pair.to.is_inference(); };
  if (std::none_of(pairs.begin(), pairs.end(), inferred)) return std::nullopt;
  return std::optional<c10::InferenceMode>(std::in_place);
}

/// Zeroed stand-ins that overlap exactly as the tensors do, on which a write can be tried out.
std::vector<Tensor> stand_ins(std::vector<Tensor> tensors) {
  Span all{0, std::numeric_limits<uintptr_t>::max(), 0};
  for (auto& tensor : tensors) {
    if (tensor.is_sparse()) tensor = tensor._values();
    const Span span = span_of(tensor);
    all = {0, std::min(all.start, span.start - span.start % 64), std::max(all.stop, span.stop)};
  }
  const auto bytes = static_cast<int64_t>(all.stop - all.start);
  const Tensor block = tensors[0].new_zeros({bytes}, at::kByte);
  for (auto& tensor : tensors) {
    const auto offset = static_cast<int64_t>(span_of(tensor).start - all.start);
    tensor = tensor.new_empty({0}).set_(block.storage(), offset / tensor.element_size(),
                                        tensor.sizes(), tensor.strides());
  }
  return tensors;
}

// Values

bool same_values(const Tensor& a, const Tensor& b) {
  if (!is_strided(a)) {
    const Tensor x = a.to_sparse().coalesce(), y = b.to(a.device()).to_sparse().coalesce();
    return x.indices().equal(y.indices()) && same_values(x.values(), y.values());
  }
  const Tensor other = b.to(a.options());
  return a.equal(other) || (a.eq(other) | (a.ne(a) & other.ne(other))).all().item<bool>();
}

/// Why `copy_` would fail or broadcast; empty if it would not.
std::string copy_problem(const Pair& pair, const char* ours, const char* theirs) {
  const Tensor &to = pair.to, &from = pair.from;
  const auto differs = [&](const char* what, const auto& a, const auto& b) {
    return c10::str("wrong ", what, " for `", pair.key, "`: ", a, " in the ", ours, ", ", b,
                    " in the ", theirs);
  };
  if (!from.defined()) return c10::str("`", pair.key, "` is an undefined tensor in the ", theirs);
  if (to.is_nested() || from.is_nested()) {
    return c10::str("`", pair.key, "` is a nested tensor, which has no one shape to check");
  }
  if (to.sizes() != from.sizes()) {
    return differs("shape", to.sizes(), from.sizes()) + rearranged(to.sizes(), from.sizes());
  }
  if (to.layout() != from.layout()) return differs("layout", to.layout(), from.layout());
  if (to.is_meta() != from.is_meta()) return differs("device", to.device(), from.device());
  if ((to.is_quantized() || from.is_quantized()) && to.dtype() != from.dtype()) {
    return differs("dtype", to.dtype(), from.dtype());
  }
  if (!is_strided(to) && !to.is_sparse() && to._nnz() != from._nnz()) {
    return differs("number of stored values", to._nnz(), from._nnz());
  }
  return "";
}

/// The largest relative change that rounding can lose; 0 for a dtype that is copied.
double resolution(const Tensor& tensor) {
  if (!tensor.is_floating_point() && !tensor.is_complex()) return 0;
  switch (c10::toRealValueType(tensor.scalar_type())) {
    case at::kDouble: return 0x1p-53;
    case at::kFloat: return 0x1p-24;
    case at::kHalf: return 0x1p-11;
    case at::kBFloat16: return 0x1p-8;
    default: return 0x1p-3;
  }
}

constexpr double kStalled = 0.02;  // a value that stops this far short, for its size, has stalled
constexpr int64_t kSample = 1024;  // about how many values of a tensor are tried for that

/// Whether most of the way left to go belongs to values that this step cannot move.
bool stalls(Tensor to, Tensor from, double tau) {
  if (tau * kStalled >= resolution(to) || !is_strided(to)) return false;
  while (to.numel() > kSample) {
    const auto axis = std::max_element(to.sizes().begin(), to.sizes().end()) - to.sizes().begin();
    const auto step = std::max<int64_t>(2, to.numel() / kSample);
    to = to.slice(axis, 0, std::nullopt, step);
    from = from.slice(axis, 0, std::nullopt, step);
  }
  const auto wide = to.is_complex() ? at::kComplexDouble : at::kDouble;
  const Tensor start = to.cpu().to(wide), goal = from.cpu().to(wide);
  const Tensor gap = (goal - start).abs().nan_to_num(0, 0);
  const Tensor unmoved = start.lerp(goal, tau).to(to.scalar_type()).to(wide) == start;
  const Tensor lost = gap.masked_select(unmoved & (gap > start.abs() * kStalled));
  return lost.sum().item<double>() > gap.sum().item<double>() / 2;
}

bool has_finite_sum(const Tensor& tensor) {
  return std::isfinite(std::abs(tensor.sum().item<c10::complex<double>>()));
}

/// Whether lerp gives the right result. It starts from the nearer end, and makes NaN of an
/// infinity there.
bool can_lerp(const Pair& pair, double tau) {
  return !pair.tied && is_strided(pair.to) && pair.to.element_size() > 1 &&
         has_finite_sum(pair.to) && (tau < 0.25 || has_finite_sum(pair.from));
}

/// The result, out of place, and rounded to a narrow dtype only once. It keeps an infinity.
Tensor blend(const Tensor& to, const Tensor& from, double tau) {
  const auto wide = to.element_size() >= 4 ? to.scalar_type() : at::kFloat;
  const Tensor sum = to.to(wide).mul(1 - tau).add_(from.to(to.device(), wide), tau);
  return (sum.is_sparse() ? sum.coalesce() : sum).to(to.scalar_type());
}

// Ties

/// Drops the pairs that need no write, marks the tied ones, and reports writes that would reach
/// the source or contradict each other.
Problems untangle(std::vector<Pair>& pairs) {
  const size_t count = pairs.size();
  std::vector<bool> skip(count);
  std::vector<Tensor> tensors(2 * count);  // the targets, then the sources
  for (size_t i = 0; i < count; ++i) {
    skip[i] = pairs[i].to.is_meta() || same_elements(pairs[i].to, pairs[i].from);
    tensors[i] = pairs[i].to;
    tensors[count + i] = pairs[i].from;
  }
  auto groups = neighbours(tensors);
  for (size_t i = 0; i < count; ++i) {
    if (is_expanded(pairs[i].to)) groups.push_back({i});
  }
  Problems problems;
  for (const auto& group : groups) {
    std::vector<size_t> members;  // the targets still to be written, then the sources
    size_t written = 0;
    for (const size_t i : group) {
      if (i < count && written && same_elements(pairs[i].to, pairs[members[0]].to) &&
          same_elements(pairs[i].from, pairs[members[0]].from)) {
        skip[i] = true;  // one tensor under a second name, in both modules
      }
      if (i < count && skip[i]) continue;
      members.push_back(i);
      written += i < count;
    }
    if (!written || (members.size() == 1 && !is_expanded(tensors[members[0]]))) continue;

    std::vector<Tensor> involved;
    for (const size_t i : members) involved.push_back(tensors[i]);
    const auto trial = stand_ins(involved);
    for (size_t m = 0; m < written; ++m) {
      assign(trial[m], trial[m].new_ones({}).expand_as(trial[m]));
    }
    for (size_t m = written; m < members.size(); ++m) {
      if (trial[m].ne(0).any().item<bool>()) {
        problems.push_back(c10::str("the target shares memory with the source's `",
                                    pairs[members[m] - count].key,
                                    "`, which would change too. Give the target its own tensors."));
      }
    }
    const auto source = [&](size_t m) { return pairs[members[m]].from; };
    for (size_t m = 0; m < written; ++m) {
      pairs[members[m]].tied = true;
      if (is_strided(source(m))) assign(trial[m], source(m));
    }
    for (size_t m = 0; m < written; ++m) {
      if (is_strided(source(m)) && !same_values(trial[m], source(m))) {
        problems.push_back(c10::str("`", pairs[members[m]].key, "` is tied in the target to ",
                                    "elements that differ in the source. Tie both alike."));
      }
    }
  }
  size_t kept = 0;
  for (size_t i = 0; i < count; ++i) {
    if (!skip[i]) std::swap(pairs[kept++], pairs[i]);
  }
  pairs.resize(kept);
  return problems;
}

}  // namespace cloning
}  // namespace

State state_dict(const torch::nn::Module& module) {
  State state("Key");
  for (auto& entry : cloning::entries(module)) {
    state.insert(std::move(entry.key), entry.tensor.detach());
  }
  return state;
}

IncompatibleKeys load_state_dict(torch::nn::Module& module, const State& state, bool strict) {
  using namespace cloning;
  const at::NoGradGuard no_grad;
  std::vector<Entry> given;
  for (const auto& item : state) given.push_back({item.key(), item.value()});
  IncompatibleKeys keys;
  auto pairs = pair_up(entries(module), given, keys);
  if (!keys.missing_keys.empty()) {
    std::unordered_set<std::string> own_keys;
    for (auto& entry : entries(module)) own_keys.insert(std::move(entry.key));
    std::erase_if(keys.missing_keys, [&](const auto& key) { return is_optional(key, own_keys); });
  }

  Problems problems = strict ? key_problems(keys, "module", "state") : Problems{};
  std::vector<at::Tensor> tensors;
  for (auto& pair : pairs) {
    // Python takes shape [1] for a scalar, because PyTorch 0.3 saved scalars so.
    if (pair.to.dim() == 0 && pair.from.defined() && pair.from.dim() == 1 &&
        pair.from.numel() == 1) {
      pair.from = pair.from.select(0, 0);
    }
    if (auto problem = copy_problem(pair, "module", "state"); !problem.empty()) {
      problems.push_back(std::move(problem));
    } else if (changes_an_integer(pair.to, pair.from)) {
      problems.push_back(c10::str(
          "`", pair.key, "` is ", pair.to.dtype(), " in the module, which cannot hold the state's ",
          "integers. libtorch's to(dtype) casts integer buffers too. Cast only the floating-point ",
          "tensors, each with t.set_data(t.to(dtype))."));
    } else if (is_expanded(pair.to)) {
      const at::Tensor trial = stand_ins({pair.to})[0];
      assign(trial, pair.from);
      if (!same_values(trial, pair.from)) {
        problems.push_back(c10::str("`", pair.key, "` was made by expand(), so it cannot hold ",
                                    "these values. Register a clone() of it."));
      }
    }
    tensors.insert(tensors.end(), {pair.to, pair.from});
  }
  if (!strict) {
    for (auto& hint : prefix_hints(keys)) {
      if (problems.empty()) {
        TORCH_WARN("load_state_dict skipped keys: ", hint);
      } else {
        problems.insert(problems.begin(), std::move(hint));
      }
    }
  }
  refuse("load_state_dict: the state does not fit the module. Nothing was written.", problems);

  // A state that views the module itself, say with two keys swapped, is read before any write.
  for (const auto& group : neighbours(tensors)) {
    if (std::all_of(group.begin(), group.end(), [](size_t i) { return i % 2; })) continue;
    for (const size_t i : group) {
      if (i % 2) pairs[i / 2].from = pairs[i / 2].from.clone();
    }
  }
  const auto mode = mode_for_writing(pairs);
  for (const auto& pair : pairs) assign(pair.to, pair.from);
  return keys;
}

void soft_update(torch::nn::Module& target, const torch::nn::Module& source, double tau) {
  using namespace cloning;
  if (!(tau >= 0 && tau <= 1)) {
    throw std::invalid_argument(
        c10::str("soft_update: expected tau from 0 (keep) to 1 (copy), found ", tau, "."));
  }
  const at::NoGradGuard no_grad;
  IncompatibleKeys keys;
  auto pairs = pair_up(entries(target), entries(source), keys);
  Problems problems = key_problems(keys, "target", "source");
  for (const auto& pair : pairs) {
    const at::Tensor &to = pair.to, &from = pair.from;
    const bool wider = to.is_floating_point() && from.is_floating_point() &&
                       to.element_size() > from.element_size();
    if (auto problem = copy_problem(pair, "target", "source"); !problem.empty()) {
      problems.push_back(std::move(problem));
    } else if (to.dtype() != from.dtype() && !wider) {
      problems.push_back(c10::str("wrong dtype for `", pair.key, "`: ", to.dtype(),
                                  " in the target, ", from.dtype(), " in the source. Give the ",
                                  "target the same dtype, or a wider float."));
    } else if (!is_strided(to) && !to.is_sparse() && !same_values(to, from)) {
      problems.push_back(c10::str("`", pair.key, "` differs, and layout ", to.layout(),
                                  " cannot be changed in place. Use the sparse COO layout."));
    }
  }
  const bool all_shared = !pairs.empty() && std::ranges::all_of(pairs, [](const Pair& pair) {
    return same_elements(pair.to, pair.from);
  });
  if (problems.empty()) problems = untangle(pairs);
  refuse("soft_update: the modules do not match. Nothing was written.", problems);
  if (all_shared) {
    TORCH_WARN_ONCE("soft_update: the target's tensors are the source's own, so nothing moves. ",
                    "Make the target with clone(), or construct a second module.");
  }

  // Decide, warn and compute first, so that a failure leaves the target as it was.
  std::vector<std::pair<at::Tensor, at::Tensor>> lerps, copies;
  bool warned = false;
  for (const auto& pair : pairs) {
    const at::Tensor &to = pair.to, &from = pair.from;
    if (tau == 1 || resolution(to) == 0) {
      copies.emplace_back(to, from);
      continue;
    }
    const bool alike = to.dtype() == from.dtype() && to.device() == from.device();
    const bool constant = is_strided(to) ? alike && !from.requires_grad() && to.equal(from)
                                         : same_values(to, from);
    if (tau == 0 || constant) continue;  // a mask, say, stays exactly what it is
    if (!warned && stalls(to, from, tau)) {
      warned = true;
      TORCH_WARN_ONCE("soft_update: a step of tau=", tau, " is lost in rounding: `", pair.key,
                      "` is ", to.dtype(), ", and has stopped short of the source. Keep the ",
                      "target in a wider dtype, or raise tau.");
    }
    if (can_lerp(pair, tau)) {
      lerps.emplace_back(to, alike ? from : from.to(to.options()));
    } else {
      copies.emplace_back(to, blend(to, from, tau));
    }
  }
  const auto mode = mode_for_writing(pairs);
  for (const auto& [to, from] : lerps) to.lerp_(from, tau);
  for (const auto& [to, from] : copies) assign(to, from);
}

}  // namespace torchbook
