// %% right
struct Mixer : torch::nn::Module {
  torch::nn::LayerNorm norm{torch::nn::LayerNormOptions({4}).eps(1e-12)};
  torch::nn::Linear out{4, 4};
  torch::nn::Dropout drop{0.5};
  Mixer() {
    register_module("norm", norm);
    register_module("out", out);
    register_module("drop", drop);
  }
  torch::Tensor forward(torch::Tensor x) {
    x = norm(x);
    return drop(out(x * torch::sigmoid(2 * std::sqrt(2 / M_PI) * (x + 0.044715 * x.pow(3)))));
  }
};
// %% wrong: exact-gelu
// - , "tanh"
// +
// %% wrong: default-eps
// - 1e-12
// + 1e-5

// %% wrong: other-eps
// - 1e-12
// + 1e-6

// %% wrong: no-dropout
// - is_training()
// + false
// %% wrong: mode-ignored
// - is_training()
// + true
// - 1e-12
// + 1e-5
// %% wrong: no-dropout
// - torch::dropout(out(torch::gelu(norm(x), "tanh")), 0.5, is_training())
// + out(torch::dropout(torch::gelu(norm(x), "tanh"), 0.5, is_training()))
// %% wrong: relu
// - gelu(norm(x), "tanh")
// + relu(norm(x))
// %% wrong: gelu-first
// - torch::gelu(norm(x), "tanh")
// + norm(torch::gelu(x, "tanh"))
// %% wrong: kept-unscaled
// - 0.5, is_training())
// + 0.5, is_training()) / (is_training() ? 2 : 1)
// %% wrong: gradient
// - return torch::dropout
// + torch::NoGradGuard no_grad; return torch::dropout

// %% wrong: gradient-cut
// - norm(x),
// + norm(x).detach(),

// %% wrong: gradient-cut
// - norm(x),
// + norm(x.detach()),
