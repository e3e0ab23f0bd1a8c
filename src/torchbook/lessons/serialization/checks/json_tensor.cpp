const auto expect = [](const char* text, const torch::Tensor& expected, const char* wrong_dtype,
                       const char* wrong_values) {
  const torch::Tensor found = json_tensor(nlohmann::json::parse(text));
  check::require(found.defined(), "The tensor that you returned is undefined.");
  check::require(found.sizes() == expected.sizes(), "For `", text, "` the shape should be ",
                 expected.sizes(), ", but it is ", found.sizes(), ".");
  check::require(found.dtype() == expected.dtype(), "For `", text, "` ", wrong_dtype);
  check::require(found.equal(expected), "For `", text, "` ", wrong_values);
};
const char* floats = "the dtype should be float32, as not every value is written as an integer.";
const char* integers = "the dtype should be int64, as every value is an integer.";
const char* values = "the values are wrong.";

expect("[[2, 2], [[0.5, -1.25], [3.0, 8.5]]]", torch::tensor({{0.5, -1.25}, {3.0, 8.5}}), floats,
       values);
expect("[[3], [4, 2.5, 1]]", torch::tensor({4.0, 2.5, 1.0}), floats, values);
expect("[[2], [1.0, 2.0]]", torch::tensor({1.0, 2.0}), floats, values);
expect("[[], 20]", torch::tensor(20), integers, values);
expect("[[3], [5, -1, 2]]", torch::tensor({5, -1, 2}),
       "the dtype should be int64. A negative integer is an integer too.", values);
expect("[[2], [16777217, -9007199254740993]]",
       torch::tensor({int64_t{16777217}, int64_t{-9007199254740993}}), integers,
       "the dtype is right, but the last digits changed. The values passed through a float or an "
       "`int`, which is too narrow for them. So is a `double`, and note that `a ? b : c` converts "
       "`b` and `c` to one type.");
