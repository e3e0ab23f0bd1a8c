// %% hints
// - Derive from `torch::nn::Cloneable<Critic>`, and add `void reset() override`.
// - `reset()` takes no arguments, so keep `width` in a member. Make and register the layer in
//   `reset()`, and call that from the constructor.
// %% explanation
// `clone()` first copies the module as C++ does, handles and all. `reset()` then points each member
// at something new, and only after that are the values copied in. Any handle that `reset()` does
// not replace stays shared with the original.

// %% starter
struct Critic : torch::nn::Module {
  explicit Critic(int width) {
    head = register_module("head", torch::nn::Linear(width, 1));
  }
  torch::Tensor forward(torch::Tensor x) { return head(x); }

  torch::nn::Linear head{nullptr};
};

// %% solution
struct Critic : torch::nn::Cloneable<Critic> {
  explicit Critic(int width) : width(width) { reset(); }
  void reset() override { head = register_module("head", torch::nn::Linear(width, 1)); }
  torch::Tensor forward(torch::Tensor x) { return head(x); }

  int width;
  torch::nn::Linear head{nullptr};
};

// %% check
// Checks that `forward` uses the layer that the module has registered, and returns its result.
const auto output = [](Critic& critic, const std::string& name, const torch::Tensor& x) {
  check::then(name, ".forward(x)");
  check::explain("module holder",
                 "[empty-holder] The layer is registered, but `forward` used an empty holder. Is "
                 "the result of `register_module` assigned to `head`?");
  const torch::Tensor found = critic.forward(x);
  check::forget_explanations();
  check::expect(found, torch::linear(x, critic.parameters()[0], critic.parameters()[1]),
                "[stale-member] `", name, ".forward` does not use the layer that `", name,
                "` has registered. In `reset()`, assign the new layer to the member.");
  return found.detach();
};

for (int width : {3, 5}) {
  const auto x = torch::arange(2. * width).view({2, width});
  check::trying("x = ", x, "\nCritic original(", width, ")");
  check::explain("already defined",
                 "[registered-twice] The layer is registered twice. Leave that to `reset()`.");
  for (const char* sign : {"negative dimension", "allocate"}) {
    check::explain(sign, "[width-unset] The layer was made with a `width` that had no value yet. "
                         "Set the member before `reset()` runs.");
  }
  Critic original(width);
  const auto parameters = original.parameters();
  check::require(parameters.size() == 2, "2 parameters", parameters.size(),
                 parameters.empty()
                     ? "[no-parameters] A new `Critic` has no parameters. Does the constructor "
                       "call `reset()`, and does that register the layer?"
                     : "A new `Critic` should have one weight and one bias.");
  check::require(parameters[0].sizes() == torch::IntArrayRef{1, width},
                 check::say("[1, ", width, "]"), parameters[0].sizes(),
                 "[width] The weight has the wrong shape for this `width`. Is the width kept in a "
                 "member, and set before `reset()` runs?");
  const auto before = output(original, "original", x);

  check::then("twin = original.clone()");
  check::explain(
      "has not been implemented",
      "[not-cloneable] `clone()` still throws. Derive from `torch::nn::Cloneable<Critic>`.");
  check::explain("same number",
                 "[reset-registers-nothing] `clone()` empties the copy's lists and calls "
                 "`reset()`, which did not register the layer again. Move the registration there.");
  const auto twin = std::dynamic_pointer_cast<Critic>(original.clone());
  check::require(twin != nullptr, "a Critic", "another module", "`clone()` gave no `Critic`.");
  check::require(twin->parameters().size() == 2, "2 parameters", twin->parameters().size(),
                 "The clone does not have one weight and one bias.");
  check::expect(output(*twin, "twin", x), before,
                "[values-not-cloned] The clone has a layer of the right shape, but not the "
                "original's values. `Cloneable`'s own `clone()` copies them.");
  check::then("// add 1 to each of twin's parameters");
  for (auto& parameter : twin->parameters()) parameter.detach().add_(1);
  check::expect(output(original, "original", x), before,
                "[shared-layer] Changing the clone changed the original: they share one layer. The "
                "copy starts with the original's holder, so `reset()` must make a new `Linear`.");
  output(*twin, "twin", x);
}
