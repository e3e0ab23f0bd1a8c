torch::nn::Linear saved(2, 5), layer(2, 3);
std::stringstream file;
torch::save(saved, file);
torch::load(layer, file);
std::cout << layer->weight.sizes();
