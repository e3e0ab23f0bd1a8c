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
