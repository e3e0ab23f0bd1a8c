// Prints one line for each case: its name, a colon, and "ok", "wrong" or the exception's text.
#include <torch/torch.h>
#include <torchbook/torchbook.h>

#include <iostream>

using torch::Tensor;
using torchbook::load_state_dict, torchbook::soft_update, torchbook::state_dict;

/// A module of two tensors: `a` is a parameter if it can be, and `b` is a buffer.
struct Two : torch::nn::Module {
  Two(Tensor first, Tensor second)
      : a(register_parameter("a", first.detach(), first.is_floating_point())),
        b(register_buffer("b", second)) {}
  explicit Two(double value) : Two(torch::full({2}, value), torch::full({2}, value)) {}
  Tensor a, b;
};

bool filled(const Tensor& tensor, double value) { return tensor.eq(value).all().item<bool>(); }

void run(const char* name, const std::function<bool()>& body) {
  std::string outcome;
  try {
    outcome = body() ? "ok" : "wrong";
  } catch (const std::exception& error) {
    outcome = error.what();
    std::replace(outcome.begin(), outcome.end(), '\n', ' ');
  }
  std::cout << name << ": " << outcome << "\n";
}

/// Throws what `update` throws, provided that the target is still all ones.
bool refused(Two target, const std::function<void(Two&)>& update) {
  try {
    update(target);
  } catch (const std::invalid_argument&) {
    if (filled(target.a, 1) && filled(target.b, 1)) throw;
  }
  return false;
}

bool refuses_source(Two target, const Two& source, double tau = 0.5) {
  return refused(target, [&](Two& module) { soft_update(module, source, tau); });
}

bool refuses_b(Two target, Tensor b) {
  const torchbook::State state{{"a", torch::zeros({2})}, {"b", b}};
  return refused(target, [&](Two& module) { load_state_dict(module, state, false); });
}

int main() {
  run("state_dict aliases and is detached", [] {
    Two module(1);
    auto state = state_dict(module);
    state["a"].fill_(5);
    return filled(module.a, 5) && !state["a"].requires_grad() && module.a.requires_grad();
  });
  run("members and the optimizer keep their tensors", [] {
    Two module(1);
    torch::optim::SGD optimizer(module.parameters(), 1.0);
    const void* home = module.a.data_ptr();
    load_state_dict(module, state_dict(Two(5)));
    soft_update(module, Two(7), 0.5);
    module.a.sum().backward();
    optimizer.step();
    return filled(module.a, 5) && filled(module.b, 6) && module.a.data_ptr() == home;
  });
  run("a recurrent layer computes with what was loaded", [] {
    torch::nn::LSTM a(2, 3), b(2, 3);
    load_state_dict(*b, state_dict(*a));
    const auto x = torch::randn({4, 1, 2});
    return std::get<0>(a(x)).equal(std::get<0>(b(x)));
  });
  run("a state that views the module, swapped", [] {
    Two module(torch::ones({2}), torch::zeros({2}));
    load_state_dict(module, {{"a", module.b}, {"b", module.a}});
    return filled(module.a, 0) && filled(module.b, 1);
  });
  run("a shared encoder stays as it is", [] {
    const auto encoder = torch::full({2}, 0.3);
    Two target(encoder, torch::zeros({2})), online(encoder, torch::ones({2}));
    soft_update(target, online, 0.1);
    soft_update(target, online);
    return filled(online.a, 0.3) && filled(target.b, 1);
  });
  run("a module and itself", [] {
    Two module(3);
    soft_update(module, module, 0.5);
    return filled(module.a, 3);
  });
  run("interleaved with the source", [] {
    const auto block = torch::tensor({0., 4., 0., 4.}).view({2, 2});
    Two target(block.select(1, 0), torch::ones({2})), source(block.select(1, 1), torch::ones({2}));
    soft_update(target, source, 0.25);
    return filled(target.a, 1) && filled(source.a, 4);
  });
  run("overlapping slices move once", [] {
    const auto zeros = torch::zeros({3}), fours = torch::full({3}, 4.);
    Two target(zeros.slice(0, 0, 2), zeros.slice(0, 1));
    soft_update(target, Two(fours.slice(0, 0, 2), fours.slice(0, 1)), 0.25);
    return filled(zeros, 1);
  });
  run("expanded, infinite and sparse buffers", [] {
    const auto make = [](double value, Tensor b) { return Two(torch::full({2}, value), b); };
    Two expanded = make(0, torch::zeros({1}).expand({3}));
    soft_update(expanded, make(0, torch::full({1}, 4.).expand({3})), 0.25);
    Two masked = make(0, torch::tensor({-INFINITY, 0.f}));
    soft_update(masked, make(0, torch::tensor({-INFINITY, 4.f})), 0.25);
    Two sparse = make(0, torch::eye(2).to_sparse());
    load_state_dict(sparse, state_dict(make(0, (torch::eye(2) * 2).to_sparse())));
    soft_update(sparse, make(0, (torch::eye(2) * 6).to_sparse()), 0.25);
    return filled(expanded.b, 1) && masked.b.equal(torch::tensor({-INFINITY, 1.f})) &&
           sparse.b.to_dense().equal(torch::eye(2) * 3);
  });
  run("an infinity in a parameter", [] {
    for (const double tau : {0.125, 0.75}) {
      const float inf = std::numeric_limits<float>::infinity();
      Two target(torch::tensor({-inf, 0.f}), torch::zeros(2));
      Two source(torch::tensor({-inf, 8.f}), torch::tensor({inf, 8.f}));
      soft_update(target, source, tau);
      if (!target.a.equal(source.a * tau) || !target.b.equal(source.b * tau)) return false;
    }
    return true;
  });
  run("made in inference mode", [] {
    auto module = [] {
      c10::InferenceMode mode;
      return Two(1);
    }();
    load_state_dict(module, state_dict(Two(2)));
    soft_update(module, Two(4), 0.5);
    return filled(module.b, 3) && !c10::InferenceMode::is_enabled();
  });
  run("bf16 stalls, and a wider target does not", [] {
    Two narrow(1), wide(1), source(2);
    narrow.to(torch::kBFloat16);
    source.to(torch::kBFloat16);
    for (int step = 0; step < 1000; ++step) {
      soft_update(narrow, source, 0.001);
      soft_update(wide, source, 0.001);
    }
    return filled(narrow.a, 1) && wide.a.allclose(torch::full({2}, 1.6323), 1e-4);
  });

  const auto ones = [] { return torch::ones({2}); };
  run("one element", [] { return refuses_b(Two(1), torch::zeros({1})); });
  run("undefined", [] { return refuses_b(Two(1), Tensor()); });
  run("meta", [] { return refuses_b(Two(1), torch::empty({2}, torch::kMeta)); });
  run("sparse", [] { return refuses_b(Two(1), torch::zeros({2}).to_sparse()); });
  run("expanded", [&] {
    return refuses_b(Two(ones(), torch::ones({1}).expand({2})), torch::arange(2));
  });
  run("tau", [] { return refuses_source(Two(1), Two(2), NAN); });
  run("shape", [&] { return refuses_source(Two(1), Two(ones() * 2, torch::zeros({1}))); });
  run("dtype", [&] { return refuses_source(Two(1), Two(ones() * 2, torch::arange(2))); });
  run("keys", [] {
    return refused(Two(1), [](Two& module) { soft_update(module, *torch::nn::Linear(1, 1)); });
  });
  run("prefix beside extras", [&] {
    torch::nn::Module outer;
    outer.register_module("body", std::make_shared<Two>(1));
    outer.register_buffer("head", ones());
    load_state_dict(outer, {{"a", ones()}, {"b", ones()}, {"mask", ones()}});
    return false;
  });
  run("transposed", [&] { return refuses_b(Two(ones(), torch::ones({2, 3})), torch::ones({3, 2})); });
  run("many", [] {
    torch::nn::Sequential target, source;
    for (int layer = 0; layer < 100; ++layer) {
      target->push_back(torch::nn::Linear(1, 1));
      source->push_back(torch::nn::Linear(1, 2));
    }
    soft_update(*target, *source);
    return false;
  });
  run("crossed", [&] {
    const auto both = ones();
    return refuses_source(Two(ones(), both), Two(both.view({2}), ones() * 2));
  });
  run("tied in the target only", [&] {
    const auto both = ones();
    return refuses_source(Two(both, both), Two(ones() * 2, ones() * 3));
  });
}
