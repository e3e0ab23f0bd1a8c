// Prints one line for each case: its name, a colon, and "ok" or the exception that it threw.
#include <torch/torch.h>
#include <torchbook/torchbook.h>

#include <iostream>
#include <sstream>

using torch::data::DataLoaderOptions;
using torchbook::EpochSampler;
using Indices = std::vector<size_t>;

struct Numbers : torch::data::Dataset<Numbers, size_t> {
  size_t get(size_t index) override { return index; }
  std::optional<size_t> size() const override { return std::nullopt; }
};

auto load_with(const EpochSampler& sampler, DataLoaderOptions options) {
  return torch::data::make_data_loader(Numbers{}, sampler, options);
}

void append(Indices& all, const Indices& more) { all.insert(all.end(), more.begin(), more.end()); }

Indices pass(auto& loader) {
  Indices all;
  for (auto& batch : *loader) append(all, batch);
  return all;
}

Indices rest(EpochSampler& sampler) { return sampler.next(SIZE_MAX).value_or(Indices{}); }

EpochSampler make(size_t epoch = 0, size_t rank = 1) {
  EpochSampler sampler(21, 2, rank, UINT64_MAX - 9);
  sampler.set_epoch(epoch);
  return sampler;
}

Indices order(size_t epoch, size_t from = 0, size_t rank = 1) {
  auto sampler = make(epoch, rank);
  const auto all = rest(sampler);
  return {all.begin() + static_cast<ptrdiff_t>(from), all.end()};
}

std::string saved(const EpochSampler& sampler) {
  std::ostringstream stream;
  torch::save(sampler, stream);
  return stream.str();
}

EpochSampler loaded(const std::string& bytes, EpochSampler sampler = make()) {
  std::istringstream stream(bytes);
  torch::load(sampler, stream);
  return sampler;
}

std::string saved_at(size_t epoch, size_t position) {
  auto sampler = make(epoch);
  sampler.next(position);
  return saved(sampler);
}

// A job that is stopped after every `steps` batches must see what an unbroken one sees.
void check_resuming(DataLoaderOptions options, size_t steps) {
  Indices expected, seen;
  for (size_t epoch = 0; epoch < 2; ++epoch) {
    auto loader = load_with(make(epoch), options);
    append(expected, pass(loader));
  }
  std::string checkpoint = saved(make());
  const auto job = [&] {
    auto sampler = make();
    auto loader = load_with(sampler, options);
    loaded(checkpoint, sampler);
    size_t done = 0;
    for (size_t epoch = sampler.epoch(); epoch < 2; ++epoch) {
      sampler.set_epoch(epoch);
      for (auto& batch : *loader) {
        append(seen, batch);
        if (++done == steps) {
          checkpoint = saved(sampler);
          return false;
        }
      }
    }
    return true;
  };
  while (!job() && seen.size() <= expected.size()) {}
  TORCH_CHECK(seen == expected, "batch size ", options.batch_size(), ", workers ",
              options.workers(), ", steps ", steps, ": saw ", seen, ", not ", expected);
}

void run(const char* name, const std::function<void()>& body) {
  std::cout << name << ": ";
  try {
    body();
    std::cout << "ok\n";
  } catch (const std::exception& error) {
    const std::string what = error.what();
    std::cout << what.substr(0, what.find('\n')) << '\n';
  }
}

int main() {
  run("resumes through a loader", [] {
    for (size_t workers : {0, 1, 3})
      for (size_t batch_size : {1, 3, 11, 20})
        for (bool drop_last : {false, true})
          for (size_t steps : {1, 3})
            check_resuming(DataLoaderOptions(batch_size).workers(workers).drop_last(drop_last),
                           steps);
    for (size_t max_jobs : {1, 3, 4, 5, 50})
      check_resuming(DataLoaderOptions(3).workers(2).max_jobs(max_jobs), 2);
  });
  run("resumes without a loader", [] {
    auto sampler = make();
    sampler.next(2);
    sampler = loaded(saved_at(5, 4), sampler);
    TORCH_CHECK(sampler.epoch() == 5 && rest(sampler) == order(5, 4));
    sampler.reset();
    TORCH_CHECK(rest(sampler) == order(5));
  });
  run("resumes only once", [] {
    auto loader = load_with(loaded(saved_at(5, 4)), 3);
    TORCH_CHECK(pass(loader) == order(5, 4));
    TORCH_CHECK(pass(loader) == order(5));
  });
  run("another epoch starts from its beginning", [] {
    auto sampler = loaded(saved_at(5, 4));
    sampler.set_epoch(6);
    TORCH_CHECK(rest(sampler) == order(6));
  });
  run("saving after loading keeps the place", [] {
    auto sampler = loaded(saved(loaded(saved_at(5, 4))));
    TORCH_CHECK(rest(sampler) == order(5, 4));
  });
  run("prefetched batches are not counted", [] {
    auto sampler = make(2);
    auto loader = load_with(sampler, DataLoaderOptions(2).workers(2));
    loader->begin();
    auto resumed = loaded(saved(sampler));
    TORCH_CHECK(rest(resumed) == order(2));
  });
  run("one rank's archive serves all", [] {
    auto sampler = loaded(saved_at(5, 4), make(0, 0));
    TORCH_CHECK(rest(sampler) == order(5, 4, 0));
  });
  run("a pass keeps its order", [] {
    auto sampler = make();
    sampler.next(4);
    sampler.set_epoch(1);
    TORCH_CHECK(rest(sampler) == order(0, 4));
    auto resumed = loaded(saved(sampler));
    TORCH_CHECK(rest(resumed) == order(1));
  });
  run("two loaders do not take each other's items", [] {
    auto sampler = make();
    auto outer = load_with(sampler, 4), inner = load_with(sampler, 3);
    Indices seen;
    for (auto& batch : *outer) {
      append(seen, batch);
      TORCH_CHECK(pass(inner) == order(0));
    }
    TORCH_CHECK(seen == order(0));
  });
  run("a moved sampler still steers", [] {
    auto sampler = make();
    auto loader = torch::data::make_data_loader(Numbers{}, std::move(sampler), 4);
    sampler.set_epoch(3);
    TORCH_CHECK(pass(loader) == order(3));
  });
  run("a new size", [] {
    EpochSampler grown(3), large(9);
    grown.reset(9);
    TORCH_CHECK(rest(grown) == rest(large));
  });
  run("the global generator is left alone", [] {
    const auto generator = at::detail::getDefaultCPUGenerator();
    const auto before = generator.get_state();
    order(3);
    TORCH_CHECK(before.equal(generator.get_state()));
  });
  run("a refused load changes nothing", [] {
    EpochSampler sampler(22, 2, 1);
    try {
      loaded(saved_at(5, 4), sampler);
    } catch (const std::invalid_argument&) {
    }
    TORCH_CHECK(sampler.epoch() == 0 && rest(sampler).size() == 11);
  });

  run("starts in mid-epoch", [] {
    EpochSampler whole(11, 2, 1), sampler(11, 2, 1);
    whole.set_epoch(3);
    const Indices order = rest(whole);
    auto loader = load_with(sampler, DataLoaderOptions(2).workers(2));
    sampler.set_epoch(3, 4);
    sampler.set_epoch(3);
    TORCH_CHECK(sampler.position() == 4 && pass(loader) == Indices(order.begin() + 4, order.end()));
    TORCH_CHECK(sampler.position() == 6 && pass(loader) == order);
  });
  run("position too large", [] { EpochSampler(8, 2).set_epoch(0, 5); });
  run("zero replicas", [] { EpochSampler(8, 0); });
  run("rank too large", [] { EpochSampler(8, 2, 2); });
  run("negative rank", [] { EpochSampler(8, 2, static_cast<size_t>(-1)); });
  run("negative size", [] { EpochSampler(static_cast<size_t>(-8)); });
  run("empty batch", [] { make().next(0); });
  run("other replicas", [] { loaded(saved(EpochSampler(8, 2)), EpochSampler(8, 4)); });
  run("other seed", [] { loaded(saved(EpochSampler(8, 1, 0, 7)), EpochSampler(8)); });
  run("other archive", [] {
    std::ostringstream stream;
    torch::save(torch::ones(1), stream);
    loaded(stream.str());
  });
  run("unordered loader", [] {
    auto sampler = make();
    auto loader = load_with(sampler, DataLoaderOptions(2).workers(2).enforce_ordering(false));
    pass(loader);
    try {
      saved(sampler);
    } catch (const std::exception&) {
      return;  // the end of an epoch must be accepted
    }
    *loader->begin();
    saved(sampler);
  });
}
