// Statements for tb.cpp.run. Each row of `cases` is size, replicas, rank, seed, epoch, drop_last,
// batch size and workers. `seen` gets what a loader delivers for each, and `lengths` how much.
std::vector<int64_t> all, counts;
for (const auto& row : cases.unbind()) {
  const auto field = [&](int i) { return static_cast<uint64_t>(row[i].item<int64_t>()); };
  torchbook::EpochSampler sampler(field(0), field(1), field(2), field(3), field(5));
  auto loader = torch::data::make_data_loader(
      torch::data::datasets::TensorDataset(torch::arange(row[0].item<int64_t>())), sampler,
      torch::data::DataLoaderOptions(field(6)).workers(field(7)));
  for (const uint64_t epoch : {field(4), field(4) + 1, field(4)}) {
    sampler.set_epoch(epoch);
    const size_t before = all.size();
    for (auto& batch : *loader) {
      for (auto& example : batch) all.push_back(example.data.item<int64_t>());
    }
    counts.push_back(static_cast<int64_t>(all.size() - before));
  }
}
auto seen = torch::tensor(all), lengths = torch::tensor(counts);
