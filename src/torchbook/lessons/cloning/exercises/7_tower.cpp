// %% hints
// - There are two faults. Which tensors does `parameters()` list, and is the member `gain` one of
//   them?
// - Divide before you register, so that the member is what `register_parameter` returns.
// - Either pass each layer through `register_module`, under a name of its own, or keep them in a
//   `ModuleList` and register that.
// %% explanation
// Now every tensor that `forward` reads is one that `parameters()` lists. That one condition is
// what copying, saving, `to()` and the optimizer all rely on. In Python, `tb.audit` checks it for
// you, as lesson 4 shows.

// %% starter
struct Tower : torch::nn::Module {
  explicit Tower(int depth) {
    gain = register_parameter("gain", torch::ones({})) / depth;
    for (int i = 0; i < depth; ++i) layers.push_back(torch::nn::Linear(3, 3));
  }
  torch::Tensor forward(torch::Tensor x) {
    for (auto& layer : layers) x = layer(x);
    return gain * x;
  }

  torch::Tensor gain;
  std::vector<torch::nn::Linear> layers;
};

// %% solution
struct Tower : torch::nn::Module {
  explicit Tower(int depth) {
    gain = register_parameter("gain", torch::ones({}) / depth);
    for (int i = 0; i < depth; ++i) layers->push_back(torch::nn::Linear(3, 3));
    register_module("layers", layers);
  }
  torch::Tensor forward(torch::Tensor x) {
    for (auto& layer : *layers) x = layer->as<torch::nn::Linear>()->forward(x);
    return gain * x;
  }

  torch::Tensor gain;
  torch::nn::ModuleList layers;
};

// %% check
for (int depth : {2, 3}) {
  Tower tower(depth), twin(depth);
  const auto parameters = tower.named_parameters();
  check::require(parameters.contains("gain"), "Keep a parameter under the name `gain`.");
  check::require(static_cast<int>(parameters.size()) == 2 * depth + 1, "`Tower(", depth,
                 ")` should have ", 2 * depth + 1, " parameters, but it has ", parameters.size(),
                 ". A layer that is not registered, or whose list is not, is neither copied nor "
                 "trained.");

  const auto x = torch::randn({4, 3});
  auto expected = x;
  for (const auto& item : parameters) {
    if (item.key() == "gain") continue;
    expected = item->dim() == 2 ? expected.mm(item->t()) : expected + *item;
  }
  check::require(!tower.forward(x).allclose(expected, 1e-4, 1e-5),
                 "A new tower should still scale its result by `1 / depth`.");
  check::require(tower.forward(x).allclose(expected / depth, 1e-4, 1e-5),
                 "`forward` should apply the very layers that you registered, each in turn, and "
                 "scale the result by `1 / depth`.");

  parameters["gain"].detach().mul_(2);
  check::require(tower.forward(x).allclose(2 * expected / depth, 1e-4, 1e-5),
                 "Doubling the parameter `gain` did not double the output. `forward` uses a "
                 "tensor that was computed from it once, in the constructor.");
  torchbook::load_state_dict(twin, torchbook::state_dict(tower));
  check::require(twin.forward(x).allclose(tower.forward(x)),
                 "Two towers with the same state still disagree.");
}
