"""What C++ shows is what Python shows for the same tensors."""

import random
from itertools import product

import pytest
import torch
from IPython.core.interactiveshell import InteractiveShell
from lab.cpp.samples import MEMBERS
from traitlets.config import Config

import torchbook as tb

pytestmark = pytest.mark.usefixtures("workbook")


def test_handles_views_and_graphs_are_drawn_as_in_python():
    w = torch.arange(6.0).requires_grad_()
    long = torch.arange(5000)
    named = {"w": w, "h": w, "c": w.clone(), "v": w.detach().view(2, 3).t()[1:], "tail": long[9:]}
    named |= {"m": torch.empty(2, device="meta"), "e": torch.empty(0), "w.slice(0, 1)": w[1:]}
    cell = """
    auto w = torch::arange(6.0f).requires_grad_();
    auto h = w, c = w.clone(), v = w.detach().view({2, 3}).t().slice(0, 1);
    auto tail = torch::arange(5000).slice(0, 9);
    auto m = torch::empty(2, torch::kMeta), e = torch::empty(0);
    std::cout << "before";
    TORCHBOOK_SHOW(w, h, c, v, tail, m, e, w.slice(0, 1));
    std::cout << "after";"""
    assert tb.cpp.run(cell).stdout == f"before\n{tb.show(**named).text}\nafter"


def test_a_module_its_state_and_its_optimizer_are_drawn_as_in_python():
    net = torch.nn.Sequential(torch.nn.Linear(2, 1))
    cell = """
    torch::nn::Sequential net(torch::nn::Linear(2, 1));
    torchbook::load_state_dict(*net, start);
    torch::optim::SGD sgd(net->parameters(), torch::optim::SGDOptions(0.5).momentum(0.5));
    net->forward(torch::ones(2)).backward();
    sgd.step();
    auto state = torchbook::state_dict(*net);
    std::vector<torch::Tensor> all{torch::ones(1), state["0.bias"]};
    TORCHBOOK_SHOW(net, sgd, state, all);"""
    result = tb.cpp.run(cell, {"start": net}, ["state"])
    sgd = torch.optim.SGD(net.parameters(), 0.5, momentum=0.5)
    net(torch.ones(2)).backward()
    sgd.step()
    state = net.state_dict()
    expected = tb.show(net=net, sgd=sgd, state=state, all=[torch.ones(1), state["0.bias"]]).text
    assert result.stdout == expected.replace("Parameter", "Tensor") + "\n"
    torch.testing.assert_close(result.tensors["state"], dict(state))


def test_a_member_is_named_where_it_is_not_what_was_registered():
    shown = tb.cpp.run(MEMBERS).stdout
    assert [line.split(" -> ")[0].strip() for line in shown.splitlines() if " -> " in line] == [
        *("net.scale (registered)", "net.scale (member)"),
        *("net.head.weight (registered)", "net.head.weight (member)", "net.head.bias"),
        *("net.lost (unregistered)", "buffer", "torch::from_blob(&buffer[1], {1})"),
    ]
    assert "shares memory with `buffer`" in shown


AGENT = """
using namespace torch::nn;
Sequential network() { return Sequential(Linear(30, 30), BatchNorm1d(30)); }
struct Agent {
  Sequential online = network(), target = network();
  torch::optim::SGD sgd{online->parameters(), 0.1};
  torchbook::State best = torchbook::state_dict(*online);
  std::vector<float> reading{0, 0};
  std::vector<std::pair<torch::Tensor, double>> replay;
  Agent* parent = nullptr;
  Linear head{2, 1};
  void train(int steps) {
    head->bias = head->bias.clamp_max(1);
    for (int i = 0; i < steps; ++i) {
      reading[0] += 1;
      replay.emplace_back(torch::from_blob(reading.data(), {2}), 1.0);
      online->forward(torch::randn({8, 30})).sin().sum().backward();
      sgd.step();
      auto slow = target->parameters(), fast = online->parameters();
      for (int p = 0; p < 4; ++p) slow[p].data().lerp_(fast[p].data(), 0.5);
    }
  }
};
Agent agent;
agent.train(20);"""


def test_a_step_gives_the_summary_of_watch(capsys):
    shell = InteractiveShell(config=Config(HistoryManager={"enabled": False}))
    shell.run_line_magic("load_ext", "torchbook")
    shell.run_cell_magic("cpp", "--steps", AGENT)
    said = " ".join(capsys.readouterr().out.split())
    for expected in [
        "agent.online all 7 agent.sgd, agent.best",
        "agent.replay: its items share memory that was written, under 20 names. It is also held by",
        "agent.best: 7 of its tensors share memory with `agent.online`",
        "agent.target: `1.running_mean` and `1.running_var` never changed",
        "could not look into `agent.parent`.",
        "the member is not the registered tensor in `agent.head.bias`.",
    ]:
        assert said.count(expected) == 1, said


def test_relation_agrees_with_python_on_random_views():
    draw, base = random.Random(0), torch.zeros(64)
    recipes = [[draw.randrange(most) for most in (4, 4, 7, 5, 24, 2)] for _ in range(40)]
    views = [
        (base.view(torch.int16) if half else base).as_strided((a, b), (c, d), offset)
        for a, b, c, d, offset, half in recipes
    ]
    views += [base.clone(), base.to_sparse(), torch.empty(0)]
    cell = """
    auto base = torch::zeros(64);
    std::vector<torch::Tensor> views;
    for (const auto& recipe : recipes.unbind()) {
      const auto* r = recipe.data_ptr<int64_t>();
      auto whole = r[5] ? base.view(torch::kInt16) : base;
      views.push_back(whole.as_strided({r[0], r[1]}, {r[2], r[3]}, r[4]));
    }
    views.insert(views.end(), {base.clone(), base.to_sparse(), torch::empty(0)});
    for (auto& a : views) for (auto& b : views) std::cout << torchbook::relation(a, b) << " ";"""
    expected = [tb.relation(a, b) for a, b in product(views, views)]
    assert tb.cpp.run(cell, {"recipes": recipes}).stdout.split() == expected
    assert len(set(expected)) == 4


def test_states_and_numbers_pass_in_and_out():
    state = {"a b\né": torch.ones(2, 3).t(), "": torch.tensor(3), "none": torch.empty(0)}
    cell = "size_t count = state.size(); double half = 0.5; bool yes = empty.is_empty();"
    out = tb.cpp.run(cell, {"state": state, "empty": {}}, ["state", "count", "half", "yes"]).tensors
    torch.testing.assert_close(out.pop("state"), state)
    assert repr(out) == "{'count': 3, 'half': 0.5, 'yes': True}"
    with pytest.raises(TypeError, match="input 'run', entry 'name'.*found str"):
        tb.cpp.run("", {"run": {"name": "text"}})
