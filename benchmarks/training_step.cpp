#include <torch/torch.h>

#include <iostream>

int main() {
  torch::manual_seed(0);
  torch::nn::Linear layer(4, 1);
  torch::optim::SGD optimizer(layer->parameters(), 0.1);
  auto loss = layer(torch::randn({8, 4})).square().mean();
  loss.backward();
  optimizer.step();
  std::cout << loss.item<float>() << "\n";
}
