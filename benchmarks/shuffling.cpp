// Statements for tb.cpp.run. `job` is size, replicas and batch size. Times one rank's epoch.
const auto field = [&](int i) { return static_cast<size_t>(job[i].item<int64_t>()); };
const size_t batch_size = field(2);
const auto start = std::chrono::steady_clock::now();
size_t total = 0;
{
  torchbook::EpochSampler sampler(field(0), field(1));
  sampler.set_epoch(1);
  sampler.reset();
  while (const auto batch = sampler.next(batch_size)) {
    for (size_t i = 0; i < batch->size(); ++i) total += batch->data()[i];
  }
}
const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
auto seconds = torch::tensor(elapsed.count(), torch::kFloat64);
auto checksum = torch::tensor(static_cast<int64_t>(total));
