// %% right
// - torchbook::load_state_dict(*best, torchbook::state_dict(*network));
// + best = std::dynamic_pointer_cast<torch::nn::SequentialImpl>(network->clone());
// - {{"hidden", Linear(6, 16)}, {"squash", Tanh()}, {"out", Linear(16, 3)}}
// + Linear(6, 16), Tanh(), Linear(16, 3)

// %% wrong: last-epoch
// - torchbook::load_state_dict(*best, torchbook::state_dict(*network));
// + best = network;

// %% wrong: keys
// - torchbook::load_state_dict(*best, torchbook::state_dict(*network));
// + best = torch::nn::Sequential(); for (const auto& layer : *network) best->push_back(layer.clone());
