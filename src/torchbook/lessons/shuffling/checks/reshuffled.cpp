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
