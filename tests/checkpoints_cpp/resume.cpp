// Does each job of jobs.json with a torchbook::Checkpoint, and reports in results.json.
using Json = nlohmann::json;
using namespace torch::optim;

std::unique_ptr<Optimizer> optimizer_for(const std::string& kind, std::vector<torch::Tensor> all) {
  const std::vector<OptimizerParamGroup> groups{std::vector(all.begin(), all.begin() + 2),
                                                std::vector(all.begin() + 2, all.end())};
  if (kind == "SGD") return std::make_unique<SGD>(groups, SGDOptions(1));
  if (kind == "Adam") return std::make_unique<Adam>(groups);
  if (kind == "AdamW") return std::make_unique<AdamW>(groups);
  if (kind == "RMSprop") return std::make_unique<RMSprop>(groups);
  if (kind == "Adagrad") return std::make_unique<Adagrad>(groups);
  return std::make_unique<LBFGS>(all);
}

/// Trains from step 3 to step 6, as `train` in test_checkpoint.py does.
void go_on(const std::string& path, const std::string& kind, bool afresh) {
  torch::nn::Linear first(2, 3), second(3, 1), late(2, 1);
  torch::nn::ModuleList model(first, second, late);
  model->to(torch::kDouble);
  const auto optimizer = optimizer_for(kind, model->parameters());
  torchbook::Checkpoint run(path);
  run.restore("model", *model);
  const double rate = optimizer->param_groups()[0].options().get_lr();
  const size_t moments = optimizer->state().size();
  try {
    run.restore("optimizer", *optimizer);
  } catch (const std::runtime_error&) {
    TORCH_CHECK(optimizer->param_groups()[0].options().get_lr() == rate);
    TORCH_CHECK(optimizer->state().size() == moments);
    throw;
  }
  auto generator = at::detail::getDefaultCPUGenerator();
  generator.set_state(run.get<torch::Tensor>("rng"));
  for (int64_t step = run.get<int64_t>("step"); step < 6; ++step) {
    optimizer->zero_grad();
    const auto x = torch::rand({4, 2}, torch::kDouble);
    auto y = second(first(x).tanh());
    (step > 3 ? y + late(x) : y).square().sum().backward();
    optimizer->step();
  }
  if (afresh) run = torchbook::Checkpoint();
  run.set("model", *model);
  run.set("optimizer", *optimizer);
  run.set("rng", generator.get_state());
  run.set("step", 6);
  run.save(path);
}

void edit(const std::string& path) {
  torchbook::Checkpoint run(path);
  auto weight = run.get<torch::Tensor>("model.fc.weight");
  run.set("model.fc.weight", weight.add_(1));
  weight.zero_();
  run.set("got.name", run.get<std::string>("name") + "!");
  run.set("got.rate", run.get<double>("rates.1"));
  run.set("got.big", run.get<int64_t>("big") - 1);
  run.set("got.done", !run.get<bool>("done"));
  run.set("rates.0", 0.5f);
  run.set("name", "new");
  run.save(path);
}

Json results;
for (const Json& job : Json::parse(std::ifstream("jobs.json"))) {
  const std::string path = job["path"], task = job["task"], with = job["with"];
  try {
    if (task == "resume" || task == "afresh") go_on(path, with, task == "afresh");
    if (task == "edit") edit(path);
    if (task == "copy") torchbook::Checkpoint(path).save(path);
    if (task == "integer") torchbook::Checkpoint(path).get<int64_t>(with);
    if (task == "set") torchbook::Checkpoint(path).set(with, 1);
    results[path] = "";
  } catch (const std::runtime_error& error) {
    results[path] = error.what();
  }
}
std::ofstream("results.json") << results;
