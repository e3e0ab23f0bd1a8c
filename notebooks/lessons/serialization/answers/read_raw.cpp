// %% right
void read_raw(const torchbook::State& state, const std::string& bytes) {
  std::istringstream file(bytes);
  std::vector<torch::Tensor> read;
  for (const auto& item : state) {
    read.push_back(item.value().detach().contiguous().clone());
    file.read(static_cast<char*>(read.back().data_ptr()), read.back().nbytes());
  }
  if (!file || file.peek() != EOF) throw std::runtime_error("the file has the wrong length");
  for (size_t i = 0; i < read.size(); ++i) state[i].value().detach().copy_(read[i]);
}

// %% wrong: memory-order
void read_raw(const torchbook::State& state, const std::string& bytes) {
  size_t needed = 0;
  for (const auto& tensor : state.values()) needed += tensor.nbytes();
  TORCH_CHECK(needed == bytes.size(), "expected ", needed, " bytes, found ", bytes.size());

  size_t at = 0;
  for (const auto& tensor : state.values()) {
    std::memcpy(tensor.data_ptr(), bytes.data() + at, tensor.nbytes());
    at += tensor.nbytes();
  }
}

// %% wrong: accepted
void read_raw(const torchbook::State& state, const std::string& bytes) {
  size_t needed = 0;
  for (const auto& tensor : state.values()) needed += tensor.nbytes();
  TORCH_CHECK(needed <= bytes.size(), "expected ", needed, " bytes, found ", bytes.size());

  torch::NoGradGuard no_grad;
  size_t at = 0;
  for (const auto& tensor : state.values()) {
    auto values = torch::empty(tensor.sizes(), tensor.dtype());
    std::memcpy(values.data_ptr(), bytes.data() + at, values.nbytes());
    tensor.copy_(values);
    at += values.nbytes();
  }
}

// %% wrong: half-loaded
void read_raw(const torchbook::State& state, const std::string& bytes) {
  torch::NoGradGuard no_grad;
  size_t at = 0;
  for (const auto& tensor : state.values()) {
    TORCH_CHECK(at + tensor.nbytes() <= bytes.size(), "too short");
    auto values = torch::empty(tensor.sizes(), tensor.dtype());
    std::memcpy(values.data_ptr(), bytes.data() + at, values.nbytes());
    tensor.copy_(values);
    at += values.nbytes();
  }
  TORCH_CHECK(at == bytes.size(), "too long");
}

// %% right
// - torch::empty(tensor.sizes(), tensor.dtype())
// + tensor.clone(torch::MemoryFormat::Contiguous)

// %% wrong: unwritten
// - tensor.copy_(values);
// + tensor.contiguous().copy_(values);

// %% wrong: refuses-good
// - needed += tensor.nbytes()
// + needed += 4 * tensor.numel()

// %% wrong: other-place
// - at += values.nbytes();
// + at += values.numel();

// %% wrong: requires-grad
// - tensor.copy_(values);
// + tensor.copy_(values).requires_grad_(tensor.is_floating_point());

// %% wrong: aborts
// - TORCH_CHECK(needed == bytes.size(), "expected ", needed, " bytes, found ", bytes.size());
// + assert(needed == bytes.size());
