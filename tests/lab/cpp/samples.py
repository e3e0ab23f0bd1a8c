"""Cells that are tried with both compilers."""

import re
from pathlib import Path

ORDINARY = Path(__file__).with_name("ordinary_code.cpp").read_text("utf-8")
PRINTS = "8\n0.495é{\nnot yet defined\n1 3\n41\n17\nkey 7\n01\nint main() {\n12\n"
MEMBERS = """#include <torch/torch.h>
class Net : public torch::nn::Module {
  torch::Tensor scale = register_parameter("scale", torch::ones(1)) / 2, lost = torch::ones(1);
 public:
  torch::nn::Linear fc = register_module("head", torch::nn::Linear(1, 1)), empty{nullptr};
};
int main() {
  auto net = std::make_shared<Net>();
  net->fc->weight = torch::ones({1, 1});
  std::vector<float> buffer{1, 2};
  TORCHBOOK_SHOW(net, buffer, torch::from_blob(&buffer[1], {1}));
}"""
GLOBALS = """#include <iostream>
#include <thread>
struct Says {
  Says(const char* now, const char* later = "") : later(later) { std::cout << now; }
  ~Says() { std::cout << later; }
  const char* later;
};
bool joined = (std::thread([] { thread_local Says own(" thread"); }).join(), true);
[[gnu::init_priority(200)]] Says early("first", " last");
int main() { std::cout << " main"; }"""

NET = """struct Net : torch::nn::Module {
  torch::nn::Linear fc{2, 2}, empty{nullptr};
  torch::Tensor forward(torch::Tensor x) {
    return fc(x);
  }
};
torch::Tensor borrowed() {
  std::vector<float> values{1, 2};
  return torch::from_blob(values.data(), {2});
}"""

REFERENCE = """using namespace torch::data;
struct Numbers : Dataset<Numbers, int64_t> {
  int64_t get(size_t i) override { return i; }
  std::optional<size_t> size() const override { return 8; }
};
samplers::DistributedRandomSampler sampler(8, 2, 0);
auto loader = make_data_loader(Numbers(), std::ref(sampler), 2);
sampler.set_epoch(1);
for (auto& batch : *loader) std::cout << batch;"""


def places(error):
    found = re.findall(r"(?:definition (\w+), )?line (\d+)", str(error))
    return [" ".join(filter(None, place)) for place in found]
