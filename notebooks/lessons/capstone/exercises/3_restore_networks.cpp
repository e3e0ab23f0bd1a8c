// %% hints
// - With the other pieces correct, only the held-out loss is wrong, and it is too good. Restore
//   both files in a probe, and print one weight of each network.
// - Ask `is_alias_of` about those two weights. How many times does the function construct a `Net`?
//   Part 2 of lesson 2 shows what copying a module holder does.
// - `std::vector<T>(n, value)` makes `n` copies of one value. Make a new `Net` for each path.
// %% explanation
// This was lesson 2's fault. The vector was filled with copies of one holder, like `[Net()] * 2` in
// Python, so the model and its average were one. The model was loaded last and trained as it
// should, while the average was no average at all.

// %% given
// The notebook's network, with the library's noise level, so that this piece is judged alone.
struct NetImpl : torch::nn::Module {
  torch::nn::Linear hidden = register_module("hidden", torch::nn::Linear(4, 16));
  torch::nn::Linear out = register_module("out", torch::nn::Linear(16, 1));
  torchbook::NonNegativeParameter noise =
      register_module("noise", torchbook::NonNegativeParameter());

  NetImpl() { to(torch::kFloat64); }
};
TORCH_MODULE(Net);

// %% starter
std::vector<Net> restore_networks(const std::vector<std::string>& paths) {
  std::vector<Net> networks(paths.size(), Net());
  for (size_t i = 0; i < paths.size(); ++i) {
    torchbook::load_state_dict(*networks[i], torchbook::load_state(paths[i]));
  }
  return networks;
}

// %% solution
std::vector<Net> restore_networks(const std::vector<std::string>& paths) {
  std::vector<Net> networks;
  for (const auto& path : paths) {
    Net network;  // a new module each time round
    torchbook::load_state_dict(*network, torchbook::load_state(path));
    networks.push_back(network);
  }
  return networks;
}

// %% check
std::vector<Net> originals(3);
for (size_t i = 0; i < originals.size(); ++i) {
  for (auto& parameter : originals[i]->parameters()) parameter.detach().normal_();
  torchbook::save_state(torchbook::state_dict(*originals[i]), c10::str(i, ".safetensors"));
}

std::vector<Net> earlier;  // what the calls before returned
for (const auto& files : std::vector<std::vector<int>>{{0, 1}, {2}, {1, 2, 0}, {1, 1}}) {
  std::vector<std::string> paths;
  for (int file : files) paths.push_back(c10::str(file, ".safetensors"));
  check::trying("restore_networks({\"", c10::Join("\", \"", paths), "\"})");
  std::vector<Net> networks = restore_networks(paths);
  check::require(networks.size() == paths.size(), paths.size(), networks.size(),
                 "[count] There should be one network for each path.",
                 networks.size() == 2 * paths.size()
                     ? " [sized-and-pushed] A vector made with a size has that many already. "
                       "`push_back` adds more."
                     : "");

  for (size_t i = 0; i < networks.size(); ++i) {
    for (const auto& network : earlier) {
      check::memory(
          false, "now, earlier", networks[i]->out->bias, network->out->bias, "Network ", i,
          " shares memory with one that an earlier call returned. Is something `static`?");
    }
    check::require(networks[i]->is_training(), "true", "false", "[eval-mode] Network ", i,
                   " is in eval mode, so it is not ready to train.");
    for (size_t j = 0; j < i; ++j) {
      check::require(
          networks[i].get() != networks[j].get(), "two modules", "two holders of one",
          "[one-module] Networks ", j, " and ", i,
          " are one module, so each load overwrites the last. What does copying a `Net` copy?");
      for (const auto& item : networks[i]->named_parameters()) {
        check::memory(false, "later, earlier", *item, networks[j]->named_parameters()[item.key()],
                      "Networks ", j, " and ", i, " are two modules, but they share `", item.key(),
                      "`. A module's members are handles, and a copy of it holds the same layers.");
      }
    }
  }
  for (size_t i = 0; i < networks.size(); ++i) {
    auto loaded = networks[i]->named_parameters();
    for (const auto& item : originals[files[i]]->named_parameters()) {
      const auto& parameter = loaded[item.key()];
      check::require(parameter.dtype() == item->dtype(), item->dtype(), parameter.dtype(), "`",
                     item.key(), "` no longer has the dtype of the file.");
      std::string cause = "[not-loaded] It has the values of no file. Was another object loaded?";
      for (size_t j = 0; j < files.size(); ++j) {
        if (parameter.equal(originals[files[j]]->named_parameters()[item.key()])) {
          cause = check::say("[other-file] It has the values of `paths[", j, "]`.");
        }
      }
      check::require(parameter.equal(*item), item->flatten(), parameter.flatten(), "`", item.key(),
                     "` of network ", i, " is not as it is in `paths[", i, "]`. ", cause);
      check::require(parameter.requires_grad(), "true", "false", "`requires_grad()` of `",
                     item.key(), "` changed, so it would not train.");
    }
    for (const auto& layer : {networks[i]->hidden, networks[i]->out}) {
      check::memory(true, "member, registered", layer->weight, layer->named_parameters()["weight"],
                    "A layer's member `weight` is no longer the tensor that `parameters()` lists.");
    }
  }
  earlier = networks;
}
