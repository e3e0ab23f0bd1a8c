// %% hints
// - For the same notes, the player's scores should equal the last row of `model->forward`. Compare
//   scores, and not notes: after `start`, and after one `next`. Which is the first to differ?
// - Inside that call, compare what goes into the attention with what `forward` puts in for the
//   same note. If they differ, print each value that it was made from.
// - Print `place` in `next`, on the line where it is used. Who else holds that tensor?
// %% explanation
// The scores agree after `start` and differ after the first `next`, where the fourth note gets
// place 4, and not 3. `auto place = length` made a second handle, and `+=` wrote into the tensor
// that both hold. So every note after the opening was one place late. Decoders with a cache are
// often wrong by one in this way, and their output still looks plausible: always compare their
// scores with a pass that has no cache. The rule is in lesson 1, part 3.

// %% starter
struct ComposerImpl : torch::nn::Module {
  torch::nn::Embedding notes = register_module("notes", torch::nn::Embedding(7, 16));
  torch::nn::Embedding places = register_module("places", torch::nn::Embedding(32, 16));
  torch::nn::Linear qkv = register_module("qkv", torch::nn::Linear(16, 48));
  torch::nn::Linear head = register_module("head", torch::nn::Linear(16, 7));

  // Row i has the scores for the note that follows note i. Training uses this.
  torch::Tensor forward(const torch::Tensor& tune) {
    auto x = notes(tune) + places(torch::arange(tune.size(0)));
    auto parts = qkv(x).chunk(3, -1);
    auto future = torch::ones({tune.size(0), tune.size(0)}, torch::kBool).triu(1);
    auto weights = (parts[0].mm(parts[1].t()) / 4).masked_fill(future, -INFINITY).softmax(-1);
    return head(x + weights.mm(parts[2]));
  }
};
TORCH_MODULE(Composer);

struct Player {
  Composer model;
  torch::Tensor keys = torch::zeros({32, 16}), values = torch::zeros({32, 16});
  torch::Tensor length = torch::zeros({1}, torch::kLong);

  explicit Player(Composer model) : model(model) {}

  // Takes in some notes, and returns the scores for the note after them.
  torch::Tensor listen(const torch::Tensor& tune, const torch::Tensor& place) {
    torch::NoGradGuard no_grad;
    auto x = model->notes(tune) + model->places(place);
    auto parts = model->qkv(x).chunk(3, -1);
    auto end = length.item<int64_t>();
    keys.slice(0, end - tune.size(0), end) = parts[1];
    values.slice(0, end - tune.size(0), end) = parts[2];
    auto weights = (keys.slice(0, 0, end).mv(parts[0][-1]) / 4).softmax(-1);
    return model->head(x[-1] + weights.matmul(values.slice(0, 0, end)));
  }

  torch::Tensor start(const torch::Tensor& opening) {
    length.fill_(opening.size(0));
    return listen(opening, torch::arange(opening.size(0)));
  }

  torch::Tensor next(const torch::Tensor& note) {
    auto place = length;
    length += 1;
    return listen(note.view({1}), place);
  }
};

torch::Tensor play_slowly(Composer model, torch::Tensor tune, int count) {
  for (int i = 0; i < count; ++i) tune = torch::cat({tune, model(tune)[-1].argmax(0, true)});
  return tune;
}

torch::Tensor play(Composer model, torch::Tensor tune, int count) {
  Player player(model);
  auto scores = player.start(tune);
  for (int i = 0; i < count; ++i) {
    tune = torch::cat({tune, scores.argmax(0, true)});
    scores = player.next(tune[-1]);
  }
  return tune;
}

// %% solution
struct ComposerImpl : torch::nn::Module {
  torch::nn::Embedding notes = register_module("notes", torch::nn::Embedding(7, 16));
  torch::nn::Embedding places = register_module("places", torch::nn::Embedding(32, 16));
  torch::nn::Linear qkv = register_module("qkv", torch::nn::Linear(16, 48));
  torch::nn::Linear head = register_module("head", torch::nn::Linear(16, 7));

  // Row i has the scores for the note that follows note i. Training uses this.
  torch::Tensor forward(const torch::Tensor& tune) {
    auto x = notes(tune) + places(torch::arange(tune.size(0)));
    auto parts = qkv(x).chunk(3, -1);
    auto future = torch::ones({tune.size(0), tune.size(0)}, torch::kBool).triu(1);
    auto weights = (parts[0].mm(parts[1].t()) / 4).masked_fill(future, -INFINITY).softmax(-1);
    return head(x + weights.mm(parts[2]));
  }
};
TORCH_MODULE(Composer);

struct Player {
  Composer model;
  torch::Tensor keys = torch::zeros({32, 16}), values = torch::zeros({32, 16});
  torch::Tensor length = torch::zeros({1}, torch::kLong);

  explicit Player(Composer model) : model(model) {}

  // Takes in some notes, and returns the scores for the note after them.
  torch::Tensor listen(const torch::Tensor& tune, const torch::Tensor& place) {
    torch::NoGradGuard no_grad;
    auto x = model->notes(tune) + model->places(place);
    auto parts = model->qkv(x).chunk(3, -1);
    auto end = length.item<int64_t>();
    keys.slice(0, end - tune.size(0), end) = parts[1];
    values.slice(0, end - tune.size(0), end) = parts[2];
    auto weights = (keys.slice(0, 0, end).mv(parts[0][-1]) / 4).softmax(-1);
    return model->head(x[-1] + weights.matmul(values.slice(0, 0, end)));
  }

  torch::Tensor start(const torch::Tensor& opening) {
    length.fill_(opening.size(0));
    return listen(opening, torch::arange(opening.size(0)));
  }

  torch::Tensor next(const torch::Tensor& note) {
    auto place = length.clone();  // mended
    length += 1;
    return listen(note.view({1}), place);
  }
};

torch::Tensor play_slowly(Composer model, torch::Tensor tune, int count) {
  for (int i = 0; i < count; ++i) tune = torch::cat({tune, model(tune)[-1].argmax(0, true)});
  return tune;
}

torch::Tensor play(Composer model, torch::Tensor tune, int count) {
  Player player(model);
  auto scores = player.start(tune);
  for (int i = 0; i < count; ++i) {
    tune = torch::cat({tune, scores.argmax(0, true)});
    scores = player.next(tune[-1]);
  }
  return tune;
}

// %% check
torch::NoGradGuard no_grad;
Composer model;
// The trained model's scores, with the notes from `from` on moved by `shift` places.
const auto scores = [&](const torch::Tensor& tune, int64_t from = 0, int64_t shift = 0) {
  auto place = torch::arange(tune.size(0));
  place.slice(0, from) += shift;
  auto x = model->notes(tune) + model->places(place);
  auto parts = model->qkv(x).chunk(3, -1);
  return model->head(x[-1] + (parts[1].mv(parts[0][-1]) / 4).softmax(-1).matmul(parts[2]));
};
const auto tune = torch::tensor({0, 2, 4, 1, 5, 3, 6});
check::trying("model->forward(", tune, ")[-1]");
check::expect(model(tune)[-1], scores(tune),
              "[model-changed] `forward` has changed, but the model was trained with the old one.");

Player player(model);
check::trying("Player player(model);");
for (int64_t opening : {3, 1}) {
  auto so_far = tune.slice(0, 0, opening);
  check::then("player.start(", so_far, ");");
  check::expect(player.start(so_far), scores(so_far),
                "[start] After `start`, the scores are not those of `forward`.");
  for (int64_t i = opening; i < opening + 3; ++i) {
    so_far = tune.slice(0, 0, i + 1);
    check::then("player.next(", tune[i], ");");
    auto got = player.next(tune[i]);
    check::expect(got, scores(so_far), "[next] `start` is right, but `next` is not. ",
                  check::suspect(got, "Its scores are not those of `forward`.",
                                 {{scores(so_far, opening, 1), "[late] It is one place late."},
                                  {scores(so_far, opening, -1), "[early] It is one place early."}}));
  }
}

check::trying("player.start([0, 2, 4]);\n// change the embedding of note 0\nplayer.next(1);");
const auto expected = scores(tune.slice(0, 0, 4));
player.start(tune.slice(0, 0, 3));
model->notes->weight[0] += 1;
check::expect(player.next(tune[3]), expected,
              "[no-cache] `next` computes the earlier notes again, so it saves no work.");

check::trying("play(model, [0, 2, 4], 8)");
auto slow = tune.slice(0, 0, 3);
for (int i = 0; i < 8; ++i) slow = torch::cat({slow, scores(slow).argmax(0, true)});
check::expect(play(model, tune.slice(0, 0, 3), 8), slow,
              "[play] The player's scores are right, but `play` does not choose the best notes.");
