using namespace torch::nn;

struct Settings {
  double eps;
  std::string gelu;  // "none" for the exact function, or "tanh" for its approximation
  int tokens = 50, positions = 8, width = 32, heads = 4, layers = 2;
};

struct Block : Module {
  explicit Block(Settings settings) : s(settings) {}
  Settings s;
  LayerNorm ln_1 = register_module("ln_1", LayerNorm(LayerNormOptions({s.width}).eps(s.eps)));
  LayerNorm ln_2 = register_module("ln_2", LayerNorm(ln_1->options));
  std::shared_ptr<Module> attn = register_module("attn", std::make_shared<Module>());
  Linear c_attn = attn->register_module("c_attn", Linear(s.width, 3 * s.width));
  Linear attn_out = attn->register_module("c_proj", Linear(s.width, s.width));
  std::shared_ptr<Module> mlp = register_module("mlp", std::make_shared<Module>());
  Linear c_fc = mlp->register_module("c_fc", Linear(s.width, 4 * s.width));
  Linear mlp_out = mlp->register_module("c_proj", Linear(4 * s.width, s.width));

  torch::Tensor forward(torch::Tensor x) {
    auto h = c_attn(ln_1(x)).unflatten(-1, {3, s.heads, -1}).permute({2, 0, 3, 1, 4});
    auto mixed = torch::scaled_dot_product_attention(h[0], h[1], h[2], {}, 0, /*is_causal=*/true);
    x = x + attn_out(mixed.transpose(1, 2).flatten(2));
    return x + mlp_out(torch::gelu(c_fc(ln_2(x)), s.gelu));
  }
};

struct GPT : Module {
  explicit GPT(Settings settings) : s(settings) {
    for (int i = 0; i < s.layers; ++i) h->push_back(std::make_shared<Block>(s));
  }
  Settings s;
  Embedding wte = register_module("wte", Embedding(s.tokens, s.width));
  Embedding wpe = register_module("wpe", Embedding(s.positions, s.width));
  Dropout drop = register_module("drop", Dropout(0.1));
  Sequential h = register_module("h", Sequential());
  LayerNorm ln_f = register_module("ln_f", LayerNorm(LayerNormOptions({s.width}).eps(s.eps)));

  torch::Tensor forward(torch::Tensor ids) {
    auto x = wte(ids);
    x = h->forward(drop(x + wpe(torch::arange(ids.size(1)))));
    return torch::linear(ln_f(x), wte->weight);  // the head is tied to the embedding
  }
};
