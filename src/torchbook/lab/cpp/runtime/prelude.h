// What a cell can use without an #include. It is parsed once, and kept in the cache.
#ifndef TORCHBOOK_PRELUDE_H
#define TORCHBOOK_PRELUDE_H

#include <torch/torch.h>
#include <torch/script.h>

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cassert>
#include <chrono>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <map>
#include <numeric>
#include <random>
#include <set>
#include <sstream>
#include <thread>

#ifdef __clang__
// Never called. It has the templates that cells use most instantiated here, once. g++ would redo
// that work in every cell, so it is left out there.
inline void torchbook_common_templates(std::iostream& stream, const torch::Tensor& x) {
  torch::nn::Linear linear(1, 1);
  torch::nn::BatchNorm1d norm(1);
  torch::nn::Sequential layers(torch::nn::Linear(1, 1), torch::nn::ReLU());
  layers->forward(norm(linear(x)));
  torch::optim::SGD sgd(linear->parameters(), 0.1);
  torch::optim::Adam adam(layers->parameters(), 0.1);

  auto json = nlohmann::json::parse(stream);
  json = nlohmann::json::parse(json.dump());
  json["a"] = nlohmann::json::array({json.get<std::vector<int64_t>>(), json.get<double>()});
  json.push_back(json[0].get<int64_t>());
  for (const auto& item : json.items()) stream << item.value() << (item.value() == json);
  nlohmann::ordered_json ordered;
  stream << (ordered["a"][json.dump()] = "a");
}
#endif

#endif
