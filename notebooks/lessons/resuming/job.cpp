using namespace torch::nn;

Sequential network() { return Sequential(Linear(4, 32), Tanh(), Dropout(0.1), Linear(32, 1)); }

double rate(int64_t step) { return 0.05 * std::pow(0.97, step); }

// Leaves the gradients of this step's batch in the model.
void backward(Sequential& model, torch::Tensor x, torch::Tensor y, int64_t step) {
  auto generator = at::make_generator<at::CPUGeneratorImpl>(step / 16);
  auto rows = torch::randperm(128, generator, torch::kLong).view({16, 8})[step % 16];
  model->zero_grad();
  torch::mse_loss(model->forward(x.index({rows})), y.index({rows})).backward();
}
