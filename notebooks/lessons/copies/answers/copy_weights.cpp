// %% right
void copy_weights(torch::nn::Module& target, const torch::nn::Module& source) {
  for (auto& item : target.named_parameters()) {
    item.value().detach() = source.named_parameters()[item.key()].detach();
  }
}

// %% wrong: did not change
void copy_weights(torch::nn::Module& target, const torch::nn::Module& source) {
  auto to = target.parameters(), from = source.parameters();
  for (size_t i = 0; i < from.size(); ++i) to[i] = from[i].detach().clone();
}

// %% wrong: now share memory
void copy_weights(torch::nn::Module& target, const torch::nn::Module& source) {
  auto to = target.parameters(), from = source.parameters();
  for (size_t i = 0; i < from.size(); ++i) to[i].set_data(from[i]);
}

// %% wrong: Autograd refused
void copy_weights(torch::nn::Module& target, const torch::nn::Module& source) {
  auto to = target.parameters(), from = source.parameters();
  for (size_t i = 0; i < from.size(); ++i) to[i].copy_(from[i]);
}

// %% right
// - to[i].copy_(from[i]);
// + to[i].zero_().add_(from[i]);

// %% wrong: Does the loop reach them all?
// - i < from.size()
// + i < 2
