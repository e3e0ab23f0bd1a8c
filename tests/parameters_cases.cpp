// Bare statements for tb.cpp.run. Takes `unit`, values from 0 to 1. Prints one "name: result" line a
// case, and leaves in `table` the raw values, values and gradients that Python must also get.
#include <functional>

using torchbook::NonNegativeParameter;
using torchbook::TanhParameter;

struct Pair : torch::nn::Cloneable<Pair> {
  NonNegativeParameter scale{nullptr};
  TanhParameter rho{nullptr};
  Pair() { reset(); }
  void reset() override {
    scale = register_module("scale", NonNegativeParameter());
    rho = register_module("rho", TanhParameter());
  }
};

template <typename Value>
void say(const std::string& name, const Value& value) {
  std::cout << name << ": " << std::boolalpha << value << "\n";
}

std::string refusal(const std::function<void()>& call) {
  try {
    call();
  } catch (const std::invalid_argument& error) {
    return error.what();
  }
  return "accepted";
}

template <typename Holder>
void fit(Holder module, torch::optim::Optimizer& optimizer, int steps) {
  for (int step = 0; step < steps; ++step) {
    optimizer.zero_grad();
    (module().to(torch::kFloat) - 0.5).square().sum().backward();
    optimizer.step();
  }
}

template <typename Holder>
double from_boundary(double edge, torch::Dtype dtype) {
  Holder module(torch::full({1}, edge, dtype));
  torch::optim::Adam adam(
      module->parameters(),
      torch::optim::AdamOptions(0.1).betas({0.5, 0.9}).eps(dtype == torch::kHalf ? 1e-4 : 1e-8));
  fit(module, adam, 250);
  return module().template item<double>();
}

template <typename Holder>
void common_cases(const std::string& kind) {
  Holder module(torch::tensor({0.1, 0.2}));
  say(kind + " key", module->named_parameters().keys()[0]);
  say(kind + " default", Holder()().template item<double>());
  say(kind + " integers", Holder(torch::tensor({0, 1}))().dtype());

  torch::optim::SGD sgd(module->parameters(), 0.5);
  module->set_data(torch::tensor({0.8, 0.9}));
  fit(module, sgd, 60);
  say(kind + " trains after set_data", module().allclose(torch::full({2}, 0.5)));

  const torch::Tensor before = module();
  say(kind + " range", refusal([&] { module->set_data(torch::tensor({0.25, -1.5})); }));
  say(kind + " nan", refusal([&] { Holder made(torch::tensor(NAN)); }));
  say(kind + " shape", refusal([&] { module->set_data(torch::zeros({1})); }));
  say(kind + " undefined", refusal([&] { module->set_data({}); }) != "accepted");
  say(kind + " unchanged by refusals", module().equal(before));

  auto source = torch::tensor({0.5}, torch::dtype(torch::kDouble).requires_grad(true));
  Holder made(source);
  made().backward();
  say(kind + " owns its data",
      !source.grad().defined() && !made->parameters()[0].is_alias_of(source));

  Holder copy(std::dynamic_pointer_cast<typename Holder::Impl>(made->clone()));
  const bool same = copy().equal(made());
  copy->set_data(torch::tensor({0.25}));
  copy().backward();
  say(kind + " clone", same && copy->parameters()[0].grad().defined() &&
                           made().allclose(source) && copy().allclose(source / 2));
  say(kind + " frozen clone", !Holder(source, false)->clone()->parameters()[0].requires_grad());
}

template <typename Holder>
torch::Tensor row(Holder module) {
  module().sum().backward();
  const torch::Tensor raw = module->parameters()[0];
  return torch::stack({raw, module(), raw.grad()}).detach().to(torch::kDouble);
}

common_cases<NonNegativeParameter>("NonNegativeParameter");
common_cases<TanhParameter>("TanhParameter");
say("bad delta", refusal([] { NonNegativeParameter made(torch::ones({1}), true, -0.5); }));

Pair pair;
pair.scale->set_data(torch::tensor({2.0}));
auto twin = std::dynamic_pointer_cast<Pair>(pair.clone());
pair.scale->set_data(torch::tensor({3.0}));
say("nested clone", twin->scale().allclose(torch::tensor({2.0})) &&
                        twin->scale->log_data.is_same(twin->parameters()[0]));
pair.scale->set_data(torch::zeros({1}));
pair.to(torch::kHalf);
say("nested to", pair.scale().item<double>() > 0);

// Load what Python saved in each format, change it, and save it for Python to load.
for (const std::string suffix : {".pt", ".safetensors", ".json"}) {
  Pair loaded;
  torchbook::load_state_dict(loaded, torchbook::load_state("python" + suffix));
  Pair rebuilt;
  rebuilt.scale->set_data(loaded.scale() * 2);
  rebuilt.rho->set_data(-loaded.rho());
  torchbook::save_state(torchbook::state_dict(rebuilt), "cpp" + suffix);
}
Pair archived;
torch::save(twin->scale, "archive.pt");
torch::load(archived.scale, "archive.pt");
say("archive", archived.scale().equal(twin->scale()));

std::vector<torch::Tensor> rows;
std::vector<double> ends;
for (auto dtype : {torch::kHalf, torch::kBFloat16, torch::kFloat, torch::kDouble}) {
  const auto positive = (unit.pow(8) * 65504).to(dtype), bounded = (2 * unit - 1).to(dtype);
  NonNegativeParameter shifted(torch::ones_like(positive), true, 0.5);
  shifted->set_data(unit);
  NonNegativeParameter converted(unit);
  TanhParameter converted_tanh(2 * unit - 1);
  converted->to(dtype);
  converted_tanh->to(torch::kCPU, dtype);
  rows.insert(rows.end(), {row(NonNegativeParameter(positive)),
                           row(NonNegativeParameter(positive, true, 0.0)), row(shifted),
                           row(TanhParameter(bounded)), row(converted), row(converted_tanh)});
  ends.insert(ends.end(), {from_boundary<NonNegativeParameter>(0, dtype),
                           from_boundary<TanhParameter>(1, dtype),
                           from_boundary<TanhParameter>(-1, dtype)});
}
torch::Tensor table = torch::stack(rows), trained = torch::tensor(ends);
