// %% hints
// - `sigmoid()` takes any number into the range from 0 to 1, and `logit()` is its inverse.
// - The logit of 0 and of 1 is infinite, so clamp the data first. Near 1, float32 numbers are 6e-8
//   apart: a margin of 1e-8 is rounded away, and 1e-6 is not.
// %% explanation
// The recipe is the same for any range: a smooth function onto it in `forward`, its inverse in the
// constructor, and a margin that the dtype can hold. The clamp has moved from `forward`, where it
// blocked gradients, to the constructor, where there are none.

// %% starter
struct Probability : torch::nn::Module {
  torch::Tensor raw;

  explicit Probability(const torch::Tensor& data) { raw = register_parameter("raw", data.clone()); }
  torch::Tensor forward() { return raw.clamp(0, 1); }
};

// %% solution
struct Probability : torch::nn::Module {
  torch::Tensor raw;

  explicit Probability(const torch::Tensor& data) {
    raw = register_parameter("raw", data.clamp(1e-6, 1 - 1e-6).logit());
  }
  torch::Tensor forward() { return raw.sigmoid(); }
};

// %% check
auto all = [](const torch::Tensor& mask) { return mask.all().item<bool>(); };

// Whether every element of the module's parameter gets a gradient that is finite and not zero.
auto has_gradient = [&](Probability& module) {
  module.zero_grad();
  const auto value = module.forward();
  if (value.requires_grad()) value.sum().backward();
  const auto gradient = module.parameters()[0].grad();
  return gradient.defined() && all(gradient.isfinite()) && all(gradient != 0);
};

auto made_from = [&](const torch::Tensor& data, const char* cure) {
  const auto given = data.clone();
  auto module = std::make_shared<Probability>(given);
  check::require(given.equal(data),
                 "The caller's `data` changed. Some line writes into its memory.");
  check::require(module->parameters().size() == 1,
                 "The module should register exactly one parameter: the raw value.");
  const auto value = module->forward();
  check::require(value.defined() && value.sizes() == data.sizes(),
                 "`forward` should return a tensor with the shape of `data`.");
  check::require(all((value - data).abs() <= 1e-3),
                 "`forward` should start within 0.001 of `data`. ", cure);
  return module;
};

auto module = made_from(torch::rand({5}) * 0.9 + 0.05,
                        "The constructor has to store the inverse of what `forward` computes.");
module->parameters()[0].detach().copy_(torch::linspace(-5, 5, 5));
check::require(all(module->forward() >= 0) && all(module->forward() <= 1),
               "For raw values from -5 to 5, `forward` leaves the range from 0 to 1.");
check::require(has_gradient(*module),
               "For some raw values from -5 to 5 there is no gradient, so one large step would "
               "end the learning. Use a function that is not flat there.");

for (int edge : {0, 1}) {
  module = made_from(torch::full({2}, edge, torch::kFloat),
                     "At 0 or 1 it does not, so use a smaller margin.");
  check::require(all(module->parameters()[0].isfinite()) && has_gradient(*module),
                 "A start of ", edge, " has an infinite raw value or no gradient. Move it inside "
                 "the range, by a margin that float32 can tell from ", edge, ".");
}
