torch::data::samplers::DistributedRandomSampler sampler(100);
torch::data::datasets::TensorDataset numbers(torch::arange(100));

sampler.set_epoch(1);
auto loader = torch::data::make_data_loader(numbers, sampler, /*batch_size=*/100);
sampler.set_epoch(2);

std::vector<size_t> seen;
for (auto& batch : *loader)
  for (auto& item : batch) seen.push_back(item.data.item<int64_t>());

for (size_t epoch : {0, 1, 2}) {  // which epoch has that order?
  sampler.set_epoch(epoch);
  sampler.reset();
  if (sampler.next(100) == seen) std::cout << "epoch " << epoch;
}
