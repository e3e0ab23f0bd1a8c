// %% right
// - auto generator = at::detail::getDefaultCPUGenerator();
// + at::Generator generator = at::globalContext().defaultGenerator(torch::kCPU);
// %% wrong: The default generator is not in its saved state
// - at::detail::getDefaultCPUGenerator()
// + at::make_generator<at::CPUGeneratorImpl>(0)
// %% wrong: The optimizer was not restored
// - run.restore("optimizer", optimizer);
// +
// %% wrong: Add nothing
// - ("step");
// + ("step") + 1;
// %% wrong: the learning rate is not the saved one
// - run.restore("optimizer", optimizer);
// + run.restore("optimizer", optimizer); optimizer.param_groups()[0].options().set_lr(0.5);
// %% wrong: it has another `step`
// - run.restore("optimizer", optimizer);
// + if (optimizer.state().empty()) run.restore("optimizer", optimizer);
// %% wrong: Return the file's entry `step`
// - ("step");
// + ("optimizer.state.0.step");
