// %% hints
// - nlohmann has three kinds of number: unsigned, integer and float. It parses `5` as unsigned and
//   `-1` as integer. `is_number_integer()` is true of both.
// - A float32 holds integers exactly only up to 16,777,216, and a double up to 2**53. For an
//   integer tensor, read each value with `get<int64_t>()`.
// %% explanation
// One -1, such as a padding index, turned a whole tensor into floats, and a step counter lost its
// last digit on the way through `float`. Guessing a dtype from the text can only ever tell integers
// from floats, so the exercise in part 5 has the dtype in the file.

// %% given
std::vector<nlohmann::json> flatten(const nlohmann::json& values) {
  if (!values.is_array()) return std::vector<nlohmann::json>(1, values);
  std::vector<nlohmann::json> flat;
  for (const auto& item : values) {
    for (const auto& number : flatten(item)) flat.push_back(number);
  }
  return flat;
}

// %% starter
torch::Tensor json_tensor(const nlohmann::json& entry) {
  auto values = flatten(entry[1]);
  bool integers = true;
  for (const auto& value : values) integers = integers && value.is_number_unsigned();

  auto tensor = torch::empty({std::ssize(values)}, integers ? torch::kInt64 : torch::kFloat32);
  for (int64_t i = 0; i < tensor.numel(); ++i) {
    tensor[i] = values[i].get<float>();
  }
  return tensor.view(entry[0].get<std::vector<int64_t>>());
}

// %% solution
torch::Tensor json_tensor(const nlohmann::json& entry) {
  auto values = flatten(entry[1]);
  bool integers = true;
  for (const auto& value : values) integers = integers && value.is_number_integer();

  auto tensor = torch::empty({std::ssize(values)}, integers ? torch::kInt64 : torch::kFloat32);
  for (int64_t i = 0; i < tensor.numel(); ++i) {
    if (integers) tensor[i] = values[i].get<int64_t>();
    else tensor[i] = values[i].get<float>();
  }
  return tensor.view(entry[0].get<std::vector<int64_t>>());
}

// %% check
const auto expect = [](const char* text, const torch::Tensor& expected, const char* why_dtype,
                       const char* wrong_values =
                           "[other-values] The dtype is right, but not the values.") {
  check::trying("json_tensor(", text, ")");
  const torch::Tensor found = json_tensor(nlohmann::json::parse(text));
  check::require(found.defined() && found.sizes() == expected.sizes(), expected, found,
                 "[shape] The result does not have the shape ", expected.sizes(), ".");
  check::require(found.dtype() == expected.dtype(), expected.scalar_type(), found.scalar_type(),
                 "[dtype] The dtype should be ", why_dtype);
  if (found.is_floating_point() && found.equal(expected.trunc())) {
    wrong_values =
        "[fractions-cut] The fractions were cut off, as `get<int64_t>()` does to a float.";
  }
  check::require(found.equal(expected), expected, found, wrong_values);
};
const char* floats = "float32, as not every value is written as an integer.";
const char* integers = "int64, as every value is written as an integer.";

check::explain(
    "without overflow",
    "[narrow-type] A value does not fit the type that it was read as. Use `get<int64_t>()`.");
expect("[[2, 2], [[0.5, -1.25], [3.0, 8.5]]]", torch::tensor({{0.5, -1.25}, {3.0, 8.5}}), floats);
expect("[[3], [4, 2.5, 1]]", torch::tensor({4.0, 2.5, 1.0}),
       "float32, as not every value is written as an integer. [one-decides] Does one value decide "
       "for all?");
expect("[[2], [1.0, 2.0]]", torch::tensor({1.0, 2.0}), floats);
expect("[[], 20]", torch::tensor(20), integers);
expect("[[3], [5, -1, 2]]", torch::tensor({5, -1, 2}),
       "int64. [negative] A negative integer is one too.");
expect("[[2], [16777217, -9007199254740993]]",
       torch::tensor({int64_t{16777217}, int64_t{-9007199254740993}}), integers,
       "[digits-lost] The dtype is right, but digits changed. `float`, `double` and `int` are all "
       "too narrow for these values. Note that `a ? b : c` converts `b` and `c` to one type.");
