// %% hints
// - Every number that the shop gives should be in the catalogue. Follow one wrong number back: is
//   it right in what was published, in the model after the load, and in the model that serves?
// - Repeat the lines of `Shop`'s constructor in a cell with `--steps`, on a `Recommender` of your
//   own. After each line, look at the values and the dtype of every tensor.
// - In libtorch, a module's `to(dtype)` converts every buffer, and `articles` is one. Convert only
//   the tensors for which `is_floating_point()` is true.
// %% explanation
// The numbers are right after the load, and wrong after `to`. In Python, a module's `to(dtype)`
// leaves integer buffers alone. In libtorch it converts them too, and float32 holds every integer
// only up to 16,777,216, so the newer article numbers were rounded. `item<int64_t>()` then hid the
// dtype. Counters, indices and masks are at the same risk. Lesson 2, part 1, says that buffers are
// state, and lesson 3, part 3, that a dtype is part of it.

// %% starter
// What the training job publishes, in float64.
torchbook::State published() {
  torch::manual_seed(0);
  torchbook::State state;
  state.insert("vectors", torch::randn({8, 4}, torch::kFloat64));
  state.insert("articles", torch::tensor({1204417, 3881905, 7350021, 9914463, 20417731, 31550208,
                                          40118275, 40962113}));
  state.insert("popularity", torch::rand({8}, torch::kFloat64));
  state.insert("taste.weight", torch::randn({4, 3}, torch::kFloat64));
  state.insert("taste.bias", torch::randn({4}, torch::kFloat64));
  return state;
}

struct RecommenderImpl : torch::nn::Module {
  torch::Tensor vectors, articles, popularity;
  torch::nn::Linear taste = register_module("taste", torch::nn::Linear(3, 4));

  explicit RecommenderImpl(int64_t count) {
    vectors = register_parameter("vectors", torch::zeros({count, 4}, torch::kFloat64));
    articles = register_buffer("articles", torch::zeros({count}, torch::kLong));
    popularity = register_buffer("popularity", torch::zeros({count}, torch::kFloat64));
    taste->to(torch::kFloat64);
  }

  torch::Tensor forward(const torch::Tensor& customer) {
    return vectors.mv(taste(customer).tanh()) + 0.1 * popularity;
  }
};
TORCH_MODULE(Recommender);

struct Shop {
  Recommender model;

  explicit Shop(const torchbook::State& state) : model(state["articles"].size(0)) {
    torchbook::load_state_dict(*model, state);
    model->to(torch::kFloat32);
    model->eval();
  }

  // The numbers of the best articles for a customer, the best one first.
  std::vector<int64_t> recommend(const torch::Tensor& customer, int64_t count) {
    torch::NoGradGuard no_grad;
    auto best = std::get<1>(model(customer).topk(count));
    std::vector<int64_t> numbers;
    for (const auto& article : model->articles.index_select(0, best).unbind()) {
      numbers.push_back(article.item<int64_t>());
    }
    return numbers;
  }
};

// %% solution
// What the training job publishes, in float64.
torchbook::State published() {
  torch::manual_seed(0);
  torchbook::State state;
  state.insert("vectors", torch::randn({8, 4}, torch::kFloat64));
  state.insert("articles", torch::tensor({1204417, 3881905, 7350021, 9914463, 20417731, 31550208,
                                          40118275, 40962113}));
  state.insert("popularity", torch::rand({8}, torch::kFloat64));
  state.insert("taste.weight", torch::randn({4, 3}, torch::kFloat64));
  state.insert("taste.bias", torch::randn({4}, torch::kFloat64));
  return state;
}

struct RecommenderImpl : torch::nn::Module {
  torch::Tensor vectors, articles, popularity;
  torch::nn::Linear taste = register_module("taste", torch::nn::Linear(3, 4));

  explicit RecommenderImpl(int64_t count) {
    vectors = register_parameter("vectors", torch::zeros({count, 4}, torch::kFloat64));
    articles = register_buffer("articles", torch::zeros({count}, torch::kLong));
    popularity = register_buffer("popularity", torch::zeros({count}, torch::kFloat64));
    taste->to(torch::kFloat64);
  }

  torch::Tensor forward(const torch::Tensor& customer) {
    return vectors.mv(taste(customer).tanh()) + 0.1 * popularity;
  }
};
TORCH_MODULE(Recommender);

struct Shop {
  Recommender model;

  explicit Shop(const torchbook::State& state) : model(state["articles"].size(0)) {
    torchbook::load_state_dict(*model, state);
    for (const auto& tensors : {model->parameters(), model->buffers()}) {  // mended
      for (const auto& tensor : tensors) {
        if (tensor.is_floating_point()) tensor.set_data(tensor.detach().to(torch::kFloat32));
      }
    }
    model->eval();
  }

  // The numbers of the best articles for a customer, the best one first.
  std::vector<int64_t> recommend(const torch::Tensor& customer, int64_t count) {
    torch::NoGradGuard no_grad;
    auto best = std::get<1>(model(customer).topk(count));
    std::vector<int64_t> numbers;
    for (const auto& article : model->articles.index_select(0, best).unbind()) {
      numbers.push_back(article.item<int64_t>());
    }
    return numbers;
  }
};

// %% check
check::explain("dtype", "The model and the customer must both be in float32.");
check::explain("scalar type", "The model and the customer must both be in float32.");
for (int64_t first : {100, 40000001}) {
  torchbook::State state;
  state.insert("vectors", torch::randn({5, 4}, torch::kFloat64));
  state.insert("articles", first + torch::arange(5));
  state.insert("popularity", torch::rand({5}, torch::kFloat64));
  state.insert("taste.weight", torch::randn({4, 3}, torch::kFloat64));
  state.insert("taste.bias", torch::randn({4}, torch::kFloat64));
  const auto customer = torch::randn({3});
  const auto taste = state["taste.weight"].mv(customer.to(torch::kFloat64)) + state["taste.bias"];
  const auto scores = state["vectors"].mv(taste.tanh()) + 0.1 * state["popularity"];
  const auto best = first + scores.argsort(0, /*descending=*/true);

  check::trying("// a catalogue with the articles ", state["articles"], "\nShop shop(state);");
  Shop shop(state);
  for (const auto& item : torchbook::state_dict(*shop.model)) {
    if (item.key() == "articles" || !item->is_floating_point()) continue;
    check::require(item->dtype() == torch::kFloat32, "float", item->dtype(), "[not-float32] `",
                   item.key(), "` is no longer in float32, which the server needs.");
  }
  check::then("shop.recommend(customer, 5)");
  const auto got = torch::tensor(shop.recommend(customer, 5));
  check::expect(got, best,
                check::suspect(got, "[order] These are not the best articles, in their order.",
                               {{best.to(torch::kFloat32),
                                 "[rounded] The right articles were chosen, but their numbers are "
                                 "rounded, as by a trip through float32."}}));
}
