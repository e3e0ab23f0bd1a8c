// %% right
std::vector<Net> restore_networks(const std::vector<std::string>& paths) {
  std::vector<Net> networks(paths.size());
  for (size_t i = 0; i < paths.size(); ++i) {
    torchbook::load_state_dict(*networks[i], torchbook::load_state(paths[i]));
  }
  return networks;
}

// %% wrong: one-module
std::vector<Net> restore_networks(const std::vector<std::string>& paths) {
  std::vector<Net> networks;
  Net network;
  for (const auto& path : paths) {
    torchbook::load_state_dict(*network, torchbook::load_state(path));
    networks.push_back(network);
  }
  return networks;
}

// %% wrong: shared-memory
std::vector<Net> restore_networks(const std::vector<std::string>& paths) {
  std::vector<Net> networks;
  Net pattern;
  for (const auto& path : paths) {
    networks.push_back(std::make_shared<NetImpl>(*pattern));
    torchbook::load_state_dict(*networks.back(), torchbook::load_state(path));
  }
  return networks;
}

// %% right
// - networks.push_back(network);
// + networks.emplace_back(network.ptr());

// %% wrong: other-file
// - networks.push_back(network);
// + networks.insert(networks.begin(), network);
// %% wrong: sized-and-pushed
// - std::vector<Net> networks;
// + std::vector<Net> networks(paths.size());

// %% wrong: eval-mode
// - networks.push_back(network);
// + network->eval(); networks.push_back(network);
