#include <list>
#define TWICE(x) (2 * (x))
namespace nn = torch::nn;
const int width = 1'000 / 250;
std::cout << "int main() { ";  // int main() {

struct NetImpl : nn::Module {
  nn::Linear layer{nullptr};
  NetImpl();
};
NetImpl::NetImpl() : layer(register_module("layer", nn::Linear(width, 1))) {}
TORCH_MODULE(Net);

template <typename T>
T sum(const std::list<T>& items) { return std::accumulate(items.begin(), items.end(), T{}); }

int doubled(int n = {}) { return TWICE(n); }

int total = sum<int>({1, 2});
auto cube = [](int n) { return n * n * n; };
if (total > 2) { std::cout << total; } else { std::cout << '}'; }
for (int n : {doubled(total), cube(2)}) { std::cout << " " << n; }
do { std::cout << " " << Net()->layer->weight.numel(); } while (false);
try { throw 1; } catch (int thrown) { std::cout << " " << thrown; }
