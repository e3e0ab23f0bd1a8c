// %% right
struct Temperature : torch::nn::Module {
  explicit Temperature(torch::Tensor data) { register_parameter("log_value", torch::log(data)); }
  torch::Tensor forward() const { return torch::exp(parameters()[0]); }
  void set_data(torch::Tensor data) { parameters()[0].detach().copy_(torch::log(data)); }
};

// %% wrong: stale-value
struct Temperature : torch::nn::Module {
  torch::Tensor raw, value;

  explicit Temperature(const torch::Tensor& data) {
    raw = register_parameter("raw", data.log());
    value = raw.exp();
  }
  torch::Tensor forward() { return value; }
  void set_data(const torch::Tensor& data) { value = data; }
};

// %% wrong: handle-moved
struct Temperature : torch::nn::Module {
  torch::Tensor raw;

  explicit Temperature(const torch::Tensor& data) { raw = register_parameter("raw", data.log()); }
  torch::Tensor forward() { return raw.exp(); }
  void set_data(const torch::Tensor& data) { raw = data.log().requires_grad_(); }
};

// %% wrong: leaf-write
struct Temperature : torch::nn::Module {
  torch::Tensor raw;

  explicit Temperature(const torch::Tensor& data) { raw = register_parameter("raw", data.log()); }
  torch::Tensor forward() { return raw.exp(); }
  void set_data(const torch::Tensor& data) { raw.copy_(data.log()); }
};

// %% right
// - raw.copy_(data.log());
// + raw.set_data(data.log());

// %% wrong: no-inverse
// - raw.copy_(data.log());
// + raw.copy_(data);

// %% wrong: caller-changed
// - raw.copy_(data.log())
// + raw.copy_(data.log_())

// %% wrong: gradient
// - raw.exp()
// + raw.clamp_min(1e-3)
// - data.log()
// + data.clone()
