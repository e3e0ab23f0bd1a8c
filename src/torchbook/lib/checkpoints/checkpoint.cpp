// torchbook::Checkpoint: between the entries of a training checkpoint and libtorch's objects.
#include <ATen/ops/empty_like.h>
#include <ATen/ops/full_like.h>
#include <ATen/ops/scalar_tensor.h>
#include <torch/nn/module.h>
#include <torchbook/cloning.h>

#include "document.h"
#include "optimizers.h"
#include "order.h"
#include "tensors.h"

namespace torchbook {
namespace checkpoint {

struct Contents {
  Document document;
  Order order{};
};

namespace {

/// A NumPy scalar is pickled as scalar(dtype("f8"), its bytes).
std::optional<c10::Scalar> numpy_scalar(const Pickled& value) {
  const auto first = [](const Pickled* call) {
    return call->arguments && !call->arguments->items.empty() ? call->arguments->items[0] : call;
  };
  if (value.kind != Pickled::call || !value.text.ends_with("core.multiarray.scalar") ||
      value.arguments->items.size() != 2) {
    return std::nullopt;
  }
  const Pickled *code = first(first(&value)), *data = value.arguments->items[1];
  std::string bytes;
  for (std::string_view text = first(data)->text; !text.empty(); text.remove_prefix(1)) {
    // Pickle's protocol 2 has no bytes. It has a call that encodes a text as Latin-1.
    if (data->kind == Pickled::call && (text[0] & 0x80) && text.size() > 1) {
      bytes += static_cast<char>((text[0] & 3) << 6 | (text[1] & 0x3F));
      text.remove_prefix(1);
    } else {
      bytes += text[0];
    }
  }
  for (const Dtype& dtype : kDtypes) {
    if (dtype.bytes != bytes.size() || dtype.name == "bfloat16" || dtype.name[0] == 'c') continue;
    if (code->text != dtype.name[0] + std::to_string(dtype.bytes)) continue;
    const at::Tensor number = at::empty({}, at::TensorOptions(dtype.type));
    bytes.copy(static_cast<char*>(number.data_ptr()), bytes.size());
    return number.item();
  }
  return std::nullopt;
}

/// A value in the document, and its key for messages.
struct Field {
  Document& document;
  const Pickled& value;
  std::string key;

  static Field at(Document& document, const std::string& key) {
    Tree tree = document.tree();
    return {document, *entries::descend(tree, *document.value, key).value, key};
  }

  std::optional<Field> find(const std::string& name) const {
    for (const Child& child : document.tree().children(&value)) {
      if (child.name == name && child.value->kind != Pickled::none) {
        return Field{document, *child.value, key + "." + name};
      }
    }
    return std::nullopt;
  }

  Field need(const std::string& name, const char* optimizer) const {
    if (auto found = find(name)) return *found;
    throw Unusable(repr(key) + " has no " + repr(name) + ", which " + optimizer +
                   " needs. Use the kind of optimizer that was saved.");
  }

  Unusable is_not(const std::string& expected) const {
    return Unusable("expected " + repr(key) + " to be " + expected + ", found " +
                    entries::kind_of(value) + ".");
  }

  /// A number may also be saved as a tensor of one element, as an optimizer's step is.
  c10::Scalar number(const std::string& expected) const {
    if (value.kind == Pickled::integer || value.kind == Pickled::boolean) return value.number;
    if (value.kind == Pickled::real) return value.real_value;
    if (value.kind == Pickled::large && value.text.size() == 9 && value.text[8] == 0) {
      return little_endian(value.text);
    }
    if (is_tensor(value) && as<at::Tensor>().numel() == 1) return as<at::Tensor>().item();
    if (const auto scalar = numpy_scalar(value)) return *scalar;
    throw is_not(expected);
  }

  /// The bits of a whole number in this range.
  uint64_t integer(int64_t least, uint64_t most) const {
    const std::string expected =
        most == 1 ? "True or False" : c10::str("an integer from ", least, " to ", most);
    const c10::Scalar found = number(expected);
    const double near = found.toDouble();
    const bool whole =
        !found.isFloatingPoint() || (near == std::trunc(near) && std::abs(near) < 0x1p63);
    if (whole && near < 0 && found.toLong() >= least) return found.toLong();
    if (whole && near >= 0 && found.toUInt64() <= most) return found.toUInt64();
    throw Unusable(c10::str("expected ", repr(key), " to be ", expected, ", found ", found, "."));
  }

  template <typename T>
  T as() const {
    if constexpr (is_one_of<T, at::Tensor>) {
      if (!is_tensor(value)) throw is_not("a tensor");
      return tensors_from({rebuild_tensor(key, value, document)})[key].clone();
    } else if constexpr (is_one_of<T, std::string>) {
      if (value.kind != Pickled::string) throw is_not("a string");
      return std::string(value.text);
    } else if constexpr (is_one_of<T, std::tuple<double, double>>) {
      if (value.items.size() != 2 || !find("0") || !find("1")) throw is_not("two numbers");
      return {find("0")->as<double>(), find("1")->as<double>()};
    } else if constexpr (std::is_integral_v<T>) {
      return static_cast<T>(integer(0, std::numeric_limits<T>::max()));
    } else {
      return number("a number").toDouble();
    }
  }
};

template <typename Options>
Options saved_options(const Field& group, Options options, const char* kind) {
  each_option(options, [&]<typename T>(const char* name, T& option) {
    option = group.need(name, kind).as<T>();
  });
  for (const char* name : {"maximize", "differentiable"}) {
    if (const auto option = group.find(name); option && option->as<bool>()) {
      throw Unusable(repr(option->key) + " is True, and libtorch has no such option.");
    }
  }
  const auto decoupled = group.find("decoupled_weight_decay");
  if (is_one_of<Options, optim::AdamOptions, optim::AdamWOptions> && decoupled &&
      options.weight_decay() != 0 &&
      decoupled->as<bool>() != is_one_of<Options, optim::AdamWOptions>) {
    throw Unusable(repr(decoupled->key) + " is not as in " + kind + ". Use " +
                   (decoupled->as<bool>() ? "AdamW." : "Adam."));
  }
  return options;
}

/// Null for a parameter that has not been stepped yet.
template <typename ParamState>
std::unique_ptr<ParamState> saved_moments(const Field* saved, const auto& options,
                                          const at::Tensor& parameter, const char* kind) {
  auto state = std::make_unique<ParamState>();
  const auto is_set = [](const Child& child) { return child.value->kind != Pickled::none; };
  if (!saved || std::ranges::none_of(saved->document.tree().children(&saved->value), is_set)) {
    if constexpr (is_one_of<ParamState, optim::AdagradParamState>) {  // it makes none when it steps
      state->sum(at::full_like(parameter, options.initial_accumulator_value()));
      return state;
    }
    return nullptr;
  }
  each_moment(options, *state, [&]<typename T>(const char* name, T& moment, bool needed) {
    if (!needed && !saved->find(name)) return;
    moment = saved->need(name, kind).as<T>();
    if constexpr (is_one_of<T, at::Tensor>) {
      if (moment.sizes() != parameter.sizes()) {
        throw Unusable(repr(saved->key + "." + name) + " has the shape " +
                       repr(moment.sizes().vec()) + ", and its parameter " +
                       repr(parameter.sizes().vec()) +
                       ". Give the optimizer its parameters in Python's order.");
      }
      moment = at::empty_like(parameter).copy_(moment);
    }
  });
  return state;
}

void require_as_many(const Field& saved, size_t here, const std::string& things) {
  if (saved.value.items.size() == here) return;
  throw Unusable(repr(saved.key) + " has " + std::to_string(saved.value.items.size()) + " " +
                 things + ", and the optimizer has " + std::to_string(here) +
                 ". Build it as it was built in Python.");
}

template <typename Options, typename ParamState>
void restore_optimizer(const Field& saved, optim::Optimizer& optimizer, const char* kind,
                       Order& order) {
  auto& groups = optimizer.param_groups();
  const Field saved_groups = saved.need("param_groups", kind),
              saved_state = saved.need("state", kind);
  require_as_many(saved_groups, groups.size(), "groups");
  std::unordered_map<std::string, Field> by_position;
  for (const auto& [name, value] : saved.document.tree().children(&saved_state.value)) {
    by_position.emplace(name, Field{saved.document, *value, saved_state.key + "." + name});
  }
  std::vector<Options> options;
  std::vector<Order::Slot> slots;
  std::remove_reference_t<decltype(optimizer.state())> state;
  for (size_t g = 0; g < groups.size(); ++g) {
    const Field group = saved_groups.need(std::to_string(g), kind),
                positions = group.need("params", kind);
    options.push_back(saved_options(group, static_cast<Options&>(groups[g].options()), kind));
    require_as_many(positions, groups[g].params().size(), "parameters");
    const Children names = saved.document.tree().children(find_item(&group.value, "param_names"));
    for (size_t p = 0; p < groups[g].params().size(); ++p) {
      const at::Tensor& parameter = groups[g].params()[p];
      // Only Python's optimizers have the option `foreach`.
      if (parameter.is_complex() && !is_one_of<Options, optim::SGDOptions> &&
          find_item(&group.value, "foreach")) {
        throw Unusable(c10::str("libtorch's ", kind, " does not treat a complex parameter as ",
                                "Python's does. Use a real one, with view_as_complex in forward."));
      }
      slots.push_back({parameter, g, std::string(p < names.size() ? names[p].value->text : "")});
      const Field position{saved.document, *positions.value.items[p], positions.key};
      const auto node = by_position.extract(std::to_string(position.as<int64_t>()));
      if (auto moments = saved_moments<ParamState>(node ? &node.mapped() : nullptr, options[g],
                                                   parameter, kind)) {
        state[parameter.unsafeGetTensorImpl()] = std::move(moments);
      }
    }
  }
  if (!by_position.empty()) {
    throw Unusable(repr(by_position.begin()->second.key) +
                   " belongs to no parameter of any group.");
  }
  if (!state.empty()) order.add_optimizer(saved.key, slots);
  for (size_t g = 0; g < groups.size(); ++g)
    static_cast<Options&>(groups[g].options()) = options[g];
  optimizer.state() = std::move(state);
}

Pickled* pickled(const State& state, Document& document, Values& values) {
  return state_dict_of(PackedState(state).tensors, values,
                       [&](std::string_view bytes) { return document.keep(bytes); });
}

/// Sets one item of a dict that is being made.
void put_item(Pickled& dict, std::string_view name, const Pickled* value, Values& values) {
  size_t at = 0;
  while (at < dict.items.size() && dict.items[at]->text != name) at += 2;
  if (at == dict.items.size()) dict.items.insert(dict.items.end(), {values.string(name), nullptr});
  dict.items[at + 1] = value;
}

/// `old` is the group that was in this place. What libtorch lacks, such as a scheduler's
/// `initial_lr`, stays.
template <typename Options>
const Pickled* pickled_group(Options options, const Items& positions, const Pickled* old,
                             Values& values) {
  const Pickled* old_positions = find_item(old, "params");
  const bool same = old_positions && old_positions->items.size() == positions.size();
  Pickled& group = *values.add({Pickled::dict});
  for (size_t i = 0; same && i < old->items.size(); i += 2) {
    if (std::ranges::count(kOptionNames, old->items[i]->text)) continue;
    group.items.insert(group.items.end(), {old->items[i], old->items[i + 1]});
  }
  each_option(options, [&]<typename T>(const char* name, const T& option) {
    if constexpr (std::is_arithmetic_v<T>) {
      put_item(group, name, values.of(option), values);
    } else {
      put_item(group, name,
               values.of(Pickled::tuple,
                         {values.of(std::get<0>(option)), values.of(std::get<1>(option))}),
               values);
    }
  });
  put_item(group, "maximize", values.of(false), values);
  put_item(group, "differentiable", values.of(false), values);
  if constexpr (is_one_of<Options, optim::AdamOptions, optim::AdamWOptions>) {
    put_item(group, "decoupled_weight_decay", values.of(is_one_of<Options, optim::AdamWOptions>),
             values);
  }
  put_item(group, "params", values.of(Pickled::list, positions), values);
  return &group;
}

template <typename Options, typename ParamState>
const Pickled* pickled_optimizer(const optim::Optimizer& optimizer, const Pickled* old,
                                 Document& document, Values& values) {
  const Pickled* old_groups = find_item(old, "param_groups");
  const bool same = old_groups && old_groups->items.size() == optimizer.param_groups().size();
  Items groups, states;
  int64_t count = 0;
  for (const auto& group : optimizer.param_groups()) {
    const auto& options = static_cast<const Options&>(group.options());
    Items positions;
    for (const at::Tensor& parameter : group.params()) {
      positions.push_back(values.of(count++));
      const auto found = optimizer.state().find(parameter.unsafeGetTensorImpl());
      if (found == optimizer.state().end() || !found->second) continue;
      State moments;
      each_moment(options, static_cast<ParamState&>(*found->second),
                  [&]<typename T>(const char* name, const T& moment, bool) {
                    if constexpr (std::is_integral_v<T>) {
                      moments.insert(name, at::scalar_tensor(moment, at::kFloat));
                    } else if (moment.defined()) {
                      moments.insert(name, moment);
                    }
                  });
      states.insert(states.end(), {positions.back(), pickled(moments, document, values)});
    }
    groups.push_back(pickled_group(options, positions,
                                   same ? old_groups->items[groups.size()] : nullptr, values));
  }
  return values.of(Pickled::dict,
                   {values.string("state"), values.of(Pickled::dict, states),
                    values.string("param_groups"), values.of(Pickled::list, groups)});
}

}  // namespace
}  // namespace checkpoint

Checkpoint::Checkpoint() : contents_(new checkpoint::Contents) {}
Checkpoint::Checkpoint(const std::filesystem::path& path)
    : contents_(checkpoint::explained(
          "load", path, [&] { return new checkpoint::Contents{checkpoint::Document(path)}; })) {}
Checkpoint::Checkpoint(Checkpoint&&) noexcept = default;
Checkpoint& Checkpoint::operator=(Checkpoint&&) noexcept = default;
Checkpoint::~Checkpoint() = default;

bool Checkpoint::contains(const std::string& key) const try {
  return checkpoint::Field::at(contents_->document, key).key != "";
} catch (const checkpoint::Unusable&) {
  return false;
}

uint64_t Checkpoint::integer(const std::string& key, int64_t least, uint64_t most) const {
  using namespace checkpoint;
  return explained("get", key,
                   [&] { return Field::at(contents_->document, key).integer(least, most); });
}

template <typename T>
T Checkpoint::read(const std::string& key) const {
  using namespace checkpoint;
  return explained("get", key, [&] { return Field::at(contents_->document, key).as<T>(); });
}
template double Checkpoint::read(const std::string&) const;
template std::string Checkpoint::read(const std::string&) const;
template at::Tensor Checkpoint::read(const std::string&) const;

void Checkpoint::restore(const std::string& key, torch::nn::Module& module) const {
  using namespace checkpoint;
  Tree tree = contents_->document.tree();
  Order order = contents_->order;
  load_state_dict(module, explained("restore", key, [&] {
                    State saved = tensors_from(chosen_tensors(tree, contents_->document, key));
                    order.add_module(key, module.named_parameters(), saved);
                    return saved;
                  }));
  contents_->order = std::move(order);
}

void Checkpoint::restore(const std::string& key, torch::optim::Optimizer& optimizer) const {
  using namespace checkpoint;
  explained("restore", key, [&] {
    with_optimizer_types(optimizer, [&]<typename Options, typename ParamState>(const char* kind) {
      restore_optimizer<Options, ParamState>(Field::at(contents_->document, key), optimizer, kind,
                                             contents_->order);
    });
  });
}

void Checkpoint::put(const std::string& key, const Entry& entry) {
  using namespace checkpoint;
  Document& document = contents_->document;
  const auto make = [&]<typename T>(const T& value, Values& values, const Pickled* old) {
    const Pickled* made = nullptr;
    if constexpr (is_one_of<T, std::string>) {
      require_unicode(value);
      made = values.string(value);
    } else if constexpr (is_one_of<T, at::Tensor>) {
      made = pickled({{key, value}}, document, values)->items[1];
    } else if constexpr (is_one_of<T, State>) {
      // An OrderedDict stays one, and keeps its `_metadata`.
      Pickled* state =
          values.add(old && old->kind == Pickled::dict ? *old : Pickled{Pickled::dict});
      state->items = pickled(value, document, values)->items;
      made = state;
    } else if constexpr (std::is_pointer_v<T>) {
      with_optimizer_types(*value, [&]<typename Options, typename ParamState>(const char*) {
        made = pickled_optimizer<Options, ParamState>(*value, old, document, values);
      });
    } else {
      made = values.of(value);
    }
    return made;
  };
  explained("set", key, [&] {
    document.set(key, [&](Values& values, const Pickled* old) {
      return std::visit([&](const auto& value) { return make(value, values, old); }, entry);
    });
  });
}

void Checkpoint::set(const std::string& key, const torch::nn::Module& module) {
  set(key, state_dict(module));
}

void Checkpoint::save(const std::filesystem::path& path) const {
  checkpoint::explained("save", path, [&] {
    checkpoint::Draft draft(path);
    contents_->document.write(draft);
    draft.commit();
  });
}

}  // namespace torchbook
