// %% hints
// - Gather all that the module owns: `auto own = module.named_parameters();` and then
//   `own.update(module.named_buffers());`.
// - Use three loops. One looks for each key of `state` in `own`; one looks for each key of `own` in
//   `state`, and compares `sizes()`; only the last one writes.
// %% explanation
// Checking everything first means that a caller who catches the error still has the old network,
// and not a mixture of two. Python's `load_state_dict` does not promise that: it copies what fits,
// and raises afterwards.

// %% given
using State = torch::OrderedDict<std::string, torch::Tensor>;

// %% starter
void load_checked(torch::nn::Module& module, const State& state) {
  torch::NoGradGuard no_grad;
  for (auto& item : module.named_parameters()) {
    if (auto* saved = state.find(item.key())) item.value().copy_(*saved);
  }
}

// %% solution
void load_checked(torch::nn::Module& module, const State& state) {
  auto own = module.named_parameters();
  own.update(module.named_buffers());
  for (const auto& item : state) {
    TORCH_CHECK(own.contains(item.key()), "unexpected key ", item.key());
  }
  for (const auto& item : own) {
    TORCH_CHECK(state.contains(item.key()), "missing key ", item.key());
    TORCH_CHECK(state[item.key()].sizes() == item.value().sizes(), "wrong shape for ", item.key());
  }
  torch::NoGradGuard no_grad;
  for (auto& item : own) item.value().copy_(state[item.key()]);
}

// %% check
const auto network = [] {
  torch::nn::Sequential net(torch::nn::Linear(2, 3), torch::nn::BatchNorm1d(3));
  for (auto& item : torchbook::state_dict(*net)) item->copy_(torch::randint(1000, item->sizes()));
  return net;
};
const auto saved = torchbook::state_dict(*network());
const char* call =
    "load_checked(module, state)  // a Sequential of Linear(2, 3) and BatchNorm1d(3)";

torch::nn::Linear layer(2, 3);
check::trying("// state has bias, and then weight\nload_checked(module, state)  // a Linear(2, 3)");
check::explain("", "[refuses-good] It failed on a state that fits.");
check::explain_no_grad();
load_checked(*layer, {{"bias", saved["0.bias"]}, {"weight", saved["0.weight"]}});
check::forget_explanations();

auto module = network();
module[0]->parameters()[1].requires_grad_(false);
module[1]->eval();
const auto kept = check::unchanged("module", *module);
const auto views = torchbook::state_dict(*module);
State backwards;
for (size_t i = saved.size(); i-- > 0;) backwards.insert(saved[i].key(), saved[i].value());
check::trying("// state has every parameter and buffer, in reverse order\n"
              "// 0.bias is frozen, and layer 1 is in eval mode\n", call);
check::explain("", "[refuses-buffers] It failed on a state that fits and has buffers, though not "
                   "on one without. Do its checks count `named_buffers()` as the module's own?");
load_checked(*module, backwards);
check::forget_explanations();
for (const auto& item : torchbook::state_dict(*module)) {
  check::expect(*item, saved[item.key()], "`", item.key(), "` was not loaded. ",
                module->named_buffers().contains(item.key())
                    ? "[buffer-missing] It is a buffer, so it is in `named_buffers()`."
                    : "[unwritten] Write the state's tensor of that name into it, with `copy_`.");
  check::memory(true, "now, earlier_view", *item, views[item.key()], "`", item.key(),
                "` was pointed at other memory. Write into the memory that it has.");
}
kept();

for (const char* sign : {"SIGABRT", "the assertion"}) {
  check::explain(sign,
                 "[aborts] It ended the program, as `assert` does. Throw, with `TORCH_CHECK`.");
}
const auto expect_refusal = [&](const State& state, const std::string& fault, const char* advice) {
  auto target = network();
  State before;
  for (const auto& item : torchbook::state_dict(*target)) before.insert(item.key(), item->clone());
  check::trying("// state has ", fault, "\n", call);
  check::require(check::throws([&] { load_checked(*target, state); }), "an exception", "none",
                 "[accepted] A state with ", fault, " was accepted. ", advice);
  for (const auto& item : torchbook::state_dict(*target)) {
    check::expect(*item, before[item.key()], "[half-loaded] It threw, but `", item.key(),
                  "` had already changed, so the module is half loaded. No check before the first "
                  "write refuses a state with ", fault, ". ", advice);
  }
};
for (const std::string key : {"1.bias", "1.running_var", "0.weight"}) {
  State state = saved;
  state[key] = torch::ones({1});
  expect_refusal(state, "one element for `" + key + "`", "`copy_` would broadcast it.");
  state[key] = saved[key].unsqueeze(0);
  expect_refusal(state, "an extra dimension in `" + key + "`",
                 "[same-count] Its `numel()` is right, and only its `sizes()` differ.");
  state.erase(key);
  expect_refusal(state, "no `" + key + "`", "The module would keep its old values there.");
  state.insert("renamed", saved[key]);
  expect_refusal(state, "`" + key + "` under another name", "The number of keys is the same.");
}
State narrow = saved;
narrow["0.weight"] = torch::ones({3, 1});
expect_refusal(narrow, "one column for `0.weight`", "Compare all of `sizes()`.");
State larger = saved;
larger.insert("2.weight", torch::ones({3}));
expect_refusal(larger, "an unexpected `2.weight`", "Look for each of its keys in the module, too.");
