// %% question
// The epoch is set to 1 before the loader is made, and to 2 after. Whose order does it give?
// %% options
// - `epoch 0`: That would need the loader to make a fresh sampler. It keeps what it gets.
// - `epoch 1`: The loader has the sampler as it was when `make_data_loader` was called. What
//   happens to `sampler` after that never reaches it.
// - `epoch 2`: That would need the loader to hold the same object as `sampler`, as it would in
//   Python.
// %% code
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
