// libtorch has no forward hooks, so this watches its operations. One belongs to a layer if it
// combines that layer's weights with other data. diagnostics/activations/ has the Python twin, and
// describes the recording.
#include <ATen/ATen.h>
#include <c10/util/ScopeExit.h>
#include <torch/library.h>
#include <torch/nn/modules/embedding.h>
#include <torchbook/activations.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <stdexcept>

#include "preserved.h"

namespace torchbook {
namespace recording {
namespace {

// A dispatch key that libtorch itself leaves unused. It comes before autograd's, so each operation
// arrives whole, and not split into smaller ones.
constexpr auto kWatching = c10::DispatchKey::TESTING_ONLY_GenericMode;
const std::set<std::string> kPermuting = {"permute", "transpose", "t", "numpy_T", "mT", "movedim", "swapaxes"};

using Layers = std::vector<std::string>;
using Weights = std::vector<std::pair<at::Tensor, Layers>>;

std::vector<at::Tensor> tensors_in(c10::ArrayRef<c10::IValue> values) {
  std::vector<at::Tensor> tensors;
  for (const auto& value : values) {
    if (value.isTensor() && value.toTensor().defined()) {
      if (!value.toTensor().unsafeGetTensorImpl()->is_wrapped_number()) {
        tensors.push_back(value.toTensor());
      }
    } else if (value.isList()) {
      for (const auto& tensor : tensors_in(value.toListRef())) tensors.push_back(tensor);
    }
  }
  return tensors;
}

const c10::StorageImpl* block(const at::Tensor& tensor) {
  return tensor.has_storage() ? tensor.storage().unsafeGetStorageImpl() : nullptr;
}

at::Tensor kept(const at::Tensor& tensor) {
  return tensor.detach().to_dense().cpu().clone(at::MemoryFormat::Contiguous);
}

/// The same in any order of the elements, and in float64, float32 and bfloat16.
int64_t checksum(const at::Tensor& tensor) {
  if (!tensor.defined() || !block(tensor) || !tensor.is_floating_point()) return 0;
  return tensor.detach().to(at::kBFloat16).view(at::kShort).sum().item<int64_t>();
}

std::string setting(const c10::IValue& value) {
  if (value.isBool()) return value.toBool() ? "true" : "false";
  if (value.isInt() || value.isDouble()) return c10::str(value.toScalar().toDouble());
  if (value.isIntList()) return c10::Join("x", value.toIntVector());
  return value.isString() ? value.toStringRef() : "";
}

std::string described(std::string name, const c10::FunctionSchema& schema,
                      c10::ArrayRef<c10::IValue> arguments, int64_t rank) {
  std::vector<std::string> settings;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const auto& [key, value] = std::tie(schema.arguments()[i].name(), arguments[i]);
    const bool from_the_start = key == "dim" && value.isInt() && value.toInt() >= 0;
    std::string text = setting(from_the_start ? c10::IValue(value.toInt() - rank) : value);
    if (!text.empty()) settings.push_back(key + "=" + text);
  }
  if (name.ends_with("_")) name.pop_back();
  return name + "(" + c10::Join(", ", settings) + ");";
}

class Recorder {
 public:
  explicit Recorder(const torch::nn::Module& model) { add_layers(model, ""); }

  void run(const c10::OperatorHandle& op, torch::jit::Stack& stack) {
    const auto& schema = op.schema();
    const auto arguments = torch::jit::last(stack, schema.arguments().size());
    const std::string name = schema.name().substr(schema.name().find("::") + 2);
    auto given = tensors_in(arguments);
    // weight.new_zeros(...) and x.type_as(weight) do not read the weight.
    if (name.starts_with("new_") || name.ends_with("_like")) given.clear();
    if (name.ends_with("_as")) given.resize(1);
    std::vector<at::Tensor> data;
    Weights weights;
    for (const auto& tensor : given) {
      auto layers = owners(tensor);
      if (!layers) data.push_back(tensor);
      else if (!layers->empty()) weights.emplace_back(tensor, *layers);
    }
    const std::string text = data.empty() ? "" : described(name, schema, arguments, data[0].dim());
    // Copied now, as the operation may work in place.
    const at::Tensor first = data.empty() || weights.empty() ? at::Tensor() : kept(data[0]);
    op.callBoxed(stack);
    const auto made = tensors_in(torch::jit::last(stack, schema.returns().size()));
    if (given.empty() || made.empty()) return;

    if (data.empty()) {  // such as a transposed weight
      for (const auto& tensor : made) {
        if (!owners(tensor)) own(tensor, weights.empty() ? Layers() : weights[0].second);
      }
    } else if (first.defined()) {
      Call& call = call_for(name, weights, first);
      call.inside += std::exchange(pending_, "") + text;
      call.output = kept(made[0]);
    } else if (made[0].is_floating_point()) {  // and not a mask, a view or a dropout that is off
      if (kPermuting.contains(name)) pending_ += "permute();";
      else if (name.ends_with("_") || block(data[0]) != block(made[0])) pending_ += text;
    }
  }

  State finish(const at::Tensor& output) {
    State state;
    std::string text;
    for (const auto& call : calls_) {
      state.insert(call.name + ":input", call.input);
      state.insert(call.name + ":output", call.output);
      auto checksum = checksums_.contains(call.layer) ? std::to_string(checksums_[call.layer]) : "";
      text += call.name + "\t" + call.before + "\t" + call.inside + "\t" + checksum + "\n";
    }
    text += "output\t" + pending_ + "\t";
    state.insert("output", kept(output));
    state.insert("operations", at::from_blob(text.data(), {std::ssize(text)}, at::kByte).clone());
    return state;
  }

 private:
  struct Call {
    std::string layer, name, before, inside;
    at::Tensor input, output;
    std::set<const void*> weights;
  };

  void add_layers(const torch::nn::Module& module, const std::string& prefix) {
    if (module.as<torch::nn::EmbeddingImpl>()) embeddings_.insert(prefix);
    for (const auto& item : module.named_parameters(/*recurse=*/false)) {
      own(item.value(), {prefix.empty() ? item.key() : prefix});
      checksums_[prefix.empty() ? item.key() : prefix] += checksum(item.value());
    }
    const bool is_container = prefix.empty() || !module.children().empty();
    for (const auto& buffer : module.buffers(/*recurse=*/false)) {
      own(buffer, is_container ? Layers() : Layers{prefix});  // a container's is usually a mask
    }
    for (const auto& child : module.named_children()) {
      add_layers(*child.value(), prefix.empty() ? child.key() : prefix + "." + child.key());
    }
  }

  void own(const at::Tensor& tensor, const Layers& layers) {
    if (!tensor.defined() || !block(tensor)) return;
    auto& [alive, known] = state_[{block(tensor), tensor.data_ptr()}];
    alive = tensor;
    known.insert(known.end(), layers.begin(), layers.end());
  }

  /// The layers that own `tensor`, or nothing if it is data and no part of the state.
  std::optional<Layers> owners(const at::Tensor& tensor) const {
    auto at = block(tensor) ? state_.upper_bound({block(tensor), tensor.data_ptr()}) : state_.begin();
    if (at == state_.begin() || (--at)->first.first != block(tensor)) return std::nullopt;
    return at->second.second;
  }

  /// The call that this operation goes on with, as `+ bias` does, or else a new one.
  Call& call_for(const std::string& op, const Weights& weights, const at::Tensor& input) {
    Layers layers = weights[0].second;
    std::set<const void*> used;
    for (const auto& weight : weights) {
      used.insert(weight.first.data_ptr());
      std::erase_if(layers, [&](auto& layer) { return !std::ranges::count(weight.second, layer); });
    }
    if (layers.empty()) layers = weights[0].second;
    if (!calls_.empty() && std::ranges::count(layers, calls_.back().layer) &&
        std::ranges::none_of(used, [&](auto* each) { return calls_.back().weights.contains(each); })) {
      calls_.back().weights.merge(used);
      return calls_.back();
    }
    // A tied weight has several owners. A look-up is the embedding's; the others take turns.
    const std::string layer = std::ranges::min(layers, {}, [&](const std::string& each) {
      return std::pair(embeddings_.contains(each) != (op == "embedding"), counts_[each]);
    });
    const auto count = ++counts_[layer];
    const std::string name = count == 1 ? layer : layer + "#" + std::to_string(count);
    calls_.push_back({layer, name, std::exchange(pending_, ""), "", input, {}, used});
    return calls_.back();
  }

  // The model's tensors, and those computed from them alone, by block and address.
  std::map<std::pair<const void*, const void*>, Weights::value_type> state_;
  std::set<std::string> embeddings_;
  std::map<std::string, int64_t> counts_, checksums_;
  std::vector<Call> calls_;
  std::string pending_;  // the operations since the last layer
};

thread_local Recorder* current = nullptr;

void watch(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  c10::impl::ExcludeDispatchKeyGuard not_its_inner_operations(kWatching);
  if (current) current->run(op, *stack);
  else op.callBoxed(stack);  // a thread that inherited the key
}

}  // namespace
}  // namespace recording

State activations(torch::nn::Module& module, std::function<at::Tensor()> forward) {
  using namespace recording;
  if (!forward) throw std::invalid_argument("activations: expected a function that runs forward.");
  [[maybe_unused]] static const auto* registration = [] {  // never undone: libtorch may end first
    auto* library = new torch::Library(torch::Library::IMPL, "_", kWatching, __FILE__, __LINE__);
    library->fallback(torch::CppFunction::makeFromBoxedFunction<&watch>());
    return library;
  }();
  at::NoGradGuard no_grad;
  detail::Preserved preserved(module);
  Recorder recorder(module);
  at::Tensor output;
  {
    auto restore = c10::make_scope_exit([outer = std::exchange(current, &recorder)] { current = outer; });
    c10::impl::IncludeDispatchKeyGuard watching(kWatching);
    output = forward();
  }
  if (!output.defined()) throw std::invalid_argument("activations: forward returned no tensor.");
  return recorder.finish(output);
}

}  // namespace torchbook
