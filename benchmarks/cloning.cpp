// Bare statements for cloning.py. In: `job`, the width, depth and calls. Out: `seconds` per call.
const auto width = job[0].item<int64_t>(), depth = job[1].item<int64_t>();
const auto calls = job[2].item<int64_t>();
const double tau = 0.005;

torch::nn::Sequential target, source;
for (int64_t i = 0; i < depth; ++i) {
  target->push_back(torch::nn::Linear(width, width));
  source->push_back(torch::nn::Linear(width, width));
}

const auto by_hand = [&](auto step) {
  torch::NoGradGuard no_grad;
  const auto to = target->parameters(), from = source->parameters();
  for (size_t i = 0; i < to.size(); ++i) step(to[i], from[i]);
  const auto old_buffers = target->buffers(), new_buffers = source->buffers();
  for (size_t i = 0; i < old_buffers.size(); ++i) step(old_buffers[i], new_buffers[i]);
};
const std::function<void()> actions[] = {
    [&] { torchbook::soft_update(*target, *source, tau); },
    [&] { by_hand([&](auto& to, auto& from) { to.mul_(1 - tau).add_(from, tau); }); },
    [&] { by_hand([&](auto& to, auto& from) { to.lerp_(from, tau); }); },
};

std::vector<double> best(3, INFINITY);
for (int round = 0; round < 9; ++round) {
  for (size_t i = 0; i < best.size(); ++i) {
    const auto start = std::chrono::steady_clock::now();
    for (int64_t call = 0; call < calls; ++call) actions[i]();
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    best[i] = std::min(best[i], taken.count() / calls);
  }
}
auto seconds = torch::tensor(best, torch::kDouble);
