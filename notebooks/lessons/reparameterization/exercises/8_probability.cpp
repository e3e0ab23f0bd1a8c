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
const auto all = [](const torch::Tensor& mask) { return mask.all().item<bool>(); };

const auto require_gradient = [&](Probability& module, const std::string& mistake) {
  module.zero_grad();
  const torch::Tensor value = module.forward(), raw = module.parameters()[0];
  if (value.requires_grad()) value.sum().backward();
  check::require(raw.grad().defined(), "a gradient", "none",
                 "[gradient] No gradient reaches the parameter.");
  check::require(all(raw.isfinite() & raw.grad().isfinite() & (raw.grad() != 0)),
                 "finite raw values, and a finite gradient that is nowhere 0",
                 check::say("gradient: ", raw.grad(), ", raw: ", raw), mistake);
};

const auto made_from = [&](const torch::Tensor& data) {
  check::trying("Probability probability(", data, ")");
  const auto given = data.clone();
  auto module = std::make_shared<Probability>(given);
  check::require(given.equal(data), data, given, "[caller-changed] The caller's `data` changed.");
  check::require(
      module->parameters().size() == 1, "1 parameter", module->parameters().size(),
      "[parameter-count] The module should register exactly one parameter: the raw value.");
  const torch::Tensor value = module->forward();
  check::require(check::near(value, data, 1e-3), data, value,
                 "`forward` does not start within 0.001 of `data`. ",
                 check::near(module->parameters()[0], data)
                     ? "[no-inverse] The constructor stores `data`, and not the inverse of what "
                       "`forward` computes."
                     : "[other-start] Either the inverse does not match `forward`, or the margin "
                       "is too wide.");
  return module;
};

auto module = made_from(torch::tensor({0.1, 0.25, 0.5, 0.7, 0.9}));
for (const double reach : {1000, 5}) {
  const auto raw = torch::linspace(-reach, reach, 5);
  check::then("// set the raw values to ", raw);
  const torch::Tensor before = module->forward().detach().clone();
  module->parameters()[0].detach().copy_(raw);
  const torch::Tensor value = module->forward();
  check::require(reach == 5 || !value.equal(before), "new values", value,
                 "[stale-value] `forward` still returns the old values. When are they computed?");
  check::require(all((value >= 0) & (value <= 1)), "values from 0 to 1", value,
                 "[outside] `forward` leaves the range from 0 to 1.");
}
require_gradient(*module, "[flat] Some of these raw values get no gradient, so one large step "
                          "would end the learning. Use a function that is not flat there.");

for (int edge : {0, 1}) {
  require_gradient(*made_from(torch::full({2}, edge, torch::kFloat)),
                   check::say("[edge-infinite] A start of ", edge,
                              " has an infinite raw value or no gradient. Move it inside the "
                              "range, by a margin that float32 can tell from ",
                              edge, "."));
}
