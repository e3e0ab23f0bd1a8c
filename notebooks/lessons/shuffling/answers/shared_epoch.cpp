// %% right
struct SharedSampler : DistributedRandomSampler {
  using DistributedRandomSampler::DistributedRandomSampler;

  torch::Tensor wanted = torch::tensor(0);
  void set_epoch(size_t epoch) { wanted.fill_(static_cast<int64_t>(epoch)); }

  void reset(std::optional<size_t> new_size = std::nullopt) override {
    DistributedRandomSampler::set_epoch(wanted.item<int64_t>());
    DistributedRandomSampler::reset(new_size);
  }
};

// %% wrong: first-order
struct SharedSampler : DistributedRandomSampler {
  using DistributedRandomSampler::DistributedRandomSampler;

  std::shared_ptr<size_t> wanted = std::make_shared<size_t>(0);
  void set_epoch(size_t epoch) { wanted = std::make_shared<size_t>(epoch); }

  void reset(std::optional<size_t> new_size = std::nullopt) override {
    DistributedRandomSampler::set_epoch(*wanted);
    DistributedRandomSampler::reset(new_size);
  }
};

// %% wrong: shared-by-all
struct SharedSampler : DistributedRandomSampler {
  using DistributedRandomSampler::DistributedRandomSampler;

  static inline size_t wanted = 0;
  void set_epoch(size_t epoch) { wanted = epoch; }

  void reset(std::optional<size_t> new_size = std::nullopt) override {
    DistributedRandomSampler::set_epoch(wanted);
    DistributedRandomSampler::reset(new_size);
  }
};

// %% wrong: other-epoch
struct SharedSampler : DistributedRandomSampler {
  using DistributedRandomSampler::DistributedRandomSampler;

  size_t wanted = 0;
  void set_epoch(size_t epoch) { wanted = epoch; }

  void reset(std::optional<size_t> new_size = std::nullopt) override {
    DistributedRandomSampler::set_epoch(wanted++);
    DistributedRandomSampler::reset(new_size);
  }
};

// %% right
// - std::make_shared<size_t>(0)
// + std::shared_ptr<size_t>(new size_t())

// %% wrong: null-pointer
// - = std::make_shared<size_t>(0)
// +
// %% wrong: other-epoch
// - *wanted = epoch
// + *wanted += epoch

// %% wrong: counts-passes
// - set_epoch(*wanted)
// + set_epoch((*wanted)++)
