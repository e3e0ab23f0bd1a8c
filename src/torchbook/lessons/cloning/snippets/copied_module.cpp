torch::nn::LinearImpl a(1, 1);  // the module itself, with no holder
torch::nn::init::zeros_(a.bias);
torch::nn::LinearImpl b = a;
torch::nn::init::ones_(b.bias);
std::cout << a.bias.item<float>();
