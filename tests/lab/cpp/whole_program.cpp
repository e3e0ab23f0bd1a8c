#include <torch/nn/module.h>
#include <torch/torch.h>

#include <fstream>
#include <iostream>

struct NetImpl : torch::nn::Module {
  torch::nn::Linear layer = register_module("layer", torch::nn::Linear(2, 1));
};
TORCH_MODULE(Net);

std::ofstream closed_at_exit("written.txt");
int step = 1;  // libc has a `step` too

int main(int argc, char**) {
  step += 1;
  std::cout << Net()->parameters().size() << " parameters, é\n";
  std::cerr << "done\n";
  closed_at_exit << argc << step;
}
