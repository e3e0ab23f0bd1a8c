// %% right
struct Counting : DistributedRandomSampler {
  using DistributedRandomSampler::DistributedRandomSampler;
  void reset(std::optional<size_t> new_size = std::nullopt) override {
    DistributedRandomSampler::reset(new_size);
    set_epoch(epoch() + 1);
  }
};

std::vector<Order> reshuffled(size_t size, size_t replicas, size_t rank, size_t epochs) {
  auto loader = make_data_loader(Numbers(size), Counting(size, replicas, rank), 3);
  std::vector<Order> orders(epochs);
  for (auto& order : orders) order = one_pass(loader);
  return orders;
}

// %% wrong: first-order
std::vector<Order> reshuffled(size_t size, size_t replicas, size_t rank, size_t epochs) {
  std::vector<Order> orders;
  DistributedRandomSampler sampler(size, replicas, rank);
  auto loader = make_data_loader(Numbers(size), sampler, 2);
  for (size_t epoch = 0; epoch < epochs; ++epoch) {
    sampler.set_epoch(epoch);
    sampler.reset();
    orders.push_back(one_pass(loader));
  }
  return orders;
}

// %% wrong: epoch-late
std::vector<Order> reshuffled(size_t size, size_t replicas, size_t rank, size_t epochs) {
  std::vector<Order> orders;
  DistributedRandomSampler sampler(size, replicas, rank);
  for (size_t epoch = 0; epoch < epochs; ++epoch) {
    auto loader = make_data_loader(Numbers(size), sampler, 2);
    sampler.set_epoch(epoch);
    orders.push_back(one_pass(loader));
  }
  return orders;
}

// %% wrong: whole-set
std::vector<Order> reshuffled(size_t size, size_t replicas, size_t rank, size_t epochs) {
  auto loader = make_data_loader(Numbers(size), samplers::RandomSampler(size), 2);
  std::vector<Order> orders(epochs);
  for (auto& order : orders) order = one_pass(loader);
  return orders;
}

// %% right
// - sampler.set_epoch(epoch);
// + sampler = DistributedRandomSampler(size, replicas, rank); sampler.set_epoch(epoch);

// %% wrong: epoch-early
// - set_epoch(epoch)
// + set_epoch(epoch + 1)
// %% wrong: whole-set
// - sampler(size, replicas, rank)
// + sampler(size)
