// %% hints
// - The function restores one of the four things. The cell that trains in C++, above, restores all
//   of them.
// - The generator's state is `run.get<torch::Tensor>("rng")`. Give it to `set_state` of the default
//   generator itself.
// %% explanation
// `restore` writes into the model and the optimizer that you give it, and brings the optimizer's
// rate and other options too. A generator is a handle, like a tensor: a copy of the default one
// shares its state, and one from `make_generator` does not.

// %% starter
int64_t go_on(const std::string& path, torch::nn::Module& model, torch::optim::AdamW& optimizer) {
  torchbook::Checkpoint run(path);
  run.restore("model", model);
  return 0;
}

// %% solution
int64_t go_on(const std::string& path, torch::nn::Module& model, torch::optim::AdamW& optimizer) {
  torchbook::Checkpoint run(path);
  run.restore("model", model);
  run.restore("optimizer", optimizer);
  auto generator = at::detail::getDefaultCPUGenerator();
  generator.set_state(run.get<torch::Tensor>("rng"));
  return run.get<int64_t>("step");
}

// %% check
for (int64_t steps : {2, 5}) {
  using torch::optim::AdamWOptions, torch::optim::AdamWParamState;
  const auto train = [](torch::nn::Linear& layer, torch::optim::AdamW& optimizer) {
    optimizer.zero_grad();
    (layer(torch::ones({2})) * torch::rand({1})).square().sum().backward();
    optimizer.step();
  };
  torch::nn::Linear old(2, 1), model(2, 1);
  torch::optim::AdamW old_optimizer(
      old->parameters(), AdamWOptions(0.1).weight_decay(0.2).betas({0.8, 0.999}).eps(1e-6));
  torch::optim::AdamW optimizer(model->parameters(), 0.5);
  for (int64_t i = 0; i < steps; ++i) train(old, old_optimizer);
  const bool has_past = steps == 5;
  if (has_past) train(model, optimizer);
  auto generator = at::detail::getDefaultCPUGenerator();
  const auto random = generator.get_state();
  const int64_t saved_step = steps + 10;
  torchbook::Checkpoint run;
  run.set("model", *old);
  run.set("optimizer", old_optimizer);
  run.set("rng", random);
  run.set("step", saved_step);
  run.save("run.pt");
  torch::rand({1});

  check::trying("// run.pt is at step ", saved_step, ", and its AdamW has taken ", steps,
                " steps\n", has_past ? "// this optimizer has taken a step already\n" : "",
                "go_on(\"run.pt\", model, optimizer)");
  check::explain("no such file", "[other-file] The function opened another file. Open `path`.");
  const int64_t step = go_on("run.pt", *model, optimizer);
  check::require(model->is_training(), "training mode", "eval mode",
                 "[mode-changed] The model is now in eval mode, so a dropout would be off for the "
                 "rest of the run.");
  for (const auto& item : model->named_parameters()) {
    check::require(item->requires_grad(), "true", "false", "[requires-grad] `", item.key(),
                   "` no longer requires grad, so it would stop training.");
  }
  for (const auto& item : old->named_parameters()) {
    check::expect(model->named_parameters()[item.key()].detach(), item->detach(),
                  "[weights] The weights were not restored: `", item.key(), "` has other values.");
  }
  for (const auto& item : old->named_parameters()) {
    const auto parameter = model->named_parameters()[item.key()];
    const auto found = optimizer.state().find(parameter.unsafeGetTensorImpl());
    check::require(found != optimizer.state().end(), "its moments", "none",
                   "The weights are right. [no-moments] The optimizer was not restored for `",
                   item.key(), "`.");
    const auto& got = static_cast<AdamWParamState&>(*found->second);
    const auto& saved =
        static_cast<AdamWParamState&>(*old_optimizer.state()[item->unsafeGetTensorImpl()]);
    const auto mistake =
        check::say("[other-moments] The weights are right, but the optimizer's state for `",
                   item.key(), "` is not the saved one: it has another ");
    check::require(got.step() == steps, steps, got.step(), mistake, "`step`.");
    check::expect(got.exp_avg(), saved.exp_avg(), mistake, "`exp_avg`.");
    check::expect(got.exp_avg_sq(), saved.exp_avg_sq(), mistake, "`exp_avg_sq`.");
  }
  const auto& options = static_cast<AdamWOptions&>(optimizer.param_groups()[0].options());
  for (const auto& [name, got, saved] : {std::tuple{"learning rate", options.lr(), 0.1},
                                         {"weight decay", options.weight_decay(), 0.2},
                                         {"first beta", std::get<0>(options.betas()), 0.8},
                                         {"`eps`", options.eps(), 1e-6}}) {
    check::require(got == saved, saved, got,
                   "[other-options] The weights and the moments are right, but the ", name,
                   " is not the saved one. `restore` sets the optimizer's options too.");
  }
  check::require(generator.get_state().equal(random), "the saved state", "another state",
                 "The model and the optimizer are right. [generator] The default generator is not "
                 "in its saved state. Either nothing set it, or `set_state` went to another one, "
                 "such as a clone or a `make_generator`.");
  check::require(
      step == saved_step, saved_step, step,
      "All is restored, but the result is not the saved step.",
      step == saved_step + 1
          ? " [step-plus-one] Add nothing: steps count from 0, so it is the next to take."
          : " [other-step] Return the file's entry `step`.");
  check::then("// one more step of training");
  train(model, optimizer);
  generator.set_state(random);
  train(old, old_optimizer);
  check::expect(
      model->weight.detach(), old->weight.detach(),
      "[other-next-step] The weights, the moments, the rate and the generator are right, yet the "
      "next step gave other weights. Was another option changed, such as `betas`?");
}
