// The orders depend on the C++ standard library, so they are asked of libtorch, never written down.
const auto order_of = [](size_t epoch) {
  DistributedRandomSampler alone(60, 3, 1);
  alone.set_epoch(epoch);
  alone.reset();
  const auto indices = alone.next(60).value();
  return Order(indices.begin(), indices.end());
};

for (size_t workers : {0, 2}) {
  SharedSampler sampler(60, 3, 1), unrelated(60, 3, 1);
  auto loader = make_data_loader(Numbers(60), sampler, DataLoaderOptions(4).workers(workers));
  check::require(one_pass(loader) == order_of(0),
                 "Before any `set_epoch`, a new sampler should give the order of epoch 0.");
  for (size_t epoch : {5, 2, 2}) {
    sampler.set_epoch(epoch);
    const Order seen = one_pass(loader);
    check::require(seen != order_of(0), "`set_epoch(", epoch,
                   ")` did not reach the loader's copy. The two must lead to one number, and "
                   "`set_epoch` must write into that number, not replace it.");
    check::require(seen == order_of(epoch), "The order changed, but it is not that of epoch ",
                   epoch, ". Use the epoch that was set: a resumed job does not count from 0.");
    unrelated.set_epoch(9);
    check::require(one_pass(loader) == seen,
                   "Setting the epoch of an unrelated sampler changed this one. Only copies of "
                   "one sampler should share, so the epoch cannot be static or global.");
  }
}
