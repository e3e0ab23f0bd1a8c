// Ports of the models in test_activations.py. Each loads NAME.pt, and writes NAME.safetensors.
using namespace torch::nn;
namespace F = torch::nn::functional;

void record(const std::string& name, Module& model, std::function<torch::Tensor(torch::Tensor)> forward,
            const std::string& weights = "") {
  auto path = (weights.empty() ? name : weights) + ".pt";
  auto x = torchbook::load_state(path, "inputs")["x"];
  if (x.is_floating_point()) model.to(x.scalar_type());
  torchbook::load_state_dict(model, torchbook::load_state(path, "model"));
  auto random = at::detail::getDefaultCPUGenerator().get_state();
  torchbook::save_state(torchbook::activations(model, [&] { return forward(x); }), name + ".safetensors");
  TORCH_CHECK(random.equal(at::detail::getDefaultCPUGenerator().get_state()));
  for (auto& item : torchbook::load_state(path, "model")) {
    TORCH_CHECK(torchbook::state_dict(model)[item.key()].equal(item.value()), item.key(), " changed");
  }
}

void mlp(const std::string& name, const char* gelu, double eps, bool training, const char* weights) {
  Sequential net(Linear(8, 32), LayerNorm(LayerNormOptions({32}).eps(eps)),
                 GELU(GELUOptions().approximate(gelu)), Dropout(0.1), Linear(32, 32), Softmax(-1));
  net->train(training);
  record(name, *net, [&](auto x) { return net->forward(x); }, weights);
}

int main() {
  mlp("mlp", "tanh", 1e-5, false, "");
  mlp("bfloat16", "tanh", 1e-5, false, "");
  mlp("gelu", "none", 1e-5, false, "mlp");
  mlp("eps", "tanh", 1e-6, false, "mlp");
  mlp("dropout", "tanh", 1e-5, true, "mlp");
  {
    Sequential net(Conv2d(Conv2dOptions(2, 4, 3).padding(1)), BatchNorm2d(4), ReLU(ReLUOptions(true)),
                   Flatten(), Linear(64, 3));
    record("conv", *net, [&](auto x) { return net->forward(x); });
  }
  {
    Module m;
    Linear head = m.register_module("head", Linear(LinearOptions(8, 11).bias(false)));
    Embedding table = m.register_module("table", Embedding(11, 8));
    LSTM lstm = m.register_module("lstm", LSTM(8, 8));
    Linear mix = m.register_module("mix", Linear(8, 8));
    head->weight.set_data(table->weight);
    record("tied", m, [&](auto ids) {
      auto x = std::get<0>(lstm(table(ids)));
      x = x.matmul(mix->weight.t()).add_(mix->bias).relu_();
      return head(mix(x));
    });
  }
  {
    TransformerEncoderLayer layer(TransformerEncoderLayerOptions(8, 2).dim_feedforward(16));
    layer->eval();
    record("transformer", *layer, [&](auto x) { return layer(x); });
    try {
      torchbook::activations(*layer, [&] { return layer(torch::ones({3})); });
      return 1;
    } catch (const c10::Error&) {
    }
    TORCH_CHECK(layer(torch::ones({3, 1, 8})).requires_grad());
  }
}
