// %% right
template <typename Number>
nlohmann::json nested(const torch::Tensor& t) {
  if (t.dim() == 0) return t.item<Number>();
  std::vector<nlohmann::json> rows;
  for (const auto& row : t.unbind()) rows.push_back(nested<Number>(row));
  return rows;
}

nlohmann::json export_json(const torchbook::State& state) {
  nlohmann::json file;
  for (const auto& item : state) {
    const auto& t = item.value();
    file[item.key()].push_back(t.sizes().vec());
    file[item.key()].push_back(t.is_floating_point() ? nested<float>(t) : nested<int64_t>(t));
  }
  return file;
}

// %% wrong: zero-dim
nlohmann::json nested(const torch::Tensor& t) {
  auto list = nlohmann::json::array();
  for (int64_t i = 0; i < t.size(0); ++i) {
    if (t.dim() == 1) list.push_back(t[i].item<double>());
    else list.push_back(nested(t[i]));
  }
  return list;
}

nlohmann::json export_json(const torchbook::State& state) {
  nlohmann::json file;
  for (const auto& item : state) {
    auto shape = item.value().sizes().vec();
    file[item.key()] = nlohmann::json::array({shape, nested(item.value())});
  }
  return file;
}

// %% wrong: integers-as-floats
nlohmann::json nested(const torch::Tensor& t) {
  if (t.dim() == 0) return t.item<double>();
  auto list = nlohmann::json::array();
  for (int64_t i = 0; i < t.size(0); ++i) list.push_back(nested(t[i]));
  return list;
}

nlohmann::json export_json(const torchbook::State& state) {
  nlohmann::json file;
  for (const auto& item : state) {
    auto shape = item.value().sizes().vec();
    file[item.key()] = nlohmann::json::array({shape, nested(item.value())});
  }
  return file;
}

// %% right
// - if (t.is_floating_point()) return t.item<double>();
// + if (t.dtype() != torch::kInt64) return t.item<float>();

// %% wrong: empty-list
// - auto list = nlohmann::json::array();
// + nlohmann::json list;
// %% wrong: one-element
// - t.dim() == 0
// + t.numel() == 1
// %% wrong: narrow-type
// - item<int64_t>
// + item<int>
