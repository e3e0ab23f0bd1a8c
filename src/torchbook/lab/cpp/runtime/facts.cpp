// What the variables of a running cell hold, for Python to draw. Each picture's facts go to a file,
// and a mark in the standard output says where the picture belongs.
#include <ATen/ops/from_blob.h>
#include <torch/csrc/autograd/function.h>
#include <torch/nn/modules.h>
#include <torch/optim.h>

#include <fstream>
#include <mutex>
#include <nlohmann/json.hpp>
#include <set>
#include <typeindex>

#include "torchbook_cell.h"
#include "host.h"

namespace torchbook::cell {
namespace {

using nlohmann::json;
constexpr int most_pictures = 50, most_nested_steps = 40;
constexpr size_t most_bytes = 384;  // sent of one storage: as many as a picture can show

struct Facts {
  json nodes = json::array(), storages = json::object();
  std::map<std::pair<const void*, std::type_index>, int> numbers;
  std::set<std::pair<int, std::type_index>> visited;
  std::map<int, at::Tensor> tensors;
};
thread_local Facts facts;
std::mutex sending;
int sent = 0, shown = 0, nested = 0;
bool skipped = false;

uintptr_t number(const void* address) { return reinterpret_cast<uintptr_t>(address); }

std::string add_storage(const c10::Storage& storage) {
  const std::string id = std::to_string(number(storage.unsafeGetStorageImpl()));
  if (facts.storages.contains(id)) return id;
  const auto* data = static_cast<const char*>(storage.data());
  const bool freed = is_freed(data), readable = data && !freed && storage.device().is_cpu();
  const std::string_view head(data, readable ? std::min(storage.nbytes(), most_bytes) : 0);
  facts.storages[id] = {{"address", readable ? number(data) : 0},
                        {"size", storage.nbytes()},
                        {"freed", freed},
                        {"head", std::vector<uint8_t>(head.begin(), head.end())}};
  return id;
}

size_t checksum(at::Tensor part) {
  const void* data = part.storage().data();
  if (!data || is_freed(data) || part.numel() == 0) return 0;
  part = part.detach();
  for (int64_t d = 0; d < part.dim(); ++d) {
    if (part.stride(d) == 0) part = part.narrow(d, 0, 1);
  }
  part = part.cpu().contiguous();
  return std::hash<std::string_view>()({static_cast<const char*>(part.const_data_ptr()), part.nbytes()});
}

// For each computed tensor, the others in the picture that its gradient would reach first.
void add_gradient_targets() {
  std::map<const torch::autograd::Node*, int> owners;
  std::map<int, const torch::autograd::Node*> computed;
  for (const auto& [node, tensor] : facts.tensors) {
    if (!tensor.requires_grad()) continue;
    if (const auto* made_by = torch::autograd::impl::grad_fn_unsafe(tensor)) {
      owners[computed[node] = made_by] = node;
    } else if (const auto leaf = torch::autograd::impl::try_get_grad_accumulator(tensor)) {
      owners[leaf.get()] = node;
    }
  }
  for (const auto& [node, made_by] : computed) {
    json& targets = facts.nodes[node]["targets"] = json::array();
    std::set<const torch::autograd::Node*> seen;
    for (std::vector pending{made_by}; !pending.empty() && seen.size() < 2000;) {
      const auto* next = pending.back();
      pending.pop_back();
      if (!next || !seen.insert(next).second) continue;
      if (next != made_by && owners.contains(next)) {
        targets.push_back(owners[next]);
      } else {
        for (const auto& edge : next->next_edges()) pending.push_back(edge.function.get());
      }
    }
  }
}

// The tensors that `object` keeps under libtorch's usual names, if it is a `Kind`.
template <class Kind, class Base>
void link_known(int node, const Base& object) {
  const auto* known = dynamic_cast<const Kind*>(&object);
  if (!known) return;
#define MEMBER(name) \
  if constexpr (requires { known->name.defined(); }) link(node, #name, add_tensor(known->name), true);
#define GETTER(name) \
  if constexpr (requires { known->name().defined(); }) link(node, #name, add_tensor(known->name()));
  MEMBER(weight) MEMBER(bias) MEMBER(running_mean) MEMBER(running_var)
  GETTER(momentum_buffer) GETTER(exp_avg) GETTER(exp_avg_sq) GETTER(max_exp_avg_sq)
  GETTER(square_avg) GETTER(grad_avg) GETTER(sum)
}

template <class... Kinds, class Base>
void link_any_known(int node, const Base& object) {
  (link_known<Kinds>(node, object), ...);
}

}  // namespace

int add_group(const void* address, const std::type_info& type) {
  const auto [at, is_new] = facts.numbers.try_emplace({address, type}, facts.nodes.size());
  if (is_new) facts.nodes.push_back({{"kind", "group"}, {"links", json::array()}});
  return at->second;
}

// An object is "sealed" until one of its members has been read.
bool is_first_visit(int node, const std::type_info& type) {
  if (facts.nodes[node]["kind"] == "group") facts.nodes[node]["kind"] = "sealed";
  return facts.visited.emplace(node, type).second;
}

void link(int parent, const std::string& key, int child, bool is_member) {
  if (facts.nodes[parent]["kind"] == "sealed") facts.nodes[parent]["kind"] = "object";
  if (child != nothing) facts.nodes[parent]["links"].push_back(json::array({key, child, is_member}));
}

int add_tensor(const at::Tensor& tensor) {
  if (!tensor.defined()) return nothing;
  const int node = add_group(tensor.unsafeGetTensorImpl(), typeid(at::Tensor));
  if (!facts.tensors.emplace(node, tensor).second) return node;
  // A weak reference keeps no data, but no later object can then have this one's address.
  using Weak = c10::weak_intrusive_ptr<at::TensorImpl, at::UndefinedTensorImpl>;
  static thread_local auto& known = *new std::set<Weak>;
  known.emplace(tensor.getIntrusivePtr());
  const bool is_plain = tensor.layout() == at::kStrided && !tensor.is_nested();
  const at::Tensor part = is_plain ? tensor : tensor.is_sparse() ? tensor._values() : tensor.values();
  facts.nodes[node] = {{"kind", is_plain ? "Tensor" : "Tensor values"},
                       {"identity", number(tensor.unsafeGetTensorImpl())},
                       {"storage", add_storage(part.storage())},
                       {"checksum", checksum(part)},
                       {"dtype", c10::getDtypeNames(toUnderlying(part.scalar_type())).first},
                       {"shape", part.sizes().vec()},
                       {"strides", part.strides().vec()},
                       {"offset", part.storage_offset()},
                       {"requires_grad", tensor.requires_grad()}};
  return node;
}

int add_buffer(const void* data, int64_t count, at::ScalarType dtype, const char* kind) {
  if (count == 0) return nothing;
  const int node = add_tensor(at::from_blob(const_cast<void*>(data), {count}, dtype));
  facts.nodes[node].update({{"kind", kind}, {"identity", 0}});
  return node;
}

int add_module(const torch::nn::Module& module) {
  using namespace torch::nn;
  const int node = add_group(&module, typeid(Module));
  if (facts.nodes[node]["kind"] == "module") return node;
  facts.nodes[node]["kind"] = "module";
  for (const auto& item : module.named_parameters(false)) link(node, item.key(), add_tensor(*item));
  for (const auto& item : module.named_buffers(false)) link(node, item.key(), add_tensor(*item));
  for (const auto& item : module.named_children()) link(node, item.key(), add_module(**item));
  link_any_known<LinearImpl, BilinearImpl, Conv1dImpl, Conv2dImpl, Conv3dImpl, ConvTranspose1dImpl,
                 ConvTranspose2dImpl, ConvTranspose3dImpl, EmbeddingImpl, EmbeddingBagImpl,
                 LayerNormImpl, GroupNormImpl, BatchNorm1dImpl, BatchNorm2dImpl, BatchNorm3dImpl,
                 InstanceNorm1dImpl, InstanceNorm2dImpl, InstanceNorm3dImpl, PReLUImpl>(node, module);
  return node;
}

int add_optimizer(const torch::optim::Optimizer& optimizer) {
  using namespace torch::optim;
  const int node = add_group(&optimizer, typeid(Optimizer));
  if (std::exchange(facts.nodes[node]["kind"], "optimizer") == "optimizer") return node;
  std::vector<at::Tensor> held;
  for (const auto& group : optimizer.param_groups()) {
    held.insert(held.end(), group.params().begin(), group.params().end());
  }
  for (size_t at = 0; at < held.size(); ++at) {
    link(node, c10::str("params[", at, "]"), add_tensor(held[at]));
  }
  for (size_t at = 0; at < held.size(); ++at) {
    const auto found = optimizer.state().find(held[at].unsafeGetTensorImpl());
    if (found == optimizer.state().end()) continue;
    const int state = add_group(found->second.get(), typeid(OptimizerParamState));
    link_any_known<SGDParamState, AdamParamState, AdamWParamState, RMSpropParamState,
                   AdagradParamState>(state, *found->second);
    link(node, c10::str("state[", at, "]"), state);
  }
  return node;
}

bool wants_picture(int first_line, bool is_nested) {
  const std::lock_guard lock(sending);
  if (first_line == 0) {
    if (shown == most_pictures) std::cerr << "[only the first " << shown << " pictures are drawn]\n";
    return shown++ < most_pictures;
  }
  const bool wanted = !is_nested || nested < most_nested_steps;
  if (wanted && is_nested) ++nested;
  if (!wanted) skipped = true;
  return wanted;
}

void send(const char* names, std::initializer_list<int> nodes, int first_line, int last_line) {
  add_gradient_targets();
  const std::lock_guard lock(sending);
  const json picture = {{"names", names},
                        {"roots", std::vector(nodes)},
                        {"nodes", std::move(facts.nodes)},
                        {"storages", std::move(facts.storages)},
                        {"lines", json::array({first_line, last_line})},
                        {"skipped", first_line != 0 && std::exchange(skipped, false)}};
  facts = {};
  std::ofstream file(exchange + "/facts" + std::to_string(sent++));
  file << picture.dump(-1, ' ', false, json::error_handler_t::replace);
  TORCH_CHECK(file.flush(), "a picture could not be written in ", exchange, ". Is its disk full?");
  std::cout.flush();
  std::fputs("\uFDD0", stdout);  // a noncharacter: Unicode keeps it out of all text
  std::fflush(stdout);
}

}  // namespace torchbook::cell
