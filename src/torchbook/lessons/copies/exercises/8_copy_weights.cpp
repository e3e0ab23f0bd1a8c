// %% hints
// - Keep the two vectors in variables. Their handles lead to the modules' real tensors, so write
//   through them, and do not assign to them.
// - `to[i].copy_(from[i])`, with a `torch::NoGradGuard` alive.
// %% explanation
// The vector is temporary, but its handles lead to the real tensors, so `copy_` through them
// reaches the module's members and its optimizer at once. Lesson 2 starts from this function, and
// finds what it still misses.

// %% starter
void copy_weights(torch::nn::Module& target, const torch::nn::Module& source) {
  for (size_t i = 0; i < source.parameters().size(); ++i) {
    target.parameters()[i] = source.parameters()[i].detach().clone();
  }
}

// %% solution
void copy_weights(torch::nn::Module& target, const torch::nn::Module& source) {
  torch::NoGradGuard no_grad;
  auto to = target.parameters(), from = source.parameters();
  for (size_t i = 0; i < from.size(); ++i) to[i].copy_(from[i]);
}

// %% check
struct Net : torch::nn::Module {
  explicit Net(int depth) {
    for (int i = 0; i < depth; ++i) register_module(std::to_string(i), torch::nn::Linear(3, 2 + i));
  }
};

for (int depth : {1, 3}) {
  Net target(depth), source(depth);
  const auto to = target.parameters(), from = source.parameters();
  std::vector<torch::Tensor> views, old_to, old_from;
  for (size_t i = 0; i < to.size(); ++i) {
    views.push_back(to[i].detach());
    old_to.push_back(to[i].detach().clone());
    old_from.push_back(from[i].detach().clone());
  }

  try {
    copy_weights(target, source);
  } catch (const c10::Error& error) {
    if (error.msg().find("leaf Variable") == std::string::npos) throw;
    check::wrong("Autograd refused a write into a parameter. In C++, `no_grad` is a variable: "
                 "declare a `torch::NoGradGuard` before the loop.");
  }
  for (size_t i = 0; i < to.size(); ++i) {
    check::require(from[i].equal(old_from[i]), "The source changed. The copy goes the wrong way.");
    check::require(!to[i].equal(old_to[i]), "Parameter ", i,
                   " of the target did not change. Assigning to a handle in a vector points that "
                   "handle elsewhere, and the module keeps its own.");
    check::require(to[i].equal(from[i]), "Parameter ", i, " changed, but not to the source's.");
    check::require(!to[i].is_alias_of(from[i]),
                   "The values match, but the two networks now share memory, so training one "
                   "will move the other.");
    check::require(to[i].is_alias_of(views[i]),
                   "The values match, but the target was pointed at new memory, and a view taken "
                   "earlier still sees the old. Write into the memory that it has.");
    check::require(to[i].requires_grad() && from[i].requires_grad(),
                   "The values match, but a parameter no longer requires grad.");
  }
}
