// %% right
struct Rows : torch::data::Dataset<Rows, int64_t> {
  int64_t seed;
  torch::Tensor order;  // a handle, so that copies of the data set can share it

  Rows(int64_t count, int64_t seed, int64_t epoch) : seed(seed), order(torch::arange(count)) {
    set_epoch(epoch);
  }
  void set_epoch(int64_t epoch) {
    auto generator = at::make_generator<at::CPUGeneratorImpl>(seed + epoch);
    order.set_data(torch::randperm(order.numel(), generator, torch::kLong));
  }
  int64_t get(size_t i) override { return order[i].item<int64_t>(); }
  std::optional<size_t> size() const override { return order.numel(); }
};

// %% wrong: first-order
struct Rows : torch::data::Dataset<Rows, int64_t> {
  int64_t seed;
  torch::Tensor order;

  Rows(int64_t count, int64_t seed, int64_t epoch) : seed(seed), order(torch::arange(count)) {
    set_epoch(epoch);
  }
  void set_epoch(int64_t epoch) {
    auto generator = at::make_generator<at::CPUGeneratorImpl>(seed + epoch);
    order = torch::randperm(order.numel(), generator, torch::kLong).clone();
  }
  int64_t get(size_t i) override { return order[i].item<int64_t>(); }
  std::optional<size_t> size() const override { return order.numel(); }
};

// %% wrong: other-order
struct Rows : torch::data::Dataset<Rows, int64_t> {
  int64_t seed;
  torch::Tensor order;

  Rows(int64_t count, int64_t seed, int64_t epoch) : seed(seed), order(torch::arange(count)) {
    set_epoch(epoch);
  }
  void set_epoch(int64_t epoch) {
    auto generator = at::make_generator<at::CPUGeneratorImpl>(seed + epoch);
    order.copy_(order.index({torch::randperm(order.numel(), generator, torch::kLong)}));
  }
  int64_t get(size_t i) override { return order[i].item<int64_t>(); }
  std::optional<size_t> size() const override { return order.numel(); }
};

// %% wrong: shared-by-all
struct Rows : torch::data::Dataset<Rows, int64_t> {
  int64_t seed;
  static inline torch::Tensor order;

  Rows(int64_t count, int64_t seed, int64_t epoch) : seed(seed) {
    order = torch::arange(count);
    set_epoch(epoch);
  }
  void set_epoch(int64_t epoch) {
    auto generator = at::make_generator<at::CPUGeneratorImpl>(seed + epoch);
    order = torch::randperm(order.numel(), generator, torch::kLong);
  }
  int64_t get(size_t i) override { return order[i].item<int64_t>(); }
  std::optional<size_t> size() const override { return order.numel(); }
};

// %% right
// - order.copy_(torch::randperm(order.numel(), generator, torch::kLong));
// + torch::randperm_out(order, order.numel(), generator);

// %% wrong: other-seed
// - (seed + epoch)
// + (epoch)

// %% wrong: global-generator
// - auto generator = at::make_generator<at::CPUGeneratorImpl>(seed + epoch);
// + torch::manual_seed(seed + epoch);
// - generator, torch::kLong
// + torch::kLong
