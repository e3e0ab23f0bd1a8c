// Loads a layer that Python saved, blends it into a layer of zeros, and saves that.
#include <torch/nn/modules/linear.h>
#include <torchbook/torchbook.h>

#include <iostream>

int main() {
  torch::nn::Linear online(3, 2), target(3, 2);
  torchbook::load_state_dict(*online, torchbook::load_state("online.pt"));
  for (auto& item : torchbook::state_dict(*target)) item->zero_();
  torchbook::soft_update(*target, *online, 0.25);
  torchbook::save_state(torchbook::state_dict(*target), "target.safetensors");

  torchbook::EpochSampler sampler(5);
  torchbook::TanhParameter bounded(torch::zeros({3}));
  std::cout << sampler.next(9)->size() << " " << bounded->forward().numel() << "\n";

  target->bias = online->bias.detach();
  auto report = torchbook::audit(*target, [&] { return target(torch::ones({3})); });
  std::cout << report.findings.at(0).code << "\n";
}
