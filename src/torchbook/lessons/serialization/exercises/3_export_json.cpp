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
const auto exported = [](const torchbook::State& state) {
  const json file = json::parse(export_json(state).dump());
  check::require(file.is_object(), "Expected a JSON object, from names to entries.");
  check::require(file.size() == state.size(), "The file has only ", file.size(), " of the ",
                 state.size(), " tensors. Does the loop reach them all?");
  for (const auto& item : state) {
    check::require(file.contains(item.key()), "There is no entry called `", item.key(), "`.");
    const json& entry = file[item.key()];
    check::require(entry.is_array() && entry.size() == 2 && entry[0] == item.value().sizes().vec(),
                   "The entry for `", item.key(), "` should be `[shape, values]`, but it is `",
                   entry.dump(), "`.");
  }
  return file;
};

const auto weight = torch::randn({3, 2}).t(), kernel = torch::randn({2, 1, 2});
json file = exported({{"weight", weight}, {"bias", torch::randn({2})}, {"kernel", kernel}});
for (int i = 0; i < 2; ++i) {
  for (int j = 0; j < 3; ++j) {
    const json found = file["weight"][1].flatten()[c10::str("/", i, "/", j)];
    check::require(found.is_number() && found.get<float>() == weight[i][j].item<float>(),
                   "A matrix should be a list of its rows, with every digit of its values. "
                   "Yours is `", file["weight"][1].dump(), "`.");
  }
}
check::require(file["kernel"][1].flatten()["/1/0/1"] == kernel[1][0][1].item<double>(),
               "A 3-d tensor should be lists nested three deep, as `tolist()` makes them.");

try {
  file = exported({{"scale", torch::scalar_tensor(0.25)}});
} catch (const c10::Error&) {
  check::wrong("Your code threw on a 0-d tensor, which has no `size(0)`. Its value is bare, as in "
               "`[[], 0.25]`.");
}
check::require(file["scale"][1] == 0.25, "A 0-d value is bare, as in `[[], 0.25]`, but yours is `",
               file["scale"].dump(), "`.");

file = exported({{"steps", torch::tensor(int64_t{7})},
                 {"ids", torch::tensor({int64_t{-3}, (int64_t{1} << 53) + 1})},
                 {"ones", torch::ones({1})}});
check::require(file["steps"][1].dump() == "7" && file["ids"][1].dump() == "[-3,9007199254740993]",
               "The int64 values 7, -3 and 9007199254740993 were written as `",
               file["steps"][1].dump(), "` and `", file["ids"][1].dump(),
               "`. Integers that travel as floats or as `int` lose their dtype or their digits. "
               "Note that `a ? b : c` converts `b` and `c` to one type.");
check::require(file["ones"][1].dump() == "[1.0]",
               "The float 1.0 was written as an integer. Go by the tensor's dtype.");
