// %% hints
// - Every parameter should go on changing while the loss is high. Make a `Training`, train it for
//   a few steps, and then look at what a few more steps change, with `--steps`.
// - Print `training.model->scale()` after each of the first three steps. Then ask who holds that
//   number, with `TORCHBOOK_SHOW(training)`, before the first step and after it.
// - After one step, the member `log_scale` is no longer the registered one. Which line assigns to
//   it?
// %% explanation
// The scale moves in the first step and never again, and from then on the picture has two tensors
// called `log_scale`. `clamp_max` makes a new tensor, and `=` pointed the member at it. So
// `forward` read a constant, while the optimizer held a parameter that got no gradient.
// `clamp_max_` writes into the tensor that both hold. The rules are in lesson 2, part 4, and
// lesson 4, part 3.

// %% starter
namespace F = torch::nn::functional;

struct Pairs {
  torch::Tensor pictures, captions;  // row i of one belongs with row i of the other
};

Pairs make_pairs(int64_t count) {
  auto subjects = torch::randn({count, 6});
  return {subjects.mm(torch::randn({6, 12})), subjects.mm(torch::randn({6, 10}))};
}

struct MatcherImpl : torch::nn::Module {
  torch::nn::Linear see = register_module("see", torch::nn::Linear(12, 8));
  torch::nn::Linear read = register_module("read", torch::nn::Linear(10, 8));
  torch::Tensor log_scale = register_parameter("log_scale", torch::zeros({1}));

  torch::Tensor scale() { return log_scale.exp(); }

  // How well each picture goes with each caption.
  torch::Tensor forward(const Pairs& pairs) {
    auto pictures = F::normalize(see(pairs.pictures));
    auto captions = F::normalize(read(pairs.captions));
    return scale() * pictures.mm(captions.t());
  }
};
TORCH_MODULE(Matcher);

struct Training {
  Matcher model;
  torch::optim::Adam optimizer{model->parameters(), torch::optim::AdamOptions(0.05)};
  double max_scale;

  explicit Training(double max_scale = 100) : max_scale(max_scale) {}

  double step(const Pairs& pairs) {
    auto logits = model(pairs);
    auto right = torch::arange(logits.size(0));
    auto loss = (F::cross_entropy(logits, right) + F::cross_entropy(logits.t(), right)) / 2;
    optimizer.zero_grad();
    loss.backward();
    torch::nn::utils::clip_grad_norm_(model->parameters(), 1.0);
    optimizer.step();

    torch::NoGradGuard no_grad;
    model->log_scale = model->log_scale.clamp_max(std::log(max_scale));
    return loss.item<double>();
  }

  double train(const Pairs& pairs, int steps) {
    double loss = 0;
    for (int i = 0; i < steps; ++i) loss = step(pairs);
    return loss;
  }
};

// %% solution
namespace F = torch::nn::functional;

struct Pairs {
  torch::Tensor pictures, captions;  // row i of one belongs with row i of the other
};

Pairs make_pairs(int64_t count) {
  auto subjects = torch::randn({count, 6});
  return {subjects.mm(torch::randn({6, 12})), subjects.mm(torch::randn({6, 10}))};
}

struct MatcherImpl : torch::nn::Module {
  torch::nn::Linear see = register_module("see", torch::nn::Linear(12, 8));
  torch::nn::Linear read = register_module("read", torch::nn::Linear(10, 8));
  torch::Tensor log_scale = register_parameter("log_scale", torch::zeros({1}));

  torch::Tensor scale() { return log_scale.exp(); }

  // How well each picture goes with each caption.
  torch::Tensor forward(const Pairs& pairs) {
    auto pictures = F::normalize(see(pairs.pictures));
    auto captions = F::normalize(read(pairs.captions));
    return scale() * pictures.mm(captions.t());
  }
};
TORCH_MODULE(Matcher);

struct Training {
  Matcher model;
  torch::optim::Adam optimizer{model->parameters(), torch::optim::AdamOptions(0.05)};
  double max_scale;

  explicit Training(double max_scale = 100) : max_scale(max_scale) {}

  double step(const Pairs& pairs) {
    auto logits = model(pairs);
    auto right = torch::arange(logits.size(0));
    auto loss = (F::cross_entropy(logits, right) + F::cross_entropy(logits.t(), right)) / 2;
    optimizer.zero_grad();
    loss.backward();
    torch::nn::utils::clip_grad_norm_(model->parameters(), 1.0);
    optimizer.step();

    torch::NoGradGuard no_grad;
    model->log_scale.clamp_max_(std::log(max_scale));  // mended
    return loss.item<double>();
  }

  double train(const Pairs& pairs, int steps) {
    double loss = 0;
    for (int i = 0; i < steps; ++i) loss = step(pairs);
    return loss;
  }
};

// %% check
const auto scale_of = [](Matcher& model) { return model->scale().item<double>(); };
const Pairs pairs = make_pairs(16);
Training training(3);
check::trying("Training training(/*max_scale=*/3);\ntraining.train(pairs, 2);");
training.train(pairs, 2);
const double early = scale_of(training.model);
check::then("training.train(pairs, 60);");
double highest = 0;
for (int i = 0; i < 60; ++i) {
  training.train(pairs, 1);
  highest = std::max(highest, scale_of(training.model));
}
check::require(highest < 3.001, "at most 3", highest,
               "[no-limit] The scale went above `max_scale`.");
check::require(highest > std::min(early + 0.01, 2.999),
               check::say("a scale that grows from ", early), highest,
               "[stuck] One of the model's parameters still does not learn.");

check::then("// load the model's state dict into a new Matcher");
Training other(3);
torchbook::load_state_dict(*other.model, torchbook::state_dict(*training.model));
check::require(std::abs(scale_of(other.model) - scale_of(training.model)) < 1e-4,
               scale_of(training.model), scale_of(other.model),
               "[member-differs] The model computes with one scale, and would save another.");

check::then("// 40 steps on captions that belong to other pictures");
double lowest = highest;
for (int i = 0; i < 40; ++i) {
  training.train({pairs.pictures, pairs.captions.index_select(0, torch::randperm(16))}, 1);
  lowest = std::min(lowest, scale_of(training.model));
}
check::require(lowest < highest - 0.05, check::say("a scale that falls from ", highest), lowest,
               "[stuck-at-limit] The scale reaches its limit, and cannot come back. "
               "Does it get a gradient there, and does the step's change last?");

check::trying("Training training;\n// divide every parameter by 100\ntraining.step(pairs);");
Training steep;
for (const auto& parameter : steep.model->parameters()) parameter.detach().div_(100);
steep.step(pairs);
const double norm = torch::nn::utils::clip_grad_norm_(steep.model->parameters(), INFINITY);
check::require(norm < 1.001, "a norm of at most 1", norm,
               "[no-clipping] The scale is right, but the gradients are no longer clipped.");
