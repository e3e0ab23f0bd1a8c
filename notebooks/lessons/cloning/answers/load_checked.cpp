// %% right
void load_checked(torch::nn::Module& module, const State& state) {
  std::vector<std::pair<torch::Tensor, torch::Tensor>> writes;
  for (const auto& named : {module.named_buffers(), module.named_parameters()}) {
    for (const auto& item : named) {
      if (!state[item.key()].is_same_size(*item)) throw std::runtime_error(item.key());
      writes.emplace_back(item->detach(), state[item.key()].detach());
    }
  }
  if (writes.size() != state.size()) throw std::runtime_error("unexpected keys");
  for (auto& [to, from] : writes) to.copy_(from);
}

// %% wrong: accepted
void load_checked(torch::nn::Module& module, const State& state) {
  auto own = module.named_parameters();
  own.update(module.named_buffers());
  for (auto& item : own) item->detach().copy_(state[item.key()]);
}

// %% wrong: half-loaded
void load_checked(torch::nn::Module& module, const State& state) {
  auto own = module.named_parameters();
  own.update(module.named_buffers());
  for (auto& item : own) {
    TORCH_CHECK(state[item.key()].sizes() == item->sizes(), "wrong shape");
    item->detach().copy_(state[item.key()]);
  }
}

// %% right
// - TORCH_CHECK(own.contains(item.key()), "unexpected key ", item.key());
// + if (!own.find(item.key())) throw item.key();

// %% wrong: refuses-buffers
// - own.update(module.named_buffers());
// +
// %% wrong: refuses-buffers
// - own.update(module.named_buffers());
// +

// %% wrong: aborts
// - TORCH_CHECK(own.contains(item.key()), "unexpected key ", item.key());
// + assert(own.contains(item.key()));

// %% wrong: same-count
// - .sizes()
// + .numel()

// %% wrong: requires-grad
// - for (auto& item : own) item.value().copy_(state[item.key()]);
// + for (auto& item : own) item.value().copy_(state[item.key()]); for (auto& p : module.parameters()) p.requires_grad_();

// %% wrong: mode-changed
// - torch::NoGradGuard no_grad;
// + torch::NoGradGuard no_grad; module.eval();
