struct Epochs {
  int number = 0;
  std::shared_ptr<int> pointer = std::make_shared<int>(0);
  torch::Tensor tensor = torch::tensor(0);
};

Epochs original;
Epochs copy = original;
original.number = 1;
*original.pointer = 1;
original.tensor.fill_(1);
std::cout << copy.number << " " << *copy.pointer << " " << copy.tensor.item<int>();
