for (int depth : {2, 3}) {
  Tower tower(depth), twin(depth);
  const auto parameters = tower.named_parameters();
  check::require(parameters.contains("gain"), "Keep a parameter under the name `gain`.");
  check::require(static_cast<int>(parameters.size()) == 2 * depth + 1, "`Tower(", depth,
                 ")` should have ", 2 * depth + 1, " parameters, but it has ", parameters.size(),
                 ". A layer that is not registered, or whose list is not, is neither copied nor "
                 "trained.");

  const auto x = torch::randn({4, 3});
  auto expected = x;
  for (const auto& item : parameters) {
    if (item.key() == "gain") continue;
    expected = item->dim() == 2 ? expected.mm(item->t()) : expected + *item;
  }
  check::require(!tower.forward(x).allclose(expected, 1e-4, 1e-5),
                 "A new tower should still scale its result by `1 / depth`.");
  check::require(tower.forward(x).allclose(expected / depth, 1e-4, 1e-5),
                 "`forward` should apply the very layers that you registered, each in turn, and "
                 "scale the result by `1 / depth`.");

  parameters["gain"].detach().mul_(2);
  check::require(tower.forward(x).allclose(2 * expected / depth, 1e-4, 1e-5),
                 "Doubling the parameter `gain` did not double the output. `forward` uses a "
                 "tensor that was computed from it once, in the constructor.");
  torchbook::load_state_dict(twin, torchbook::state_dict(tower));
  check::require(twin.forward(x).allclose(tower.forward(x)),
                 "Two towers with the same state still disagree.");
}
