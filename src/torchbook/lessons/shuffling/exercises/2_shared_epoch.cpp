// %% hints
// - Only the member `wanted` and its two uses need to change. Which members of the struct in the
//   prediction were shared by its copy?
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
