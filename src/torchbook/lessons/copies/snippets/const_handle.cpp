const torch::Tensor a = torch::zeros({2});
torch::Tensor b = a;
b.add_(1);
a.add_(1);
std::cout << a[0].item<float>();
