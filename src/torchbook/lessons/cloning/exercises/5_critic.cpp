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
for (int width : {3, 5}) {
  Critic original(width);
  check::require(original.parameters().size() == 2,
                 "A new `Critic` should have a weight and a bias, but it has ",
                 original.parameters().size(), " parameters. Does the constructor call `reset()`?");
  check::require(original.parameters()[0].numel() == width, "`Critic(", width, ")` should take ",
                 width, " inputs. Keep the width in a member, and set it before `reset()` runs.");
  const auto x = torch::randn({4, width});
  const auto before = original.forward(x);

  std::shared_ptr<Critic> twin;
  try {
    twin = std::dynamic_pointer_cast<Critic>(original.clone());
  } catch (const c10::Error& error) {
    check::require(error.msg().find("has not been implemented") == std::string::npos,
                   "`clone()` still throws. Derive from `torch::nn::Cloneable<Critic>`.");
    if (error.msg().find("same number") == std::string::npos) throw;
    check::wrong("`clone()` empties the copy's lists and calls `reset()`, which did not register "
                 "the layer again. Move the registration into `reset()`.");
  }
  check::require(twin != nullptr, "`clone()` should return a `Critic`.");
  check::require(twin->forward(x).allclose(before),
                 "The clone does not compute what the original does.");
  for (auto& parameter : twin->parameters()) parameter.detach().add_(1);
  check::require(original.forward(x).allclose(before),
                 "Changing the clone changed the original: they share one layer. The copy starts "
                 "with the original's holder, so `reset()` must make a new `Linear`.");
  check::require(!twin->forward(x).allclose(before),
                 "The clone registered a new layer, but `forward` still uses the original's. "
                 "Assign the new one to the member.");
}
