// %% right
struct Probability : torch::nn::Module {
  torch::Tensor raw;

  explicit Probability(torch::Tensor data)
      : raw(register_parameter("raw", torch::atanh(0.9999 * (2 * data - 1)))) {}
  torch::Tensor forward() const { return (torch::tanh(raw) + 1) / 2; }
};

// %% wrong: no-inverse
struct Probability : torch::nn::Module {
  torch::Tensor raw;

  explicit Probability(const torch::Tensor& data) { raw = register_parameter("raw", data.clone()); }
  torch::Tensor forward() { return raw.sigmoid(); }
};

// %% wrong: edge-infinite
struct Probability : torch::nn::Module {
  torch::Tensor raw;

  explicit Probability(const torch::Tensor& data) { raw = register_parameter("raw", data.logit()); }
  torch::Tensor forward() { return raw.sigmoid(); }
};

// %% wrong: edge-infinite
struct Probability : torch::nn::Module {
  torch::Tensor raw;

  explicit Probability(const torch::Tensor& data) {
    raw = register_parameter("raw", data.clamp(1e-8, 1 - 1e-8).logit());
  }
  torch::Tensor forward() { return raw.sigmoid(); }
};

// %% right
// - data.clamp(1e-6, 1 - 1e-6).logit()
// + data.logit(1e-4)

// %% wrong: outside
// - data.clamp(1e-6, 1 - 1e-6).logit()
// + 12 * (data - 0.5)
// - raw.sigmoid()
// + raw / 12 + 0.5

// %% wrong: stale-value
// - torch::Tensor raw;
// + torch::Tensor raw, value;
// - .logit());
// + .logit()); value = raw.sigmoid();
// - return raw.sigmoid();
// + return value;
