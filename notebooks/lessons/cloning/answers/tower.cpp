// %% right
struct Tower : torch::nn::Module {
  explicit Tower(int depth) : gain(register_parameter("gain", torch::ones({}))) {
    for (int i = 0; i < depth; ++i) {
      layers.push_back(register_module(std::to_string(i), torch::nn::Linear(3, 3)));
    }
  }
  torch::Tensor forward(torch::Tensor x) {
    for (auto& layer : layers) x = layer(x);
    return gain / static_cast<double>(layers.size()) * x;
  }

  torch::Tensor gain;
  std::vector<torch::nn::Linear> layers;
};

// %% wrong: unregistered
struct Tower : torch::nn::Module {
  explicit Tower(int depth) : gain(register_parameter("gain", torch::ones({}) / depth)) {
    for (int i = 0; i < depth; ++i) layers->push_back(torch::nn::Linear(3, 3));
  }
  torch::Tensor forward(torch::Tensor x) { return gain * layers->forward(x); }

  torch::Tensor gain;
  torch::nn::Sequential layers;
};

// %% wrong: stale-gain
struct Tower : torch::nn::Module {
  explicit Tower(int depth) : gain(register_parameter("gain", torch::ones({})) / depth) {
    for (int i = 0; i < depth; ++i) layers->push_back(torch::nn::Linear(3, 3));
    register_module("layers", layers);
  }
  torch::Tensor forward(torch::Tensor x) { return gain * layers->forward(x); }

  torch::Tensor gain;
  torch::nn::Sequential layers;
};

// %% right
// - torch::ones({}) / depth
// + torch::full({1}, 1.0 / depth)

// %% wrong: integer-division
// - torch::ones({}) / depth
// + torch::ones({}) * (1 / depth)
// %% wrong: not-called
// - register_module("layers", layers);
// + register_module("layers", layers->clone());

// %% wrong: pointer-sum
// - layers->push_back(torch::nn::Linear(3, 3));
// + layers->push_back(register_module("layer" + i, torch::nn::Linear(3, 3)));
// - register_module("layers", layers);
// + 
