// %% hints
// - With the other parts sound, the first C++ epoch is right and the second is not. In a probe,
//   print what a loader delivers in each of three epochs.
// - As in lesson 5, the loader holds a copy of the data set. Both start with handles to one tensor.
//   Do they still, after `set_epoch`?
// - Write the new order into the tensor that both hold.
// %% explanation
// This was lesson 5's fault. `make_data_loader` copied the data set, and the two copies did share
// `order`, until `set_epoch` pointed one handle at a new tensor. The loader kept the old one, and
// repeated its first epoch. A write reaches both.

// %% starter
struct Rows : torch::data::Dataset<Rows, int64_t> {
  int64_t seed;
  torch::Tensor order;  // a handle, so that copies of the data set can share it

  Rows(int64_t count, int64_t seed, int64_t epoch) : seed(seed), order(torch::arange(count)) {
    set_epoch(epoch);
  }
  void set_epoch(int64_t epoch) {
    auto generator = at::make_generator<at::CPUGeneratorImpl>(seed + epoch);
    order = torch::randperm(order.numel(), generator, torch::kLong);
  }
  int64_t get(size_t i) override { return order[i].item<int64_t>(); }
  std::optional<size_t> size() const override { return order.numel(); }
};

// %% solution
struct Rows : torch::data::Dataset<Rows, int64_t> {
  int64_t seed;
  torch::Tensor order;  // a handle, so that copies of the data set can share it

  Rows(int64_t count, int64_t seed, int64_t epoch) : seed(seed), order(torch::arange(count)) {
    set_epoch(epoch);
  }
  void set_epoch(int64_t epoch) {
    auto generator = at::make_generator<at::CPUGeneratorImpl>(seed + epoch);
    order.copy_(torch::randperm(order.numel(), generator, torch::kLong));
  }
  int64_t get(size_t i) override { return order[i].item<int64_t>(); }
  std::optional<size_t> size() const override { return order.numel(); }
};

// %% check
using Order = std::vector<int64_t>;

auto in_python = [](int64_t count, int64_t seed, int64_t epoch) {
  auto generator = at::make_generator<at::CPUGeneratorImpl>(seed + epoch);
  auto order = torch::randperm(count, generator, torch::kLong);
  return Order(order.data_ptr<int64_t>(), order.data_ptr<int64_t>() + count);
};

for (auto [count, seed, first] : {std::array<int64_t, 3>{12, 0, 0}, {31, 1000, 3}}) {
  Rows rows(count, seed, first);
  check::require(rows.size() == size_t(count), "`size()` should be `count`.");
  auto loader =
      torch::data::make_data_loader(rows, torch::data::samplers::SequentialSampler(count), 5);
  auto one_pass = [&] {
    Order seen;
    for (auto& batch : *loader) seen.insert(seen.end(), batch.begin(), batch.end());
    return seen;
  };

  const Order start = one_pass();
  check::require(start == in_python(count, seed, first), "Constructed with seed ", seed,
                 " and epoch ", first, ", it does not give Python's order for that epoch.");
  for (int64_t epoch : {first + 1, first + 2, first + 2, int64_t(9), first}) {
    rows.set_epoch(epoch);
    const Order seen = one_pass();
    if (seen == in_python(count, seed, epoch)) continue;
    check::require(seen != start, "After `set_epoch(", epoch, ")`, the loader still gives the "
                   "order of epoch ", first, ". What does its copy of the data set hold?");
    check::wrong("In epoch ", epoch, " the order changes, but not to Python's. It should depend "
                 "on `seed + epoch` alone, and not on the epochs before.");
  }

  Rows other(count, seed, first);
  other.set_epoch(first + 5);
  check::require(one_pass() == start,
                 "Two data sets that were constructed separately change each other's order. Only "
                 "copies should share it.");
}
