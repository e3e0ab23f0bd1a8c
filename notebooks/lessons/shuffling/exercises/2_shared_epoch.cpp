// %% hints
// - Only the member `wanted` and its two uses need to change. Which members of `Epochs`, in the
//   last prediction, were shared by its copy?
// - `std::make_shared<size_t>(0)` makes a number and a pointer to it. Call it once, where the
//   member is declared, or the pointer leads nowhere and the program crashes. After that, read and
//   write the number as `*wanted`.
// %% explanation
// The loader still copies the sampler, but a copy of the pointer leads to the same number.
// `*wanted = epoch` writes into it, whereas `wanted = ...` would rebind your pointer and leave the
// loader's behind. A static member would share too much: with every sampler.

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
struct SharedSampler : DistributedRandomSampler {
  using DistributedRandomSampler::DistributedRandomSampler;

  size_t wanted = 0;
  void set_epoch(size_t epoch) { wanted = epoch; }

  void reset(std::optional<size_t> new_size = std::nullopt) override {
    DistributedRandomSampler::set_epoch(wanted);
    DistributedRandomSampler::reset(new_size);
  }
};

// %% solution
struct SharedSampler : DistributedRandomSampler {
  using DistributedRandomSampler::DistributedRandomSampler;

  std::shared_ptr<size_t> wanted = std::make_shared<size_t>(0);
  void set_epoch(size_t epoch) { *wanted = epoch; }

  void reset(std::optional<size_t> new_size = std::nullopt) override {
    DistributedRandomSampler::set_epoch(*wanted);
    DistributedRandomSampler::reset(new_size);
  }
};

// %% check
// The orders depend on the C++ standard library, so they are asked of libtorch, never written down.
const auto order_of = [](size_t epoch) {
  DistributedRandomSampler alone(27, 3, 1);
  alone.set_epoch(epoch);
  alone.reset();
  const auto indices = alone.next(27).value();
  return Order(indices.begin(), indices.end());
};

for (const char* sign : {"SIGSEGV", "SIGABRT", "!= nullptr"}) {
  check::explain(
      sign, "[null-pointer] It crashed, as it does when a pointer leads nowhere. A `shared_ptr` is "
            "null until it is given a value, such as `std::make_shared<size_t>(0)`.");
}
for (size_t workers : {0, 2}) {
  check::trying("SharedSampler sampler(27, 3, 1), unrelated(27, 3, 1)\nloader = "
                "make_data_loader(Numbers(27), sampler, ...)  // ",
                workers, " workers");
  SharedSampler sampler(27, 3, 1), unrelated(27, 3, 1);
  auto loader = make_data_loader(Numbers(27), sampler, DataLoaderOptions(4).workers(workers));
  check::then("one_pass(loader)");
  const Order first = one_pass(loader);
  check::require(
      first == order_of(0), order_of(0), first,
      "[other-start] Before any `set_epoch`, a new sampler should give the order of epoch 0.");
  for (size_t epoch : {5, 2, 2, 0}) {
    check::then("sampler.set_epoch(", epoch, "), one_pass(loader)");
    sampler.set_epoch(epoch);
    const Order seen = one_pass(loader), expected = order_of(epoch);
    std::string mistake =
        "[other-order] The loader's order changes, but not to that of the epoch set last.";
    for (size_t other = 0; other < 20; ++other) {
      if (seen != order_of(other)) continue;
      mistake += check::say(" [other-epoch] It is that of epoch ", other, ".");
    }
    check::require(seen == expected, expected, seen,
                   seen == first
                       ? "[first-order] `set_epoch` did not reach the loader's copy. The two must "
                         "lead to one number, and `set_epoch` must write into that number."
                       : mistake);
    check::then("unrelated.set_epoch(9), one_pass(loader)");
    unrelated.set_epoch(9);
    const Order again = one_pass(loader);
    check::require(again == expected, expected, again,
                   again == order_of(9)
                       ? "[shared-by-all] Setting the epoch of an unrelated sampler changed this "
                         "one, as happens when the epoch is static or global."
                   : again == order_of(epoch + 1)
                       ? "[counts-passes] A second pass has the order of the next epoch. Only "
                         "`set_epoch` should change the epoch, and `reset` should not."
                       : "[second-pass] A second pass in the same epoch gave another order.");
  }
  check::then("sampler.set_epoch(7), one_pass(a new loader)");
  sampler.set_epoch(7);
  auto later = make_data_loader(Numbers(27), sampler, 4);
  const Order seen = one_pass(later);
  check::require(seen == order_of(7), order_of(7), seen,
                 "[later-loader] The first loader follows `set_epoch`, but one that is made after "
                 "it does not.");
}
