// %% right
struct Critic : torch::nn::Cloneable<Critic> {
  explicit Critic(int width) : head(width, 1) { reset(); }
  void reset() override { head = register_module("head", torch::nn::Linear(head->options)); }
  torch::Tensor forward(torch::Tensor x) { return head(x); }

  torch::nn::Linear head;
};

// %% wrong: reset-registers-nothing
struct Critic : torch::nn::Cloneable<Critic> {
  explicit Critic(int width) { head = register_module("head", torch::nn::Linear(width, 1)); }
  void reset() override {}
  torch::Tensor forward(torch::Tensor x) { return head(x); }

  torch::nn::Linear head{nullptr};
};

// %% wrong: shared-layer
struct Critic : torch::nn::Cloneable<Critic> {
  explicit Critic(int width) : head(width, 1) { reset(); }
  void reset() override { register_module("head", head); }
  torch::Tensor forward(torch::Tensor x) { return head(x); }

  torch::nn::Linear head;
};

// %% right
// - head = register_module("head", torch::nn::Linear(width, 1));
// + register_module("head", torch::nn::Linear(width, 1));
// - return head(x);
// + return children()[0]->as<torch::nn::Linear>()->forward(x);

// %% wrong: empty-holder
// - head = register_module(
// + register_module(

// %% wrong: stale-member
// - head = register_module("head", torch::nn::Linear(width, 1));
// + auto made = register_module("head", torch::nn::Linear(width, 1)); if (!head) head = made;
