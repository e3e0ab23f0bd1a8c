// %% right
void copy_weights(torch::nn::Module& target, const torch::nn::Module& source) {
  for (auto& item : target.named_parameters()) {
    item.value().detach() = source.named_parameters()[item.key()].detach();
  }
}

// %% wrong: unwritten
void copy_weights(torch::nn::Module& target, const torch::nn::Module& source) {
  auto to = target.parameters(), from = source.parameters();
  for (size_t i = 0; i < from.size(); ++i) to[i] = from[i].detach().clone();
}

// %% wrong: shared-memory
void copy_weights(torch::nn::Module& target, const torch::nn::Module& source) {
  auto to = target.parameters(), from = source.parameters();
  for (size_t i = 0; i < from.size(); ++i) to[i].set_data(from[i]);
}

// %% wrong: leaf-write
void copy_weights(torch::nn::Module& target, const torch::nn::Module& source) {
  auto to = target.parameters(), from = source.parameters();
  for (size_t i = 0; i < from.size(); ++i) to[i].copy_(from[i]);
}

// %% right
// - to[i].copy_(from[i]);
// + to[i].zero_().add_(from[i]);

// %% wrong: stops-early
// - i < from.size()
// + i < 2

// %% wrong: requires-grad
// - to[i].copy_(from[i])
// + to[i].copy_(from[i]).requires_grad_(true)

// %% wrong: grad-left-off
// - torch::NoGradGuard no_grad;
// + torch::GradMode::set_enabled(false);

// %% wrong: frozen-skipped
// - to[i].copy_(from[i])
// + if (to[i].requires_grad()) to[i].copy_(from[i])

// %% wrong: grad-changed
// - torch::NoGradGuard no_grad;
// + torch::NoGradGuard no_grad; target.zero_grad();

// %% wrong: mode-changed
// - torch::NoGradGuard no_grad;
// + torch::NoGradGuard no_grad; target.eval();

// %% wrong: mode-changed
// - torch::NoGradGuard no_grad;
// + torch::NoGradGuard no_grad; target.train();

// %% wrong: frozen-source-skipped
// - to[i].copy_(from[i])
// + if (from[i].requires_grad()) to[i].copy_(from[i])

// %% wrong: requires-grad
// - to[i].copy_(from[i]);
// + { to[i].copy_(from[i].requires_grad_(false)); from[i].requires_grad_(true); }
