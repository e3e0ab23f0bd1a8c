// A sampler that reshuffles every epoch, exactly as Python's DistributedSampler does.
#pragma once

#include <torch/data/dataloader/stateless.h>
#include <torch/data/samplers/base.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

namespace torchbook {

namespace detail {
class LoaderSampler;
}

/// One rank's share of a shuffled dataset. Copies share one epoch, so `set_epoch`, `save` and
/// `load` on your object reach the copy that `make_data_loader` took.
///
///     torchbook::EpochSampler sampler(size, num_replicas, rank);
///     auto loader = torch::data::make_data_loader(dataset, sampler, batch_size);
///     for (size_t epoch = sampler.epoch(); epoch < epochs; ++epoch) {
///       sampler.set_epoch(epoch);
///       for (auto& batch : *loader) { ... }
///     }
class EpochSampler final : public torch::data::samplers::Sampler<> {
 public:
  explicit EpochSampler(size_t size, size_t num_replicas = 1, size_t rank = 0, uint64_t seed = 0,
                        bool drop_last = false);

  // Declaring these makes a move a copy, so that a sampler moved into a loader still steers it.
  EpochSampler(const EpochSampler&) = default;
  EpochSampler& operator=(const EpochSampler&) = default;

  /// Chooses the order of the next pass. A pass that is under way keeps its order.
  void set_epoch(size_t epoch);
  /// The next pass begins after the first `position` of this rank's indices. Later ones are whole.
  void set_epoch(size_t epoch, size_t position);
  size_t epoch() const;
  /// How many of this rank's indices your loop has received in this epoch.
  size_t position() const;

  /// Begins a pass: from the start, or from the saved place if this is the first since `load`.
  void reset(std::optional<size_t> new_size = std::nullopt) override;
  std::optional<std::vector<size_t>> next(size_t batch_size) override;

  /// Records the epoch, and the place of whichever copy moved last. Batches that a loader's
  /// workers have fetched ahead do not count until your loop receives them.
  void save(torch::serialize::OutputArchive& archive) const override;

  /// Resumes at the saved place. Any rank may load what any other saved.
  void load(torch::serialize::InputArchive& archive) override;

 private:
  friend class detail::LoaderSampler;
  struct Shared;

  // One walk through an epoch. Each copy has its own, as each Python iterator does.
  struct Pass {
    at::Tensor permutation;  // undefined until the pass begins
    uint64_t version = 0;    // of the shared state when it began
    size_t start = 0, position = 0, end = 0;
    size_t requests = 0;  // calls of next()
  };

  void begin_pass();
  size_t received(size_t batch_size) const;

  std::shared_ptr<Shared> shared_;
  Pass pass_;
  std::optional<torch::data::FullDataLoaderOptions> loader_;  // set in a loader's copy
};

namespace detail {

/// The copy inside a loader, which knows how far ahead of the training loop that loader reads.
class LoaderSampler {
 public:
  using BatchRequestType = EpochSampler::BatchRequestType;

  LoaderSampler(const EpochSampler& sampler, const torch::data::DataLoaderOptions& options)
      : sampler_(sampler) {
    sampler_.loader_.emplace(options);
  }
  void reset() { sampler_.reset(); }
  std::optional<BatchRequestType> next(size_t batch_size) { return sampler_.next(batch_size); }

 private:
  EpochSampler sampler_;
};

}  // namespace detail
}  // namespace torchbook

namespace torch::data {

/// libtorch's own loader, except that the sampler is shown the options. Without them `save` would
/// count prefetched batches as done, and a resumed job would skip them.
template <typename Dataset>
class StatelessDataLoader<Dataset, torchbook::EpochSampler>
    : public StatelessDataLoader<Dataset, torchbook::detail::LoaderSampler> {
 public:
  StatelessDataLoader(Dataset dataset, const torchbook::EpochSampler& sampler,
                      DataLoaderOptions options)
      : StatelessDataLoader<Dataset, torchbook::detail::LoaderSampler>(
            std::move(dataset), {sampler, options}, options) {}
};

}  // namespace torch::data
