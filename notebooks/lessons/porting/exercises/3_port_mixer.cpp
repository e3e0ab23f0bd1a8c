// %% hints
// - There are three faults. Compare each line with Python's: the settings that a line leaves out
//   take libtorch's defaults.
// - You need `LayerNormOptions({4}).eps(...)`, `torch::gelu(x, "tanh")`, and a dropout that asks
//   the module's `is_training()`.
// %% explanation
// None of the three is in a state dict, so the load succeeded with all of them. `torch::dropout`
// is a function and has no mode of its own: `eval()` reaches it only if you pass the mode on.

// %% starter
struct Mixer : torch::nn::Module {
  torch::nn::LayerNorm norm =
      register_module("norm", torch::nn::LayerNorm(torch::nn::LayerNormOptions({4})));
  torch::nn::Linear out = register_module("out", torch::nn::Linear(4, 4));

  torch::Tensor forward(torch::Tensor x) {
    return torch::dropout(out(torch::gelu(norm(x))), 0.5, /*train=*/true);
  }
};

// %% solution
struct Mixer : torch::nn::Module {
  torch::nn::LayerNorm norm =
      register_module("norm", torch::nn::LayerNorm(torch::nn::LayerNormOptions({4}).eps(1e-12)));
  torch::nn::Linear out = register_module("out", torch::nn::Linear(4, 4));

  torch::Tensor forward(torch::Tensor x) {
    return torch::dropout(out(torch::gelu(norm(x), "tanh")), 0.5, is_training());
  }
};

// %% check
const auto gain = torch::tensor({1.0, 2.0, 2.0, 1.5}), bias = torch::zeros({4}), shift = bias + 1;
const auto weight = 100 * torch::eye(4).roll(1, 0);  // large, so that small differences show
const auto python = [&](const torch::Tensor& x, double eps, const char* gelu) {
  return torch::linear(torch::gelu(torch::layer_norm(x, {4}, gain, bias, eps), gelu), weight,
                       shift);
};
Mixer mixer;
check::trying("// a Mixer is given the Python module's state dict");
check::explain("", "[names] Python's state dict does not load. Keep the names `norm` and `out`.");
torchbook::load_state_dict(mixer, {{"norm.weight", gain}, {"norm.bias", bias},
                                   {"out.weight", weight}, {"out.bias", shift}});
check::forget_explanations();

const auto x = torch::tensor({-30.0, 10.0, 40.0, -20.0});
const auto rows = x.repeat({500, 1});
const auto dropped = [&] {
  return mixer.forward(rows).eq(0).to(torch::kFloat).mean().item<float>();
};
check::trying("mixer.train();\nmixer.forward(x)  // 500 rows");
const float share = dropped();
check::require(std::abs(share - 0.5) < 0.05, "about 0.5", share,
               "In training mode, half of the outputs should be dropped. ",
               share == 0
                   ? "[no-dropout] None is. The dropout is missing, is not told `is_training()`, "
                     "or comes before `out`."
                   : "[other-dropout] The dropout comes last, once, with a probability of 0.5.");
mixer.eval();
check::trying("mixer.eval();\nmixer.forward(x)  // 500 rows");
check::require(
    dropped() == 0, "no zeros", check::say("a share of ", dropped(), " zeros"),
    "[mode-ignored] Outputs are still dropped after `eval()`. The mode reaches `torch::dropout` "
    "only through `is_training()`, and a `Dropout` layer only if that is registered.");

check::trying("mixer.eval();\nx = ", x, "\nmixer.forward(x)");
auto got = mixer.forward(x).detach();
const auto normed = torch::layer_norm(x, {4}, gain, bias, 1e-12), wanted = python(x, 1e-12, "tanh");
const auto out = [&](const torch::Tensor& h) { return torch::linear(h, weight, shift); };
const auto gelu = [](const torch::Tensor& h) { return torch::gelu(h, "tanh"); };
const auto norm = [&](const torch::Tensor& h) { return torch::layer_norm(h, {4}, gain, bias); };
std::string mistake =
    "[other-values] The weights load and the dropout follows the mode, so the difference is in "
    "`out(gelu(norm(x)))`. Does `forward` call each once, and call the registered layers?";
for (const auto& [result, words] : std::vector<std::pair<torch::Tensor, const char*>>{
         {python(x, 1e-12, "none"),
          "[exact-gelu] That is the result of the exact GELU. Python uses its tanh approximation."},
         {out(normed),
          "[no-gelu] `norm` and `out` are right, but the GELU between them is missing."},
         {out(normed.relu()),
          "[relu] `norm` and `out` are right, but there is a ReLU between them."},
         {out(normed.tanh()),
          "[tanh] `norm` and `out` are right, but that is tanh itself, and no GELU."},
         {out(torch::silu(normed)),
          "[silu] `norm` and `out` are right, but there is a SiLU between them."},
         {out(gelu(x)), "[no-norm] The GELU and `out` are right, but `norm` is not called."},
         {out(norm(gelu(x))), "[gelu-first] Each step is right, but the GELU comes before `norm`."},
         {gelu(out(normed)), "[gelu-last] Each step is right, but the GELU comes after `out`."},
         {gelu(normed), "[no-out] `norm` and the GELU are right, but `out` is not called."},
         {wanted + x, "[residual] The steps are right, but `x` is added to the result."},
         {wanted * 2,
          "[doubled] The steps are right, but the dropout's factor of 2 stays after `eval()`."},
         {wanted / 2, "[halved] The steps are right, but the result is halved. After `eval()`, "
                      "torch's dropout changes nothing."}}) {
  if (check::near(got, result, 1e-3)) mistake = words;
}
check::require(check::near(got, wanted, 1e-3), wanted, got, mistake);
const auto small = x * 1e-7;
check::trying("mixer.eval();\nx = ", small, "\nmixer.forward(x)");
got = mixer.forward(small).detach();
check::require(check::near(got, python(small, 1e-12, "tanh"), 1e-3), python(small, 1e-12, "tanh"),
               got,
               "It is right for a large input, and wrong for a tiny one, where `eps` matters. ",
               check::near(got, python(small, 1e-5, "tanh"), 1e-3)
                   ? "[default-eps] `norm` still has libtorch's default of 1e-5."
                   : "[other-eps] `norm` needs an `eps` of 1e-12.");

mixer.train();
check::trying("mixer.eval();\nmixer.train();\nmixer.forward(x)  // 500 rows");
const auto again = mixer.forward(rows);
check::require(
    again.eq(0).any().item<bool>(), "about half zeros", "no zeros",
    "[stays-in-eval] A new module drops outputs, but not after `eval()` and then `train()`.");
const auto kept = std::get<0>(again.detach().abs().max(0));
check::require(check::near(kept, 2 * wanted.abs(), 1e-2), 2 * wanted.abs(), kept,
               "[kept-unscaled] It is right after `eval()`, and drops half in training. But the "
               "outputs that it keeps should then be doubled, as `torch::dropout` does.");
check::require(
    again.requires_grad(), "a result with a gradient", "a result without one",
    "[gradient] The values are right, but `forward` cuts the gradient, so the port cannot train.");
mixer.eval();
check::trying("mixer.eval();\nmixer.forward(x).sum().backward()  // x requires grad");
const auto input = x.clone().requires_grad_();
mixer.forward(input).sum().backward();
auto reached = mixer.named_parameters();
reached.insert("x", input);
for (const auto& item : reached) {
  check::require(item->grad().defined(), "a gradient", "none",
                 "[gradient-cut] The values are right, but no gradient reaches `", item.key(),
                 "`. Is it frozen, or is something detached on the way?");
}
