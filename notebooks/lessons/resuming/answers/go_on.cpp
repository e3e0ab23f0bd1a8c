// %% right
// - auto generator = at::detail::getDefaultCPUGenerator();
// + at::Generator generator = at::globalContext().defaultGenerator(torch::kCPU);
// %% wrong: generator
// - at::detail::getDefaultCPUGenerator()
// + at::make_generator<at::CPUGeneratorImpl>(0)
// %% wrong: no-moments
// - run.restore("optimizer", optimizer);
// +
// %% wrong: step-plus-one
// - ("step");
// + ("step") + 1;
// %% wrong: other-options
// - run.restore("optimizer", optimizer);
// + run.restore("optimizer", optimizer); optimizer.param_groups()[0].options().set_lr(0.5);
// %% wrong: other-moments
// - run.restore("optimizer", optimizer);
// + if (optimizer.state().empty()) run.restore("optimizer", optimizer);
// %% wrong: other-step
// - ("step");
// + ("optimizer.state.0.step");

// %% wrong: other-options
// - run.restore("optimizer", optimizer);
// + run.restore("optimizer", optimizer); static_cast<torch::optim::AdamWOptions&>(optimizer.param_groups()[0].options()).eps(1e-8);

// %% wrong: mode-changed
// - run.restore("model", model);
// + run.restore("model", model); model.eval();

// %% wrong: requires-grad
// - run.restore("model", model);
// + run.restore("model", model); model.parameters()[0].requires_grad_(false);
