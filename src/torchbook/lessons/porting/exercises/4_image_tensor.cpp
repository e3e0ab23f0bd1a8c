// %% hints
// - Give `from_blob` the shape in which the bytes really lie: `{height, width, 3}`.
// - `permute({2, 0, 1})` then puts the colours first, and `flip(0)` reverses their order.
// %% explanation
// `from_blob` and `view` only say how to read the memory, so they must describe it as it is.
// `permute` is what changes the order of the dimensions. Converting to float also copies, so the
// result does not depend on the vector.

// %% starter
torch::Tensor image_tensor(std::vector<uint8_t>& pixels, int64_t height, int64_t width) {
  return torch::from_blob(pixels.data(), {3, height, width}, torch::kUInt8) / 255;
}

// %% solution
torch::Tensor image_tensor(std::vector<uint8_t>& pixels, int64_t height, int64_t width) {
  auto image = torch::from_blob(pixels.data(), {height, width, 3}, torch::kUInt8);
  return image.permute({2, 0, 1}).flip(0) / 255;
}

// %% check
for (auto [height, width] : {std::pair<int64_t, int64_t>{1, 2}, {2, 2}, {3, 2}}) {
  const auto bytes = (torch::arange(height * width * 3) * 15).to(torch::kUInt8);
  std::vector<uint8_t> pixels(bytes.data_ptr<uint8_t>(), bytes.data_ptr<uint8_t>() + bytes.numel());
  const auto blue_first = bytes.view({height, width, 3}).permute({2, 0, 1}) / 255;
  const auto expected = blue_first.flip(0), viewed = bytes.view({3, height, width}) / 255;
  check::trying("pixels = ", bytes, "\nimage_tensor(pixels, ", height, ", ", width, ")");
  const auto got = image_tensor(pixels, height, width);
  const char* mistake = "The values are not in the places that the model expects.";
  if (check::near(got, blue_first)) mistake = "The planes are right, but blue comes first.";
  if (check::near(got, viewed) || check::near(got, viewed.flip(0))) {
    mistake = "The bytes were cut into three planes, so each plane has all three colours in it.";
  }
  if (check::near(got, expected * 255, 0.01)) mistake = "The values should go from 0 to 1.";
  check::expect(got, expected, mistake);
  check::require(got.scalar_type() == torch::kFloat, "float32", got.dtype(), "The dtype is wrong.");
  check::expect(torch::from_blob(pixels.data(), bytes.sizes(), torch::kUInt8), bytes,
                "`pixels` was changed.");
}
