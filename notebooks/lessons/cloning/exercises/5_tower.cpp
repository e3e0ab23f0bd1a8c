// %% hints
// - There are two faults. Which tensors does `parameters()` list, and is the member `gain` one of
//   them?
// - Divide before you register, so that the member is what `register_parameter` returns.
// - Either pass each layer through `register_module`, under a name of its own, or keep them in a
//   `ModuleList` and register that.
// %% explanation
// Now every tensor that `forward` reads is one that `parameters()` lists. That one condition is
// what copying, saving, `to()` and the optimizer all rely on. `tb.audit` and `torchbook::audit`
// check it for you, as part 7 of lesson 4 shows.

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
check::explain("already defined",
               "[one-name] Two things are registered under one name. Give each its own.");
check::explain("must not be empty", "[pointer-sum] A name is empty. In C++, `\"layer\" + i` moves "
                                    "a pointer, and joins nothing. Use `std::to_string(i)`.");
check::explain("contain a dot", "[dotted-name] A registered name cannot have a dot.");
check::explain("module holder", "[empty-holder] A holder with no module in it was used.");
check::explain_no_grad();
for (int depth : {2, 3, 12}) {
  check::trying("Tower tower(", depth, ")");
  Tower tower(depth), twin(depth);
  const auto parameters = tower.named_parameters();
  const std::string names = c10::Join(", ", parameters.keys());
  const size_t count = 2 * depth + 1;
  check::require(parameters.contains("gain"), "gain", names,
                 "[no-gain] No parameter is named `gain`.");
  check::require(parameters.size() == count, check::say(count, " parameters"), names,
                 parameters.size() > count
                     ? "[too-many] There are too many parameters."
                     : "[unregistered] Some parameters are missing. A layer that is not "
                       "registered, or whose list is not, is neither copied nor trained.");

  const auto x = torch::arange(3.).view({1, 3}), gain = parameters["gain"];
  auto unscaled = x;
  std::set<const void*> seen;
  for (const auto& item : parameters) {
    check::require(seen.insert(item->data_ptr()).second, "separate layers", "one layer, repeated",
                   "`", item.key(), "` is tied to an earlier layer. Make a new `Linear` for each.");
    if (item.key() == "gain") continue;
    unscaled = item->dim() == 2 ? unscaled.mm(item->t()) : unscaled + *item;
  }
  check::then("tower.forward(", x, ")  // gain is ", gain, ", and the layers give ", unscaled);
  const torch::Tensor found = tower.forward(x);
  if (found.requires_grad()) found.sum().backward({}, /*retain_graph=*/true);
  for (const auto& item : parameters) {
    check::require(item.key() == "gain" || item->grad().defined(), "a gradient", "none",
                   "[not-called] No gradient reaches `", item.key(),
                   "`. Does `forward` call the very layers that were registered, all of them, and "
                   "with autograd on?");
  }
  const auto mistake = check::suspect(
      found,
      "[other-values] This is not what the registered layers give, each in turn, divided by "
      "`depth`.",
      {{unscaled * 0, "[integer-division] The result is scaled by 0. In C++, an integer divided by "
                      "an integer is an integer, so `1 / depth` is 0. Is that the cause?"},
       {unscaled, "[unscaled] The result is not scaled at all."},
       {unscaled / depth / depth, "[scaled-twice] The result is divided by `depth` twice."}});
  check::expect(found, unscaled / depth, mistake);

  check::then("// the same, after doubling the parameter gain");
  gain.detach().mul_(2);
  const torch::Tensor doubled = tower.forward(x);
  check::expect(doubled, 2 * unscaled / depth,
                "[stale-gain] Doubling the parameter `gain` did not double the output. Does "
                "`forward` use a tensor that was computed from it once?");
  check::require(gain.grad().defined(), "a gradient", "none",
                 "[gradient] No gradient reaches `gain`.");
  check::then("// the same, from a second tower that has loaded the first one's state");
  torchbook::load_state_dict(twin, torchbook::state_dict(tower));
  check::expect(twin.forward(x), doubled, "Two towers with the same state still disagree.");
}
