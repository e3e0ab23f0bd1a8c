// %% hints
// - With the other pieces correct, the curves first differ in mid-epoch, when nothing special
//   happens in the code. From a fresh `start()`, train in Python for 3 epochs and then for one
//   more, and print `model.noise()` each time.
// - Load `log_data` with the logarithm of each of those two levels, and print `forward()` and its
//   gradient. Then see "What a clamp does" in lesson 4, part 1.
// - A level below 1 has a negative logarithm. `exp` keeps the level positive by itself.
// %% explanation
// This was lesson 4's fault. The floor was meant for the level, and was put on its logarithm, where
// it is a floor of 1. Above 1 the module was exact, so a quick test would pass; below it the level
// stuck, with no gradient. The raw value is free, and needs no bound.

// %% starter
struct NoiseImpl : torch::nn::Module {
  static constexpr double delta = 1e-8;  // as in Python, so that the level is never quite zero
  torch::Tensor log_data = register_parameter("log_data", torch::zeros({1}));

  torch::Tensor forward() { return log_data.clamp_min(delta).exp(); }
};
TORCH_MODULE(Noise);

// %% solution
struct NoiseImpl : torch::nn::Module {
  torch::Tensor log_data = register_parameter("log_data", torch::zeros({1}));

  torch::Tensor forward() { return log_data.exp(); }
};
TORCH_MODULE(Noise);

// %% check
check::trying("Noise noise");
Noise noise;
noise->to(torch::kFloat64);
auto state = torchbook::state_dict(*noise);
check::require(state.size() == 1 && noise->named_parameters().contains("log_data"), "log_data",
               c10::Join(", ", state.keys()),
               "[state] The state should be one parameter, as in Python.");
auto raw = noise->named_parameters()["log_data"];
check::require(raw.sizes() == torch::IntArrayRef{1}, "[1]", raw.sizes(),
               "[shape] `log_data` does not have the shape that it has in Python's file.");

for (double stored : {1.1, 0.3, 10.0, -0.2, 0.0, -0.9, -4.0, -10.0}) {
  check::trying("noise->forward()  // in float64, with log_data at ", stored);
  state["log_data"].fill_(stored);
  noise->zero_grad();
  torch::Tensor level = noise->forward();
  check::require(level.numel() == 1 && level.scalar_type() == torch::kFloat64, "one Double",
                 check::say(level, " as ", level.scalar_type()),
                 "[dtype] `forward` should return one number, in the dtype of `log_data`.");
  const double found = level.item<double>(), expected = std::exp(stored);
  const double error = std::abs(found / expected - 1);
  const auto require = [&](bool condition, const std::string& mistake) {
    check::require(condition, expected, found, mistake);
  };
  check::require(raw.item<double>() == stored, stored, raw,
                 "[raw-changed] `forward` changed `log_data`. Only the optimizer should move it.");
  if (!(error < 1e-6) && stored <= 0) {
    require(found != std::exp(-stored),
            "[sign-lost] The sign of `log_data` is lost. It may be negative.");
    state["log_data"].fill_(stored - 1);
    require(noise->forward().item<double>() != found,
            "[floor] The level stops above Python's, and goes no lower. Does the level need a "
            "floor at all, to stay positive?");
  }
  require(error < 1e-6,
          "[other-level] The level is not Python's, which is the `exp` of the current `log_data`.");
  check::require(error < 1e-12, "no difference", found - expected, "The level is nearly right. ",
                 std::abs(found - expected - 1e-8) < 1e-11
                     ? "[delta-added] It is `delta` too high: Python adds that once, on the way in."
                 : std::abs(found / expected - 1 - 1e-8) < 1e-11
                     ? "[delta-in-exponent] `delta` is added to `log_data`. Python adds it once, "
                       "to the data, before the logarithm."
                     : "[inexact] Python's is exactly `exp(log_data)`, computed in float64.");
  check::require(level.requires_grad(), "a gradient", "none",
                 "[gradient] The level is right, but no gradient reaches `log_data`.");
  level.sum().backward();
  const double slope = raw.grad().defined() ? raw.grad().item<double>() : 0;
  check::require(std::abs(slope / expected - 1) < 1e-12, expected, slope,
                 "[gradient] The level is right, but its gradient is not.");
}
