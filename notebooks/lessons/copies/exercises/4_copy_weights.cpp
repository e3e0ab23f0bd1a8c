// %% hints
// - Keep the two vectors in variables. Their handles lead to the modules' real tensors, so write
//   through them, and do not assign to them.
// - `to[i].copy_(from[i])`, with a `torch::NoGradGuard` alive.
// %% explanation
// The vector is temporary, but its handles lead to the real tensors, so `copy_` through them
// reaches the module's members and its optimizer at once. Part 3 of lesson 2 shows what such a
// loop still misses.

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
    for (int i = 0; i < depth; ++i) register_module(std::to_string(i), torch::nn::Linear(2, 2 + i));
  }
};

check::explain_no_grad();
for (int depth : {1, 3}) {
  Net target(depth), source(depth);
  const auto to = target.parameters(), from = source.parameters();
  const auto names = target.named_parameters().keys();
  const size_t frozen = 3, frozen_source = 4;
  if (depth > 1) {
    to[frozen].requires_grad_(false);
    from[frozen_source].requires_grad_(false);
    target.children()[0]->eval();
    source.children()[1]->eval();
  }
  std::vector<torch::Tensor> views, old_to, old_from;
  for (size_t i = 0; i < to.size(); ++i) {
    views.push_back(to[i].detach());
    old_to.push_back(to[i].detach().clone());
    old_from.push_back(from[i].detach().clone());
    if (depth == 1) continue;
    to[i].mutable_grad() = torch::ones_like(to[i]);
    from[i].mutable_grad() = -torch::ones_like(to[i]);
  }
  const auto target_kept = check::unchanged("target", target);
  const auto source_kept = check::unchanged("source", source);

  check::trying("copy_weights(target, source)  // each has ", to.size(), " parameters",
                depth > 1 ? ", with gradients\n"
                            "// in the target, 1.bias is frozen, and layer 0 is in eval mode\n"
                            "// in the source, 2.weight is frozen, and layer 1 is in eval mode"
                          : "");
  copy_weights(target, source);
  for (size_t i = 0; i < to.size(); ++i) {
    check::expect(from[i], old_from[i],
                  "[source-changed] The source changed. Does the copy go the wrong way?");
    const auto name = "`" + names[i] + "`";
    check::require(!to[i].equal(old_to[i]), from[i], to[i], "[unwritten] The target's ", name,
                   " did not change. ",
                   i == frozen ? "[frozen-skipped] It is frozen, but needs the new values too."
                   : i == frozen_source
                       ? "[frozen-source-skipped] It is frozen in the source, but copy it too."
                   : i ? "[stops-early] Those before it were copied. Does the loop reach them all?"
                       : "Nothing wrote into its memory. `=` on a handle in a vector does not, nor "
                         "does a write into a clone.");
    check::expect(to[i], from[i], "[other-values] ", name,
                  " changed, but not to the source's values.");
    check::memory(false, "target, source", to[i], from[i],
                  "The values match, but the two networks now share memory in ", name,
                  ", so training one will move the other.");
    check::memory(true, "target, earlier_view", to[i], views[i], "The values match, but ", name,
                  " was pointed at new memory, which a view taken earlier does not see. Write into "
                  "what it has.");
  }
  target_kept();
  source_kept();
}
