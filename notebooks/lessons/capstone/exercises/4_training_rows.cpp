// %% hints
// - With the other pieces correct, the first C++ epoch is right and the second is not. In a
//   probe, print what a loader delivers in each of three epochs.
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

for (auto [count, seed, first] : {std::array<int64_t, 3>{10, 0, 0}, {13, 1000, 3}}) {
  const auto in_python = [count = count, seed = seed](int64_t epoch) {
    auto generator = at::make_generator<at::CPUGeneratorImpl>(seed + epoch);
    auto order = torch::randperm(count, generator, torch::kLong);
    return Order(order.data_ptr<int64_t>(), order.data_ptr<int64_t>() + count);
  };
  check::trying("Rows rows(/*count=*/", count, ", /*seed=*/", seed, ", /*epoch=*/", first,
                ")\n// make a loader from it, and read one pass after each step");
  const auto cause = [&, seed = seed](const Order& seen, int64_t epoch) -> std::string {
    if (std::ranges::is_sorted(seen)) return "[unshuffled] The rows are not shuffled at all.";
    for (int64_t used : {seed, epoch, seed * epoch, seed + epoch - 1, seed + epoch + 1}) {
      if (seen != in_python(used - seed)) continue;
      return check::say("[other-seed] This is the order for a seed of ", used,
                        ", and `seed + epoch` is ", seed + epoch, ".");
    }
    return "[other-order] Python calls `randperm` once, with a new generator whose seed is "
           "`seed + epoch`. The epochs before play no part.";
  };
  const auto global_state = [] { return at::detail::getDefaultCPUGenerator().get_state(); };
  torch::rand(1);  // so that the state is not one that the answer could set again
  const auto before = global_state();
  Rows rows(count, seed, first);
  check::require(global_state().equal(before), "its state as before", "a new state",
                 "[global-generator] `Rows` used or seeded the global generator, which everything "
                 "else also holds. Give `randperm` a generator of its own.");
  check::require(rows.size() == size_t(count), count, rows.size().value_or(0),
                 "[size] `size()` is wrong.");
  auto loader =
      torch::data::make_data_loader(rows, torch::data::samplers::SequentialSampler(count), 5);
  auto one_pass = [&] {
    Order seen;
    for (auto& batch : *loader) seen.insert(seen.end(), batch.begin(), batch.end());
    return seen;
  };

  const Order start = one_pass();
  check::require(start == in_python(first), in_python(first), start,
                 "A new data set does not give Python's order for its seed and epoch. ",
                 cause(start, first));
  for (int64_t epoch : {first + 1, first + 2, first + 2, int64_t(9), first}) {
    check::then("rows.set_epoch(", epoch, ")");
    rows.set_epoch(epoch);
    const Order seen = one_pass();
    check::require(
        seen == in_python(epoch), in_python(epoch), seen,
        seen == start
            ? "[first-order] The loader still gives the order of its first epoch. Its copy of the "
              "data set holds the old tensor, and `=` on your handle does not write into that."
            : "The loader's order changes, but not to Python's. " + cause(seen, epoch));
  }

  check::then("// construct another Rows, and set its epoch to ", first + 5);
  Rows other(count, seed, first);
  other.set_epoch(first + 5);
  const Order seen = one_pass();
  check::require(seen == start, start, seen,
                 "[shared-by-all] Two data sets that were constructed separately change each "
                 "other's order. Only copies should share it.");
}
