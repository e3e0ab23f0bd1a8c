// %% right
using Noise = torchbook::NonNegativeParameter;

// %% wrong: floor
struct NoiseImpl : torch::nn::Module {
  torch::Tensor log_data = register_parameter("log_data", torch::zeros({1}));

  torch::Tensor forward() { return log_data.relu().exp(); }
};
TORCH_MODULE(Noise);

// %% wrong: delta-added
struct NoiseImpl : torch::nn::Module {
  torch::Tensor log_data = register_parameter("log_data", torch::zeros({1}));

  torch::Tensor forward() { return log_data.exp() + 1e-8; }
};
TORCH_MODULE(Noise);

// %% wrong: gradient
struct NoiseImpl : torch::nn::Module {
  torch::Tensor log_data = register_parameter("log_data", torch::zeros({1}));

  torch::Tensor forward() { return log_data.detach().exp(); }
};
TORCH_MODULE(Noise);

// %% right
// - log_data.exp()
// + 1 / (-log_data).exp()

// %% wrong: sign-lost
// - log_data.exp()
// + log_data.abs().exp()

// %% wrong: delta-in-exponent
// - log_data.exp()
// + (log_data + 1e-8).exp()
