// C++ cannot list a module's members, so the audit reads the autograd graph: its leaves are the
// tensors that forward really used, and a node older than the call is a value that was stored.
#include <ATen/ATen.h>
#include <ATen/SequenceNumber.h>
#include <torch/csrc/autograd/autograd.h>
#include <torch/csrc/autograd/functions/accumulate_grad.h>
#include <torch/csrc/autograd/utils/lambda_post_hook.h>
#include <torch/nn/module.h>
#include <torch/optim/optimizer.h>
#include <torchbook/audit.h>

#include <algorithm>
#include <map>
#include <ostream>
#include <set>
#include <stdexcept>

#include "preserved.h"

namespace torchbook {
namespace auditing {
namespace {

using torch::autograd::Node;
using torch::autograd::variable_list;
using Identity = const c10::TensorImpl*;
using Named = std::vector<std::pair<std::string, at::Tensor>>;
using Findings = std::vector<Finding>;

// Operations by the start of their node's name. A stored view follows its parameter.
const std::vector<std::string> kViews = {"TBackward", "Transpose", "Permute", "View", "Slice",
    "Select", "AsStrided", "Expand", "Squeeze", "Unsqueeze", "Alias", "Split", "Unbind",
    "Diagonal", "ReshapeAlias", "Unfold"};
constexpr int kChances = 8;  // passes in a row in which no zero gradient wakes

Identity identity(const at::Tensor& tensor) { return tensor.unsafeGetTensorImpl(); }

at::Tensor stored(const at::Tensor& t) { return t.is_sparse() ? t._values() : t.detach(); }

bool any_nonzero(const variable_list& tensors) {
  return std::ranges::any_of(tensors, [](const at::Tensor& tensor) {
    return tensor.defined() && stored(tensor).ne(0).any().item<bool>();
  });
}

bool is_finite(const at::Tensor& tensor) { return stored(tensor).isfinite().all().item<bool>(); }

/// These nodes and all below them, each once.
std::vector<Node*> below(std::vector<Node*> nodes) {
  std::erase(nodes, nullptr);
  std::set<Node*> seen(nodes.begin(), nodes.end());
  seen.insert(nullptr);
  for (size_t i = 0; i < nodes.size(); ++i) {
    for (const auto& edge : nodes[i]->next_edges()) {
      if (seen.insert(edge.function.get()).second) nodes.push_back(edge.function.get());
    }
  }
  return nodes;
}

variable_list leaves_below(const std::vector<Node*>& top) {
  variable_list leaves;
  for (Node* node : below(top)) {
    auto* end = dynamic_cast<torch::autograd::AccumulateGrad*>(node);
    if (end) leaves.push_back(end->variable);
  }
  return leaves;
}

/// NaN anywhere. An infinity counts only where it is trained, since masks hold them by design.
void check_values(const torch::nn::Module& module, Findings& findings) {
  for (const auto& tensors : {module.named_parameters(), module.named_buffers()}) {
    for (const auto& item : tensors) {
      const at::Tensor& tensor = item.value();
      if (!tensor.defined()) continue;
      if (tensor.requires_grad() ? is_finite(tensor) : !stored(tensor).isnan().any().item<bool>()) {
        continue;
      }
      findings.push_back({"non_finite", item.key(), "it holds NaN or an infinity.",
                          "start inside the range, or go back to a checkpoint and lower the rate."});
    }
  }
}

void check_optimizer(const Named& trainable, const std::multiset<Identity>& held, Findings& findings) {
  for (const auto& [name, parameter] : trainable) {
    if (!held.contains(identity(parameter))) {
      findings.push_back({"stale_optimizer", name,
                          "the optimizer does not hold it, so step() will not move it.",
                          "make the optimizer from this module, once the module is complete."});
    } else if (held.count(identity(parameter)) > 1) {
      findings.push_back({"duplicate_parameter", name,
                          "the optimizer lists it more than once, and moves it each time.",
                          "parameters() lists a tied tensor under each name. Pass it only once."});
    }
  }
}

/// One zero proves little: a layer behind one of zeros wakes when that has moved, and dropout may
/// have hidden a branch. So move whatever has a gradient, as training would, and look again.
void check_gradients(const std::function<at::Tensor()>& forward, at::Tensor output, Named idle,
                     const std::vector<Node*>& fresh, Findings& findings) {
  auto flat = std::make_shared<std::vector<Node*>>();  // shared, as a member may keep the graph
  for (Node* node : fresh) {
    node->add_post_hook(std::make_unique<torch::autograd::utils::LambdaPostHook>(
        [flat, node](const variable_list& passed_on, const variable_list& received) {
          if (any_nonzero(received) && !any_nonzero(passed_on)) flat->push_back(node);
          return passed_on;
        }));
  }
  const at::Tensor first = output;  // which keeps the nodes in `flat` alive
  for (int quiet = 0; !idle.empty() && quiet < kChances; ++quiet) {
    if (!output.defined() && !(output = forward()).requires_grad()) break;
    variable_list parameters;
    for (const auto& item : idle) parameters.push_back(item.second);
    // Random weights, because the plain sum of a softmax or a LayerNorm has no gradient.
    auto gradients = torch::autograd::grad({output}, parameters, {at::randn_like(output)},
                                           /*retain_graph=*/true, false, /*allow_unused=*/true);
    for (size_t i = 0; auto& [name, parameter] : std::exchange(idle, {})) {
      if (!any_nonzero({gradients[i++]})) {
        idle.emplace_back(name, parameter);
      } else if (output.is_same(first) && !is_finite(gradients[i - 1])) {
        findings.push_back({"non_finite", name, "the output is finite, but this gradient is not.",
                            "keep sqrt, log, pow and division away from zero."});
      } else if (at::Tensor values = parameter.variable_data(); !values.is_sparse()) {
        values.copy_(at::where(values == 0, 0.01 * at::rand_like(values), values));
        quiet = 0;
      }
    }
    output.reset();
  }
  std::map<Identity, std::string> blockers;
  for (Node* node : idle.empty() ? std::vector<Node*>() : *flat) {
    std::string stop = ", and stops at " + node->name().substr(0, node->name().find("Backward"));
    for (const auto& leaf : leaves_below({node})) blockers.emplace(identity(leaf), stop);
  }
  for (const auto& [name, parameter] : idle) {
    findings.push_back({"no_gradient", name, "its gradient is zero" + blockers[identity(parameter)] + ".",
                        "audit with a real batch. Look for a clamp, ReLU or tanh where it is flat, a "
                        "softmax of one element, a random draw, or two factors that start at zero."});
  }
}

/// Returns the leaves that forward used, weakly: those that outlive the graph belong to someone.
auto check_graph(const std::function<at::Tensor()>& forward, const Named& trainable,
                 Findings& findings) {
  const uint64_t first = at::sequence_number::peek();
  const at::Tensor output = forward();
  if (!output.defined()) throw std::invalid_argument("audit: forward returned an undefined tensor.");
  // A view, so that an output that is itself a parameter has a node too.
  const at::Tensor top = output.is_leaf() && output.requires_grad() ? output.alias() : output;

  std::vector<Node*> fresh, old;
  std::set<Identity> reached, cached;
  for (Node* node : below({top.grad_fn().get()})) {
    if (node->sequence_nr() >= first || node->thread_id() != at::RecordFunction::currentThreadId()) {
      if (node->num_outputs()) fresh.push_back(node);
    } else if (std::ranges::none_of(kViews, [&](auto& view) { return node->name().starts_with(view); })) {
      old.push_back(node);
    }
  }
  for (const auto& leaf : leaves_below(old)) cached.insert(identity(leaf));
  std::vector<c10::weak_intrusive_ptr<c10::TensorImpl, c10::UndefinedTensorImpl>> leaves;
  for (const auto& leaf : leaves_below({top.grad_fn().get()})) {
    reached.insert(identity(leaf));
    leaves.emplace_back(leaf.getIntrusivePtr());
  }

  Named used;
  for (const auto& [name, parameter] : trainable) {
    if (cached.contains(identity(parameter))) {
      findings.push_back({"cached_value", name,
                          "forward uses a value computed from it earlier, such as a member made by "
                          "`register_parameter(...) / n`. No step or load will change that value.",
                          "register the finished tensor, or compute the value inside forward."});
    } else if (!reached.contains(identity(parameter))) {
      findings.push_back({"no_gradient", name,
                          "no gradient comes back to it. Either forward detaches it, or does not "
                          "use it, as when its member was assigned another tensor.",
                          "write into the member with copy_. To tie weights, use one layer twice, "
                          "or read its weight in forward. If it should not learn, freeze it."});
    } else {
      used.emplace_back(name, parameter);
    }
  }
  const at::Tensor values = stored(output);  // masked logits are -inf by design
  if (values.is_floating_point() && (values.isnan() | values.isposinf()).any().item<bool>()) {
    findings.push_back({"non_finite", "output", "it holds NaN or an infinity.",
                        "look for it in the input, and for log, sqrt, division or exp."});
  } else if (!used.empty()) {
    check_gradients(forward, top, used, fresh, findings);
  }
  return leaves;
}

}  // namespace
}  // namespace auditing

Report audit(torch::nn::Module& module, std::function<at::Tensor()> forward,
             torch::optim::Optimizer* optimizer) {
  using namespace auditing;
  if (!forward) throw std::invalid_argument("audit: expected a function that runs forward.");
  c10::InferenceMode autograd_on(false);
  Named trainable;
  std::set<Identity> registered;
  for (const auto& item : module.named_parameters()) {
    if (registered.insert(identity(item.value())).second && item.value().requires_grad()) {
      trainable.emplace_back(item.key(), item.value());
    }
  }
  Findings findings;
  check_values(module, findings);
  const bool has_sound_values = findings.empty();

  std::multiset<Identity> held;
  if (optimizer) {
    for (const auto& group : optimizer->param_groups()) {
      for (const auto& tensor : group.params()) held.insert(identity(tensor));
    }
    check_optimizer(trainable, held, findings);
  }
  if (has_sound_values) {  // or else every gradient would be NaN, and hide the cause
    detail::Preserved preserved(module);
    for (const auto& weak : check_graph(forward, trainable, findings)) {
      auto leaf = weak.lock();
      if (!leaf || registered.contains(leaf.get()) || held.contains(leaf.get())) continue;
      findings.push_back({"unregistered", c10::str("a tensor of shape ", leaf->sizes()),
                          "forward uses it and it requires grad, but parameters() leaves it out, "
                          "so it is not trained, saved or loaded with this module.",
                          "if it is this module's, pass its layer to register_module, or it to "
                          "register_parameter. If it is an input, or another network's, such as the "
                          "critic in an actor's loss, nothing is wrong: leave the loss as it is, and "
                          "call requires_grad_(false) on that tensor for the audit."});
    }
    for (const auto& item : module.named_buffers()) {
      if (!item.value().defined() || item.value().is_leaf() || item.value().is_view()) continue;
      findings.push_back({"graph_kept", item.key(), "it keeps the graph of what was written into it.",
                          "update it under a NoGradGuard, or from detached values."});
    }
  }
  return {findings.empty(), findings};
}

std::ostream& operator<<(std::ostream& stream, const Report& report) {
  const auto& findings = report.findings;
  if (findings.empty()) return stream << "ok: forward uses every trainable parameter\n";
  stream << findings.size() << (findings.size() == 1 ? " finding\n" : " findings\n");
  for (size_t i = 0; i < findings.size(); ++i) {
    const Finding& finding = findings[i];
    if (i == 0 || findings[i - 1].code != finding.code) stream << finding.code << "\n";
    stream << "  " << finding.subject << ": " << finding.message << "\n";
    if (i + 1 == findings.size() || findings[i + 1].fix != finding.fix) {
      stream << "  Fix: " << finding.fix << "\n";
    }
  }
  return stream;
}

}  // namespace torchbook
