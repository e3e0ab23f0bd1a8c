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
