// ResNet-18, under the names that its published weights use. Reads `path` and `images`, and
// leaves `logits`.
using namespace torch::nn;

Conv2d convolution(int64_t in, int64_t out, int64_t size, int64_t stride) {
  return Conv2d(Conv2dOptions(in, out, size).stride(stride).padding(size / 2).bias(false));
}

struct Residual : Module {
  Residual(int64_t in, int64_t out, int64_t stride)
      : conv1(register_module("conv1", convolution(in, out, 3, stride))),
        conv2(register_module("conv2", convolution(out, out, 3, 1))),
        bn1(register_module("bn1", BatchNorm2d(out))),
        bn2(register_module("bn2", BatchNorm2d(out))) {
    if (stride == 1) return;
    downsample = register_module("downsample",
                                 Sequential(convolution(in, out, 1, stride), BatchNorm2d(out)));
  }

  torch::Tensor forward(torch::Tensor x) {
    const auto y = bn2(conv2(bn1(conv1(x)).relu()));
    return (y + (downsample ? downsample->forward(x) : x)).relu();
  }

  Conv2d conv1, conv2;
  BatchNorm2d bn1, bn2;
  Sequential downsample{nullptr};
};

struct ResNet18 : Module {
  ResNet18() {
    int64_t in = 64;
    for (const int64_t out : {64, 128, 256, 512}) {
      const Sequential layer(Residual(in, out, out / in), Residual(out, out, 1));
      layers.push_back(register_module("layer" + std::to_string(layers.size() + 1), layer));
      in = out;
    }
  }

  torch::Tensor forward(torch::Tensor x) {
    x = torch::max_pool2d(bn1(conv1(x)).relu(), 3, 2, 1);
    for (auto& layer : layers) x = layer->forward(x);
    return fc(x.mean({2, 3}));
  }

  Conv2d conv1 = register_module("conv1", convolution(3, 64, 7, 2));
  BatchNorm2d bn1 = register_module("bn1", BatchNorm2d(64));
  std::vector<Sequential> layers;
  Linear fc = register_module("fc", Linear(512, 1000));
};

const std::string file(static_cast<const char*>(path.data_ptr()), path.numel());
ResNet18 model;
torchbook::load_state_dict(model, torchbook::load_state(file));
model.eval();
const torch::Tensor logits = model.forward(images).detach();
