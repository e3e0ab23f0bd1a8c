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
     {std::array<size_t, 4>{16, 2, 0, 3}, std::array<size_t, 4>{25, 3, 2, 5}}) {
  const auto order_of = [&, size = size, replicas = replicas](size_t rank, size_t epoch) {
    DistributedRandomSampler alone(size, replicas, rank);
    alone.set_epoch(epoch);
    alone.reset();
    const auto indices = alone.next(size).value();
    return Order(indices.begin(), indices.end());
  };

  check::trying("reshuffled(/*size=*/", size, ", /*replicas=*/", replicas, ", /*rank=*/", rank,
                ", /*epochs=*/", epochs, ")");
  const std::vector<Order> orders = reshuffled(size, replicas, rank, epochs);
  check::require(orders.size() == epochs, check::say(epochs, " orders"), orders.size(),
                 "[count] There should be one order for each epoch.");
  for (size_t epoch = 0; epoch < epochs; ++epoch) {
    const Order seen = orders[epoch], expected = order_of(rank, epoch);
    const auto require = [&](bool condition, const char* name, const auto&... mistake) {
      check::require(seen == expected || condition, expected, seen, name, " Epoch ", epoch,
                     mistake...);
    };
    require(seen.size() != size, "[whole-set]",
            " has the whole data set, not this rank's share. Does the loader get a sampler that "
            "knows `replicas` and `rank`?");
    require(seen.size() == expected.size(), "[share-size]", " has ", seen.size(),
            " items, but this rank's share is ", expected.size(), ".");
    require(epoch == 0 || orders.back() != order_of(rank, 0), "[first-order]",
            " still has the order of epoch 0. The sampler that the loader resets has not heard of "
            "the epoch. Is it the one that you told?");
    require(epoch == 0 || orders.back() != order_of(rank, epochs - 2), "[epoch-late]",
            " has the order of the epoch before: each comes one epoch late. At what moment does "
            "the loader learn the epoch?");
    require(seen != order_of(rank, epoch + 1), "[epoch-early]",
            " has the order of the next epoch. Epochs count from 0.");
    require(seen != order_of(0, epoch), "[other-rank]", " has the order that belongs to rank 0.");
    require(!std::ranges::is_permutation(seen, expected), "[shuffled-again]",
            " has the right items, but not in the sampler's order. Are they shuffled again?");
    require(false, "[other-items]",
            " has the right number of items, but not those that the sampler gives this rank in "
            "that epoch.", epoch ? " The earlier epochs are right." : "");
  }
}
