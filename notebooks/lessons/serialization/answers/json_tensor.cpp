// %% right
torch::Tensor json_tensor(const nlohmann::json& entry) {
  const nlohmann::json values = flatten(entry[1]);
  const std::vector<int64_t> shape = entry[0];
  for (const auto& value : values) {
    if (value.is_number_float()) return torch::tensor(values.get<std::vector<float>>()).view(shape);
  }
  return torch::tensor(values.get<std::vector<int64_t>>()).view(shape);
}

// %% wrong: negative
torch::Tensor json_tensor(const nlohmann::json& entry) {
  auto values = flatten(entry[1]);
  bool integers = true;
  for (const auto& value : values) integers = integers && value.is_number_unsigned();

  auto tensor = torch::empty({std::ssize(values)}, integers ? torch::kInt64 : torch::kFloat32);
  for (int64_t i = 0; i < tensor.numel(); ++i) {
    if (integers) tensor[i] = values[i].get<int64_t>();
    else tensor[i] = values[i].get<float>();
  }
  return tensor.view(entry[0].get<std::vector<int64_t>>());
}

// %% wrong: digits-lost
torch::Tensor json_tensor(const nlohmann::json& entry) {
  auto values = flatten(entry[1]);
  bool integers = true;
  for (const auto& value : values) integers = integers && value.is_number_integer();

  auto tensor = torch::empty({std::ssize(values)}, integers ? torch::kInt64 : torch::kFloat32);
  for (int64_t i = 0; i < tensor.numel(); ++i) {
    tensor[i] = values[i].get<float>();
  }
  return tensor.view(entry[0].get<std::vector<int64_t>>());
}

// %% right
// - value.is_number_integer()
// + value.dump().find('.') == std::string::npos

// %% wrong: one-decides
// - integers && value.is_number_integer()
// + value.is_number_integer()
// %% wrong: one-decides
// - integers && value
// + value
