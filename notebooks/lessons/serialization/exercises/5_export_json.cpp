// %% hints
// - There are three faults. How often does the loop in `export_json` run? What is `size(0)` of a
//   0-d tensor? And what does `item<double>()` make of an integer?
// - Let the recursion end at `t.dim() == 0`, and return a bare number there: `t.item<double>()` if
//   `t.is_floating_point()`, and otherwise `t.item<int64_t>()`.
// %% explanation
// A test on one float matrix passes with all three faults in place. Ending the recursion at 0-d
// makes the function shorter as well as right. Test any writer on a model with BatchNorm: it has
// several tensors, and one of them is both 0-d and an integer.

// %% starter
nlohmann::json nested(const torch::Tensor& t) {
  auto list = nlohmann::json::array();
  for (int64_t i = 0; i < t.size(0); ++i) {
    if (t.dim() == 1) list.push_back(t[i].item<double>());
    else list.push_back(nested(t[i]));
  }
  return list;
}

nlohmann::json export_json(const torchbook::State& state) {
  nlohmann::json file;
  for (const auto& item : state) {
    auto shape = item.value().sizes().vec();
    file[item.key()] = nlohmann::json::array({shape, nested(item.value())});
    break;
  }
  return file;
}

// %% solution
nlohmann::json nested(const torch::Tensor& t) {
  if (t.dim() == 0) {
    if (t.is_floating_point()) return t.item<double>();
    return t.item<int64_t>();
  }
  auto list = nlohmann::json::array();
  for (int64_t i = 0; i < t.size(0); ++i) list.push_back(nested(t[i]));
  return list;
}

nlohmann::json export_json(const torchbook::State& state) {
  nlohmann::json file;
  for (const auto& item : state) {
    auto shape = item.value().sizes().vec();
    file[item.key()] = nlohmann::json::array({shape, nested(item.value())});
  }
  return file;
}

// %% check
using nlohmann::json;
const auto expect = [](const torchbook::State& state, const char* text, const char* mistake) {
  check::trying("// the tensors of state:");
  for (const auto& item : state) check::then("//   ", item.key(), ", ", item->dtype(), ": ", *item);
  check::then("export_json(state)");
  const json file = json::parse(export_json(state).dump()), expected = json::parse(text);
  const auto require = [&](bool condition, const std::string& said) {
    check::require(condition, expected.dump(), file.dump(), said);
  };
  require(file.is_object(),
          "[not-an-object] The result is not a JSON object, from names to entries.");
  require(file.size() >= state.size(),
          check::say("[tensors-missing] The file has only ", file.size(), " of the ", state.size(),
                     " tensors. Does the loop reach all?"));
  for (const auto& key : state.keys()) {
    require(file.contains(key) && file[key].is_array() && file[key].size() == 2 &&
                file[key][0] == expected[key][0],
            "[entry] The entry of `" + key +
                "` is not a list of two things: the shape, as a list, and then the values.");
    check::require(file[key].dump() == expected[key].dump(), expected[key].dump(), file[key].dump(),
                   mistake, " See `", key, "`.");
  }
  require(file.size() == state.size(), "[extra-keys] The file has keys that the state lacks.");
};

const auto x = torch::arange(4) + 0.5;
expect({{"a", x.view({2, 2})}, {"b", x}, {"c", x.view({2, 1, 2})}},
       R"({"a": [[2, 2], [[0.5, 1.5], [2.5, 3.5]]], "b": [[4], [0.5, 1.5, 2.5, 3.5]],
           "c": [[2, 1, 2], [[[0.5, 1.5]], [[2.5, 3.5]]]]})",
       "[nesting] The shapes are right, but the values are not the lists that `tolist()` makes.");
expect({{"transposed", x.view({2, 2}).t()}},
       R"({"transposed": [[2, 2], [[0.5, 2.5], [1.5, 3.5]]]})",
       "[memory-order] It is right for contiguous tensors, but not for a transposed one.");
check::explain(
    "",
    "[zero-dim] It failed on a 0-d tensor, which has no `size(0)`. Its value is a bare number.");
expect({{"scale", x[0]}}, R"({"scale": [[], 0.5]})",
       "[zero-dim] A 0-d tensor's value should be a bare number.");
check::forget_explanations();
expect({{"one", x[0].view({1, 1})}}, R"({"one": [[1, 1], [[0.5]]]})",
       "[one-element] A tensor of one element keeps a list for each dimension. Only a 0-d one is a "
       "bare number.");
check::explain("without overflow",
               "[narrow-type] A large integer does not fit. Use `item<int64_t>()`.");
expect({{"steps", torch::tensor(7)}, {"ids", torch::tensor({-3, 4})}},
       R"({"steps": [[], 7], "ids": [[2], [-3, 4]]})",
       "[integers-as-floats] The int64 values were not written as integers. `item<double>()` makes "
       "them floats, and so does `a ? b : c`, which converts `b` and `c` to one type.");
expect({{"big", torch::tensor(int64_t{9007199254740993})}}, R"({"big": [[], 9007199254740993]})",
       "[digits-lost] A large integer lost digits. Only `int64_t` is wide enough for it.");
expect({{"w", torch::tensor({1.0, 0.1})}}, R"({"w": [[2], [1.0, 0.10000000149011612]]})",
       "[float-changed] A float should stay a float, even a whole one, and keep every digit.");
expect({{"empty", torch::ones({2, 0})}}, R"({"empty": [[2, 0], [[], []]]})",
       "[empty-list] An empty dimension should be an empty list. A `json` that was given no value "
       "is `null`.");
