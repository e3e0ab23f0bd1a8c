// %% hints
// - The line's network should have the weights of the best epoch. They pass through `best`, a
//   file and a load. Compare one weight at each of those places, and find the first that differs.
// - `load_state_dict` returns the keys that it could not pair up. Print its `missing_keys` and
//   `unexpected_keys`, or give `trainer` to `TORCHBOOK_SHOW` and read the names.
// - `push_back` numbers the layers of `best`, since it is given no names. Make `best` with
//   `make_network`, and load the weights into it.
// %% explanation
// The values are right in `best` and in the file, and never arrive. The file has `0.weight` where
// the line expects `hidden.weight`: a layer's name belongs to its parent, so a clone of the layer
// has none, and `push_back` gives it a number. libtorch's own `Sequential::clone()` is this same
// loop in torch 2.13, and keeps the names in 2.16. `strict=false` was meant to allow one extra
// entry, and it allowed a load of nothing. Take out what you know to be extra, and load strictly.
// The rule is in lesson 2, part 4.

// %% starter
struct Apples {
  torch::Tensor readings, grades;  // six readings of each apple, and its grade from 0 to 2
};

Apples pick(int64_t count) {
  auto grades = torch::randint(3, {count}, torch::kLong);
  return {2.5 * torch::eye(3, 6).index_select(0, grades) + torch::randn({count, 6}), grades};
}

torch::nn::Sequential make_network() {
  using namespace torch::nn;
  return Sequential({{"hidden", Linear(6, 16)}, {"squash", Tanh()}, {"out", Linear(16, 3)}});
}

double accuracy(torch::nn::Sequential network, const Apples& apples) {
  auto right = network->forward(apples.readings).argmax(1) == apples.grades;
  return right.to(torch::kFloat64).mean().item<double>();
}

struct Trainer {
  torch::nn::Sequential network = make_network(), best = make_network();
  torch::optim::SGD optimizer{network->parameters(), /*lr=*/0.5};
  double best_accuracy = 0;

  void epoch(const Apples& train, const Apples& held_out) {
    optimizer.zero_grad();
    torch::cross_entropy_loss(network->forward(train.readings), train.grades).backward();
    optimizer.step();
    if (double now = accuracy(network, held_out); now > best_accuracy) {
      best_accuracy = now;
      best = torch::nn::Sequential();
      for (const auto& layer : *network) best->push_back(layer.clone());
    }
  }

  void save(const std::string& path) {
    auto state = torchbook::state_dict(*best);
    state.insert("accuracy", torch::tensor(best_accuracy));
    torchbook::save_state(state, path);
  }
};

// What runs beside the conveyor belt.
struct Line {
  torch::nn::Sequential network = make_network();

  explicit Line(const std::string& path) {
    auto state = torchbook::load_state(path);
    torchbook::load_state_dict(*network, state, /*strict=*/false);  // it also has the accuracy
    network->eval();
  }
};

// %% solution
struct Apples {
  torch::Tensor readings, grades;  // six readings of each apple, and its grade from 0 to 2
};

Apples pick(int64_t count) {
  auto grades = torch::randint(3, {count}, torch::kLong);
  return {2.5 * torch::eye(3, 6).index_select(0, grades) + torch::randn({count, 6}), grades};
}

torch::nn::Sequential make_network() {
  using namespace torch::nn;
  return Sequential({{"hidden", Linear(6, 16)}, {"squash", Tanh()}, {"out", Linear(16, 3)}});
}

double accuracy(torch::nn::Sequential network, const Apples& apples) {
  auto right = network->forward(apples.readings).argmax(1) == apples.grades;
  return right.to(torch::kFloat64).mean().item<double>();
}

struct Trainer {
  torch::nn::Sequential network = make_network(), best = make_network();
  torch::optim::SGD optimizer{network->parameters(), /*lr=*/0.5};
  double best_accuracy = 0;

  void epoch(const Apples& train, const Apples& held_out) {
    optimizer.zero_grad();
    torch::cross_entropy_loss(network->forward(train.readings), train.grades).backward();
    optimizer.step();
    if (double now = accuracy(network, held_out); now > best_accuracy) {
      best_accuracy = now;
      torchbook::load_state_dict(*best, torchbook::state_dict(*network));  // mended
    }
  }

  void save(const std::string& path) {
    auto state = torchbook::state_dict(*best);
    state.insert("accuracy", torch::tensor(best_accuracy));
    torchbook::save_state(state, path);
  }
};

// What runs beside the conveyor belt.
struct Line {
  torch::nn::Sequential network = make_network();

  explicit Line(const std::string& path) {
    auto state = torchbook::load_state(path);
    state.erase("accuracy");  // so that the load can be strict
    torchbook::load_state_dict(*network, state);
    network->eval();
  }
};

// %% check
check::explain("0.weight", "[keys] The load now refuses the file, which is better than silence. "
                           "Read the keys that it names: where did the file get those?");
const Apples train = pick(60), held_out = pick(60);
const auto scores = [&](torch::nn::Sequential network) {
  return network->forward(held_out.readings[0]).detach();
};
Trainer trainer;
torch::Tensor best;
double highest = 0;
check::trying("Trainer trainer;\n// 10 epochs, and then 10 with wrong grades, which make it worse");
for (int epoch = 0; epoch < 20; ++epoch) {
  trainer.epoch({train.readings, (train.grades + (epoch >= 10)) % 3}, held_out);
  if (double now = accuracy(trainer.network, held_out); now > highest) {
    highest = now;
    best = scores(trainer.network);
  }
}
check::require(highest > 0.7, "an accuracy over 0.7", highest,
               "[no-learning] The network no longer learns.");
const auto last = scores(trainer.network);
check::then("trainer.save(path);\nLine line(path);\nline.network->forward(apple)");
trainer.save("grader.safetensors");
torch::manual_seed(1);
const auto untrained = scores(make_network());
torch::manual_seed(1);
const auto got = scores(Line("grader.safetensors").network);
check::expect(got, best,
              check::suspect(got, "[other-scores] The line does not give the scores of the best epoch.",
                             {{untrained, "[nothing-loaded] The line still has the weights that it "
                                          "was made with."},
                              {last, "[last-epoch] The weights arrive now, but they are those of "
                                     "the last epoch, and not of the best."}}));
