torch::nn::Linear a(2, 2), b(2, 2);
for (size_t i = 0; i < a->parameters().size(); ++i) {
  b->parameters()[i] = a->parameters()[i].detach().clone();
}
std::cout << (b->weight.equal(a->weight) ? "equal" : "different");
