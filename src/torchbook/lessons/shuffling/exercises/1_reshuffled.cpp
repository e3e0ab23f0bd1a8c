// %% hints
// - `sampler` says that its epoch is 1, and the sampler that the loader resets says 0. Can those be
//   one object?
// - In C++, passing an object to a function copies it, unless the parameter is a reference. When
//   does the loader get its sampler, and what is the epoch at that moment?
// - One line has to move: make the loader after the epoch has been set.
// %% explanation
// `make_data_loader` keeps a copy of the sampler, so the epoch that counts is the one at the moment
// of that call. A loader that is made after `set_epoch` copies the new epoch.

// %% given
using namespace torch::data;
using samplers::DistributedRandomSampler;
using Order = std::vector<int64_t>;

struct Numbers : Dataset<Numbers, int64_t> {  // item i is the number i
  size_t count;
  explicit Numbers(size_t n) : count(n) {}
  int64_t get(size_t i) override { return i; }
  std::optional<size_t> size() const override { return count; }
};

Order one_pass(auto& loader) {
  Order seen;
  for (auto& batch : *loader) seen.insert(seen.end(), batch.begin(), batch.end());
  return seen;
}

// %% starter
std::vector<Order> reshuffled(size_t size, size_t replicas, size_t rank, size_t epochs) {
  std::vector<Order> orders;
  DistributedRandomSampler sampler(size, replicas, rank);
  auto loader = make_data_loader(Numbers(size), sampler, /*batch_size=*/2);
  for (size_t epoch = 0; epoch < epochs; ++epoch) {
    sampler.set_epoch(epoch);
    orders.push_back(one_pass(loader));
  }
  return orders;
}

// %% solution
std::vector<Order> reshuffled(size_t size, size_t replicas, size_t rank, size_t epochs) {
  std::vector<Order> orders;
  DistributedRandomSampler sampler(size, replicas, rank);
  for (size_t epoch = 0; epoch < epochs; ++epoch) {
    sampler.set_epoch(epoch);
    auto loader = make_data_loader(Numbers(size), sampler, /*batch_size=*/2);
    orders.push_back(one_pass(loader));
  }
  return orders;
}

// %% check
// The orders depend on the C++ standard library, so they are asked of libtorch, never written down.
for (auto [size, replicas, rank, epochs] :
     {std::array<size_t, 4>{40, 2, 0, 3}, std::array<size_t, 4>{51, 3, 2, 5}}) {
  std::vector<Order> expected;
  for (size_t epoch = 0; epoch < epochs; ++epoch) {
    DistributedRandomSampler alone(size, replicas, rank);
    alone.set_epoch(epoch);
    alone.reset();
    const auto indices = alone.next(size).value();
    expected.emplace_back(indices.begin(), indices.end());
  }

  const std::vector<Order> orders = reshuffled(size, replicas, rank, epochs);
  check::require(orders.size() == epochs, "Expected an order for each of ", epochs,
                 " epochs, but got ", orders.size(), ".");
  check::require(orders[0].size() == expected[0].size(), "Rank ", rank, " saw ", orders[0].size(),
                 " items, but its share is ", expected[0].size(), ". Keep the distributed sampler.");
  check::require(orders[2] != orders[0],
                 "Epoch 2 still has the order of epoch 0. The sampler that the loader resets has "
                 "not heard of the new epoch. Is it the one that you told?");
  check::require(orders[2] != expected[1],
                 "The order changes, but one epoch late: epoch 2 has the order of epoch 1. At "
                 "what moment does the loader learn the epoch?");
  check::require(orders == expected,
                 "The order changes, but is not what the sampler gives for this rank and epoch, "
                 "so the ranks could not agree on who takes which items.");
}
