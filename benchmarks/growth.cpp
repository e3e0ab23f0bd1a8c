// The C++ rows of growth.py: the least of three timings of each helper, on `layers` layers.
torch::nn::Sequential net, target;
for (auto& each : {net.ptr(), target.ptr()}) {
  const auto block = torch::randn({layers.item<int64_t>(), 72}) / 3;
  for (int64_t i = 0; i < block.size(0); ++i) {
    torch::nn::Linear layer(8, 8);
    layer->weight.set_data(block[i].slice(0, 0, 64).view({8, 8}));
    layer->bias.set_data(block[i].slice(0, 64));
    each->push_back(layer);
  }
}
const auto forward = [&] {
  auto x = torch::ones({4, 8});
  for (auto& layer : *net) x = x + 0.01 * layer.forward(x);
  return x;
};
const std::string path = "growth.pt";  // in growth.py's temporary folder
const auto state = torchbook::state_dict(*net);
torchbook::State times;
for (const auto& [name, job] : std::vector<std::pair<std::string, std::function<void()>>>{
         {"state_dict", [&] { torchbook::state_dict(*net); }},
         {"load_state_dict", [&] { torchbook::load_state_dict(*target, state); }},
         {"soft_update", [&] { torchbook::soft_update(*target, *net, 0.1); }},
         {"save_state", [&] { torchbook::save_state(state, path); }},
         {"load_state", [&] { torchbook::load_state(path); }},
         {"audit", [&] { torchbook::audit(*net, forward); }},
         {"activations", [&] { torchbook::activations(*net, forward); }}}) {
  std::chrono::duration<double> least(INFINITY);
  for (int repeat = 0; repeat < 3; ++repeat) {
    const auto start = std::chrono::steady_clock::now();
    job();
    least = std::min<decltype(least)>(least, std::chrono::steady_clock::now() - start);
  }
  times.insert(name, torch::tensor(least.count()));
}
