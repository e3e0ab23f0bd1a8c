#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/randperm.h>
#include <torch/serialize/archive.h>
#include <torchbook/sampler.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <stdexcept>
#include <string>

namespace torchbook {
namespace {

template <typename... Parts>
[[noreturn]] void sampler_fail(const Parts&... parts) {
  throw std::invalid_argument(c10::str("EpochSampler: ", parts...));
}

// A negative argument arrives as a huge size_t. This gives back what the caller wrote.
int64_t sampler_signed(uint64_t value) { return static_cast<int64_t>(value); }

void sampler_check_size(size_t size) {
  if (sampler_signed(size) < 0) {
    sampler_fail("size must be 0 or more, but is ", sampler_signed(size),
                 ". Pass the number of items in the data set.");
  }
}

uint64_t sampler_read(torch::serialize::InputArchive& archive, const std::string& name) {
  c10::IValue value;
  if (!archive.try_read("sampler_" + name, value) || !value.isInt()) {
    sampler_fail("expected an integer 'sampler_", name,
                 "' in the archive, but found none. Load an archive that EpochSampler saved.");
  }
  return static_cast<uint64_t>(value.toInt());
}

}  // namespace

struct EpochSampler::Shared {
  std::mutex mutex;
  size_t size = 0, num_replicas = 1, rank = 0;
  uint64_t seed = 0;
  bool drop_last = false;

  size_t epoch = 0;
  size_t position = 0;    // how many of this rank's indices the training loop has received
  bool resuming = false;  // the next pass begins at `position`
  bool in_order = true;   // what the loop has received is the first `position` indices
  uint64_t version = 0;   // a pass begun under an older version no longer reports its place

  size_t share() const { return size / num_replicas + (!drop_last && size % num_replicas != 0); }

  // What must be the same for a saved place to mean the same items.
  std::array<std::pair<std::string, uint64_t>, 4> settings() const {
    return {{{"size", size}, {"num_replicas", num_replicas}, {"seed", seed},
             {"drop_last", drop_last}}};
  }

  void require_in_order() const {
    if (!in_order) {
      sampler_fail("cannot save in mid-epoch, because the loader has enforce_ordering(false) and "
                   "hands over its batches in any order. Save between epochs, or enforce "
                   "ordering.");
    }
  }

  void go_to(size_t new_epoch, size_t new_position) {
    epoch = new_epoch;
    position = new_position;
    resuming = new_position > 0;
    in_order = true;
    ++version;
  }
};

EpochSampler::EpochSampler(size_t size, size_t num_replicas, size_t rank, uint64_t seed,
                           bool drop_last)
    : shared_(std::make_shared<Shared>()) {
  sampler_check_size(size);
  if (sampler_signed(num_replicas) < 1) {
    sampler_fail("num_replicas must be at least 1, but is ", sampler_signed(num_replicas),
                 ". Pass 1 for a single process.");
  }
  if (rank >= num_replicas) {
    sampler_fail("rank must be from 0 to ", num_replicas - 1, " when num_replicas is ",
                 num_replicas, ", but is ", sampler_signed(rank),
                 ". The arguments are size, num_replicas, rank, and ranks count from 0.");
  }
  shared_->size = size;
  shared_->num_replicas = num_replicas;
  shared_->rank = rank;
  shared_->seed = seed;
  shared_->drop_last = drop_last;
}

void EpochSampler::set_epoch(size_t epoch) {
  const std::lock_guard lock(shared_->mutex);
  // A resumed training loop sets the epoch that was just loaded, and must not lose its place.
  if (epoch != shared_->epoch) shared_->go_to(epoch, 0);
}

void EpochSampler::set_epoch(size_t epoch, size_t position) {
  const std::lock_guard lock(shared_->mutex);
  if (position > shared_->share()) {
    sampler_fail("position must be from 0 to ", shared_->share(), ", but is ",
                 sampler_signed(position), ". Count this rank's items within the epoch.");
  }
  shared_->go_to(epoch, position);
  pass_ = {};
}

size_t EpochSampler::position() const {
  const std::lock_guard lock(shared_->mutex);
  shared_->require_in_order();
  return shared_->position;
}

size_t EpochSampler::epoch() const {
  const std::lock_guard lock(shared_->mutex);
  return shared_->epoch;
}

void EpochSampler::reset(std::optional<size_t> new_size) {
  const std::lock_guard lock(shared_->mutex);
  if (new_size && *new_size != shared_->size) {
    sampler_check_size(*new_size);
    shared_->size = *new_size;
    shared_->go_to(shared_->epoch, 0);
  }
  begin_pass();
}

// The caller holds the lock.
void EpochSampler::begin_pass() {
  Shared& shared = *shared_;
  pass_ = {};  // frees the last permutation before the next is made
  const auto generator = at::make_generator<at::CPUGeneratorImpl>(shared.seed + shared.epoch);
  const size_t start = shared.resuming ? shared.position : 0;
  pass_ = {.permutation = at::randperm(sampler_signed(shared.size), generator, at::kLong),
           .version = shared.version,
           .start = start,
           .position = start,
           .end = shared.share()};
  shared.position = start;
  shared.in_order = true;
}

std::optional<std::vector<size_t>> EpochSampler::next(size_t batch_size) {
  if (batch_size == 0) sampler_fail("batch_size must be at least 1, but is 0.");
  Shared& shared = *shared_;
  const std::lock_guard lock(shared.mutex);
  if (!pass_.permutation.defined()) begin_pass();

  // Ranks take turns along the permutation. Wrapping round its end is Python's padding.
  const int64_t* permutation = pass_.permutation.const_data_ptr<int64_t>();
  const auto size = static_cast<size_t>(pass_.permutation.numel());
  std::vector<size_t> indices(std::min(batch_size, pass_.end - pass_.position));
  for (size_t& index : indices) {
    const size_t turn = shared.rank + pass_.position++ * shared.num_replicas;
    index = static_cast<size_t>(permutation[turn < size ? turn : turn % size]);
  }
  ++pass_.requests;

  if (pass_.version == shared.version) {
    shared.position = received(batch_size);
    shared.resuming = false;
    shared.in_order = !loader_ || loader_->workers < 2 || loader_->enforce_ordering ||
                      shared.position == pass_.start || shared.position == pass_.end;
  }
  if (indices.empty()) return std::nullopt;
  return indices;
}

// A loader with workers opens a pass by asking for max_jobs batches, or until one is refused.
// After that it asks exactly once for each batch that it hands to the training loop.
size_t EpochSampler::received(size_t batch_size) const {
  if (!loader_ || loader_->workers == 0) return pass_.position;
  const size_t items = pass_.end - pass_.start;
  const size_t batches = items / batch_size + (!loader_->drop_last && items % batch_size != 0);
  const size_t opening = std::min(loader_->max_jobs, batches + 1);
  if (pass_.requests <= opening) return pass_.start;
  const size_t handed = pass_.requests - opening;
  return handed >= batches ? pass_.end : pass_.start + handed * batch_size;
}

void EpochSampler::save(torch::serialize::OutputArchive& archive) const {
  const std::lock_guard lock(shared_->mutex);
  shared_->require_in_order();
  for (const auto& [name, value] : shared_->settings()) {
    archive.write("sampler_" + name, c10::IValue(sampler_signed(value)));
  }
  archive.write("sampler_epoch", c10::IValue(sampler_signed(shared_->epoch)));
  archive.write("sampler_position", c10::IValue(sampler_signed(shared_->position)));
}

void EpochSampler::load(torch::serialize::InputArchive& archive) {
  const std::lock_guard lock(shared_->mutex);
  for (const auto& [name, value] : shared_->settings()) {
    if (const uint64_t saved = sampler_read(archive, name); saved != value) {
      sampler_fail("this sampler has ", name, " ", value, ", but the archive was saved with ", name,
                   " ", saved, ", so its place would mean other items. Construct the sampler as "
                   "before, or call set_epoch instead of load to start an epoch afresh.");
    }
  }
  const size_t epoch = sampler_read(archive, "epoch");
  const size_t position = sampler_read(archive, "position");
  if (position > shared_->share()) {
    sampler_fail("the saved position must be from 0 to ", shared_->share(), ", but is ",
                 sampler_signed(position), ". The archive is damaged.");
  }
  shared_->go_to(epoch, position);
  pass_ = {};
}

}  // namespace torchbook
