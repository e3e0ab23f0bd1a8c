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
  run.restore("model", model);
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
  for (int64_t step = run.get<int>("step"); step < 6; ++step) {
    optimizer->zero_grad();
    const auto x = torch::rand({4, 2}, torch::kDouble);
    auto y = second(first(x).tanh());
    (step > 3 ? y + late(x) : y).square().sum().backward();
    optimizer->step();
  }
  if (afresh) run = torchbook::Checkpoint();
  run.set("model", model);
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
  run.set("seeds.first", UINT64_MAX);
  run.set("seeds.next", run.get<uint64_t>("seeds.first") - 1);
  for (std::string key : {"rates.1", "rates.2", "name.x", "epoch"}) {
    const bool has = run.contains(key);
    std::ranges::replace(key, '.', '_');
    run.set("has." + key, has);
  }
  run.save(path);
}

void in_another_order(const std::string& path, const std::string& how) {
  torch::nn::Module net;
  const auto k = net.register_module("k", torch::nn::Linear(2, 2));
  const auto q = net.register_module("q", torch::nn::Linear(2, 2));
  const std::vector q_first{q->weight, q->bias, k->weight, k->bias};
  Adam optimizer(how == "q first" ? q_first : net.parameters());
  torchbook::Checkpoint run(path);
  if (how != "optimizer first") run.restore("model", net);
  run.restore("optimizer", optimizer);
  run.restore("model", net);
  run.set("restored", optimizer.state().size());
  run.save(path);
}

void with_other_values(const std::string& path, const std::string& task) {
  using torch::nn::Linear;
  const auto parameters =
      torch::nn::ModuleList(Linear(2, 3), Linear(3, 1), Linear(2, 1))->parameters();
  torchbook::Checkpoint run(path);
  if (task == "complex") {
    Adam adam(std::vector{torch::ones({2}, torch::kComplexFloat)});
    run.restore("optimizer", adam);
  } else if (task == "change") {
    const auto sgd = optimizer_for("SGD", parameters);
    static_cast<SGDOptions&>(sgd->param_groups()[0].options()).weight_decay(0.5);
    run.set("optimizer", *sgd);
    run.restore("optimizer", *sgd);
  } else {
    const auto adamw = optimizer_for("AdamW", parameters);
    run.restore("optimizer", *adamw);
    run.set("rate", adamw->param_groups()[0].options().get_lr());
    for (std::string i : {"0", "1", "2", "3", "4"})
      run.set("got." + i, run.get<float>("numbers." + i));
  }
  run.save(path);
}

Json results;
for (const Json& job : Json::parse(std::ifstream("jobs.json"))) {
  const std::string path = job["path"], task = job["task"], with = job["with"];
  try {
    if (task == "resume" || task == "afresh") go_on(path, with, task == "afresh");
    if (task == "edit") edit(path);
    if (task == "order") in_another_order(path, with);
    if (task == "complex" || task == "change" || task == "numpy") with_other_values(path, task);
    if (task == "copy") torchbook::Checkpoint(path).save(path);
    if (task == "integer") torchbook::Checkpoint(path).get<int>(with);
    if (task == "set") torchbook::Checkpoint(path).set(with, 1);
    results[path] = "";
  } catch (const std::runtime_error& error) {
    results[path] = error.what();
  }
}
std::ofstream("results.json") << results;
