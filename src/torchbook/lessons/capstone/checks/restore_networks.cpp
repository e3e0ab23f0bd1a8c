std::vector<Net> originals(3);
for (size_t i = 0; i < originals.size(); ++i) {
  for (auto& parameter : originals[i]->parameters()) parameter.detach().normal_();
  torchbook::save_state(torchbook::state_dict(*originals[i]), c10::str(i, ".safetensors"));
}

for (const auto& files : std::vector<std::vector<int>>{{0, 1}, {2}, {1, 2, 0}, {1, 1}}) {
  std::vector<std::string> paths;
  for (int file : files) paths.push_back(c10::str(file, ".safetensors"));
  std::vector<Net> networks = restore_networks(paths);
  check::require(networks.size() == paths.size(), "For ", paths.size(), " paths, it returned ",
                 networks.size(), " networks.");

  for (size_t i = 0; i < networks.size(); ++i) {
    for (size_t j = 0; j < i; ++j) {
      check::require(networks[i].get() != networks[j].get(), "Networks ", j, " and ", i,
                     " are one module, so each load overwrites the last. What does copying a "
                     "`Net` copy?");
      for (const auto& item : networks[i]->named_parameters()) {
        check::require(!item.value().is_alias_of(networks[j]->named_parameters()[item.key()]),
                       "Networks ", j, " and ", i, " are two modules, but they share `", item.key(),
                       "`. A module's members are handles, and a copy of it holds the same layers.");
      }
    }
  }
  for (size_t i = 0; i < networks.size(); ++i) {
    auto loaded = networks[i]->named_parameters();
    for (const auto& item : originals[files[i]]->named_parameters()) {
      const auto& parameter = loaded[item.key()];
      check::require(parameter.dtype() == item.value().dtype() && parameter.equal(item.value()),
                     "`", item.key(), "` of network ", i, " is not as it is in `paths[", i, "]`.");
      check::require(parameter.requires_grad(), "`", item.key(), "` no longer requires grad.");
    }
    check::require(networks[i]->hidden->weight.is_same(loaded["hidden.weight"]) &&
                       networks[i]->out->weight.is_same(loaded["out.weight"]),
                   "A layer's member is no longer the tensor that `parameters()` lists.");
  }
}
