auto bias = torch::zeros({3});
auto saved = torch::full({1}, 7.0);
bias.copy_(saved);
std::cout << bias.sum().item<float>();
