// Prints, for each case, its name and then the code and subject of each finding, as JSON.
using namespace torch::nn;

struct Plain : Module {
  torch::Tensor add(const std::string& name, torch::Tensor t) { return register_parameter(name, t); }
};

int main() {
  torch::manual_seed(0);
  nlohmann::json found;
  auto x = torch::randn({6, 3});
  auto audit = [&](const std::string& name, Module& module, std::function<torch::Tensor()> forward,
                   torch::optim::Optimizer* optimizer = nullptr) {
    auto report = torchbook::audit(module, forward, optimizer);
    TORCH_CHECK(report.ok == report.findings.empty());
    found[name] = nlohmann::json::array();
    for (auto& finding : report.findings) found[name].push_back(finding.code + " " + finding.subject);
  };
  {
    Plain m;
    auto w = m.add("w", torch::ones({3})) / 3;
    audit("divided after registering", m, [&] { return x * w; });
    (x * w).sum().backward();
    audit("and its graph used up", m, [&] { return x * w; });
  }
  {
    Linear l(3, 3);
    l->weight = l->weight.t().contiguous();
    audit("transposed member", *l, [&] { return l(x); });
  }
  {
    Linear l(3, 3);
    l->weight = torch::ones({3, 3});
    audit("replaced member", *l, [&] { return l(x); });
  }
  {
    Module m;
    Embedding emb = m.register_module("emb", Embedding(5, 3));
    Linear head = m.register_module("head", Linear(LinearOptions(3, 5).bias(false)));
    head->weight = emb->weight;
    audit("tied by assignment", m, [&] { return head(emb(torch::arange(5))); });
  }
  {
    Module m;
    Linear first = m.register_module("first", Linear(3, 2));
    Linear forgotten(LinearOptions(2, 1).bias(false));
    audit("forgotten register_module", m, [&] { return forgotten(first(x)); });
  }
  {
    Linear l(3, 1), other(3, 1);
    torch::optim::SGD optimizer({other->weight, l->bias}, 0.1);
    audit("stale optimizer", *l, [&] { return l(x); }, &optimizer);
  }
  {
    Module m;
    Linear l = m.register_module("a", Linear(LinearOptions(3, 3).bias(false)));
    m.register_module("b", l);
    torch::optim::SGD optimizer(m.parameters(), 0.1);
    audit("listed twice", m, [&] { return l(l(x)); }, &optimizer);
  }
  {
    Plain m;
    auto low = m.add("low", torch::full({1}, -1.0)), high = m.add("high", torch::full({1}, 20.0));
    auto cut = m.add("cut", torch::ones({1}));
    audit("no gradient", m, [&] { return x * low.clamp_min(0.1) + high.tanh() + cut.detach(); });
    audit("no graph at all", m, [&] { return x; });
  }
  {
    Plain m;
    auto w = m.add("w", torch::zeros({1}));
    audit("infinite gradient", m, [&] { return w.sqrt(); });
    audit("NaN output", m, [&] { return (w - 1).log(); });
    audit("sound: the parameter itself", m, [&] { return w; });
    w.detach().fill_(NAN);
    audit("NaN parameter", m, [&] { return w * 2; });
  }
  {
    Sequential net(Linear(3, 16), BatchNorm1d(16), ReLU(), Dropout(0.2), Linear(16, 4),
                   LayerNorm(LayerNormOptions({4})), Softmax(1));
    torch::optim::Adam optimizer(net->parameters());
    auto pending = net->forward(x).square().sum();
    std::vector<torch::Tensor> before;
    for (auto& t : torchbook::state_dict(*net).values()) before.push_back(t.clone());
    auto random = at::detail::getDefaultCPUGenerator().get_state();

    audit("sound: a network", *net, [&] { return net->forward(x); }, &optimizer);
    {
      torch::NoGradGuard no_grad;
      audit("sound: under no_grad", *net, [&] { return net->forward(x); });
    }
    try {
      torchbook::audit(*net, [&] { return net->forward(x).view({7}); });
      return 1;
    } catch (const c10::Error&) {
    }
    auto after = torchbook::state_dict(*net).values();
    for (size_t i = 0; i < after.size(); ++i) TORCH_CHECK(after[i].equal(before[i]));
    for (auto& parameter : net->parameters()) TORCH_CHECK(!parameter.grad().defined());
    TORCH_CHECK(random.equal(at::detail::getDefaultCPUGenerator().get_state()));
    pending.backward();
  }
  {
    Sequential net(Linear(3, 8), ReLU(), Linear(8, 3));
    init::zeros_(net[2]->as<Linear>()->weight);
    audit("sound: a last layer of zeros", *net, [&] { return net->forward(x); });
    net[0]->as<Linear>()->bias.requires_grad_(false);
    audit("sound: frozen, with a gradient for the input", *net,
          [&] { return net->forward(x.clone().requires_grad_()); });
  }
  {
    Linear l(3, 3);
    auto view = l->weight.t();
    audit("sound: a stored view", *l, [&] { return l(x).matmul(view); });
  }
  {
    TransformerEncoderLayer layer(TransformerEncoderLayerOptions(4, 2).dim_feedforward(8));
    audit("sound: a transformer", *layer, [&] { return layer(torch::randn({3, 2, 4})); });
    LSTM lstm(3, 4);
    audit("sound: an LSTM", *lstm, [&] { return std::get<0>(lstm(x.unsqueeze(1))); });
    Embedding table(EmbeddingOptions(5, 3).sparse(true));
    audit("sound: sparse gradients", *table, [&] { return table(torch::arange(2)); });
  }
  {
    Linear one(3, 1), mean(3, 2);
    audit("softmax of one", *one, [&] { return one(x).softmax(1); });
    audit("a sample", *mean, [&] { return at::normal(mean(x), 1.0); });
    Sequential net(Linear(3, 8), Tanh(), Linear(8, 2));
    for (auto& parameter : net->parameters()) init::zeros_(parameter);
    audit("all zeros", *net, [&] { return net->forward(x); });
    for (auto& parameter : net->parameters()) TORCH_CHECK(!parameter.any().item<bool>());

    auto actor_loss = [&] { return -one(torch::cat({mean(x), x.slice(1, 2)}, 1)).mean(); };
    auto fix = torchbook::audit(*mean, actor_loss).findings.at(0).fix;
    TORCH_CHECK(fix.find("critic") != fix.npos && fix.find("detach") == fix.npos);
    for (auto& parameter : one->parameters()) parameter.requires_grad_(false);
    audit("sound: an actor with a frozen critic", *mean, actor_loss);
  }
  {
    Linear l(3, 3);
    auto mean = l->register_buffer("mean", torch::zeros({3}));
    const auto memory = mean.detach();
    auto rebinding = [&] { return mean.set_data(mean + 1), l(x); };
    audit("sound: set_data", *l, rebinding);
    torchbook::activations(*l, rebinding);
    audit("a running mean with a graph", *l, [&] { return mean.add_(l(x).mean(0)), l(x); });
    TORCH_CHECK(mean.is_set_to(memory) && !mean.any().item<bool>() && !mean.requires_grad());
  }
  std::cout << found;
}
