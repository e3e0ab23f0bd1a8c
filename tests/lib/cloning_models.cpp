// Runs each job of a JSON file on libtorch modules. test_cloning.py does the same in Python.
#include <torch/torch.h>
#include <torchbook/torchbook.h>

#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>

namespace nn = torch::nn;
using nlohmann::json;

struct Model : nn::Module {
  Model() {
    register_parameter("scalar", torch::zeros({}));
    register_buffer("flags", torch::zeros({3}, torch::kBool));
    register_module("image", nn::Sequential(nn::Conv2d(1, 2, 2), nn::BatchNorm2d(2)));
    register_module("rnn", nn::LSTM(nn::LSTMOptions(2, 2).num_layers(2).bidirectional(true)));
    register_module("attend", nn::TransformerEncoderLayer(
                                  nn::TransformerEncoderLayerOptions(2, 1).dim_feedforward(3)));
    nn::Linear twice(2, 2), half(nn::LinearOptions(2, 3).bias(false));
    half->to(torch::kBFloat16);
    register_module("layers", nn::ModuleList(twice, half, twice));
    auto tied = register_module("tied", std::make_shared<nn::Module>());
    tied->register_parameter("transposed", twice->weight.detach().t());
  }
};

torch::Tensor from_json(const json& entry) {
  const auto shape = entry["shape"].get<std::vector<int64_t>>();
  return torch::tensor(entry["values"].get<std::vector<double>>(), torch::kDouble).view(shape);
}

torchbook::State state_from(const json& entries) {
  torchbook::State state;
  for (const auto& entry : entries) state.insert(entry["key"], from_json(entry));
  return state;
}

json dump(const nn::Module& module) {
  json entries = json::array();
  for (const auto& item : torchbook::state_dict(module)) {
    const auto flat = item.value().to(torch::kDouble).flatten().contiguous();
    const std::vector values(flat.data_ptr<double>(), flat.data_ptr<double>() + flat.numel());
    entries.push_back({{"key", item.key()}, {"shape", item->sizes().vec()}, {"values", values}});
  }
  return entries;
}

int main() {
  json results = json::array();
  for (const auto& job : json::parse(std::ifstream("jobs.json"))) {
    Model model, source;
    torchbook::load_state_dict(model, state_from(job["start"]));
    json result;
    try {
      if (job.contains("tau")) {
        torchbook::load_state_dict(source, state_from(job["state"]));
        torchbook::soft_update(model, source, job["tau"]);
        result["source"] = dump(source);
      } else {
        const auto keys = torchbook::load_state_dict(model, state_from(job["state"]),
                                                     job["strict"]);
        result = {{"missing", keys.missing_keys}, {"unexpected", keys.unexpected_keys}};
      }
    } catch (const std::exception& error) {
      result["error"] = error.what();
    }
    result["after"] = dump(model);
    results.push_back(result);
  }
  std::ofstream("results.json") << results;
}
