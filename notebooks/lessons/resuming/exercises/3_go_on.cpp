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
  const auto train = [](torch::nn::Linear& layer, torch::optim::AdamW& optimizer) {
    optimizer.zero_grad();
    (layer(torch::ones({2})) * torch::rand({1})).square().sum().backward();
    optimizer.step();
  };
  torch::nn::Linear old(2, 1), model(2, 1);
  torch::optim::AdamW old_optimizer(old->parameters(), 0.1), optimizer(model->parameters(), 0.5);
  for (int64_t i = 0; i < steps; ++i) train(old, old_optimizer);
  auto generator = at::detail::getDefaultCPUGenerator();
  const auto random = generator.get_state();
  torchbook::Checkpoint run;
  run.set("model", *old);
  run.set("optimizer", old_optimizer);
  run.set("rng", random);
  run.set("step", steps);
  run.save("run.pt");
  torch::rand({1});

  check::trying("// run.pt holds a Linear(2, 1) and its AdamW, after ", steps, " steps\n",
                "go_on(\"run.pt\", model, optimizer)");
  const int64_t step = go_on("run.pt", *model, optimizer);
  check::expect(model->weight.detach(), old->weight.detach(), "The weights were not restored.");
  check::require(optimizer.state().size() == 2, "moments for 2 parameters",
                 check::say("moments for ", optimizer.state().size()),
                 "The optimizer was not restored.");
  check::require(generator.get_state().equal(random), "the saved state", "another state",
                 "The default generator is not in its saved state. Either nothing set it, or "
                 "`set_state` went to another one, such as a clone or a `make_generator`.");
  check::require(step == steps, steps, step, "The result is not the saved step.",
                 step == steps + 1 ? " Add nothing: steps count from 0, so it is the next to take."
                                   : " Return the file's entry `step`.");
  check::then("// one more step of training");
  train(model, optimizer);
  generator.set_state(random);
  train(old, old_optimizer);
  check::expect(model->weight.detach(), old->weight.detach(), "The next step went elsewhere.");
}
