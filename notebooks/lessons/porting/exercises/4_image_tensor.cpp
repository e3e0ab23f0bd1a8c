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
for (auto [height, width] : {std::pair<int64_t, int64_t>{2, 2}, {3, 2}, {1, 2}}) {
  const auto bytes = (torch::arange(height * width * 3) * 15).to(torch::kUInt8);
  std::vector<uint8_t> pixels(bytes.data_ptr<uint8_t>(), bytes.data_ptr<uint8_t>() + bytes.numel());
  const auto blue_first = bytes.view({height, width, 3}).permute({2, 0, 1}) / 255;
  const auto expected = blue_first.flip(0), viewed = bytes.view({3, height, width}) / 255;
  check::trying("pixels = ", bytes, "\nimage_tensor(pixels, ", height, ", ", width, ")");
  const auto got = image_tensor(pixels, height, width);
  const char* cut = "[cut-into-planes] The bytes were cut into three planes, so each plane has all "
                    "three colours.";
  const char* flipped =
      "[mirrored] Blue is first, and the image is mirrored: `flip` has the wrong dimension.";
  const char* swapped =
      "[sides-swapped] Height and width have changed places, in the shape or in `permute`.";
  const auto crossed = bytes.view({width, height, 3}).permute({2, 1, 0}).flip(0) / 255;
  const auto sorted = [](const torch::Tensor& t) { return std::get<0>(t.flatten().sort()); };
  auto mistake = check::suspect(
      got,
      got.defined() && check::near(sorted(got), sorted(expected))
          ? "[misplaced] The shape and the scale are right, but values are in the wrong places. "
            "The bytes lie as (height, width, colour), and only the colours should be reversed."
          : "[other-values] The shape is right, but the values are not the bytes divided by 255.",
      {{blue_first, "[blue-first] The planes are right, but blue comes first."},
       {viewed, cut},
       {viewed.flip(0), cut},
       {expected.permute({1, 2, 0}).reshape({3, height, width}), cut},
       {blue_first.flip(1), flipped},
       {blue_first.flip(2), flipped},
       {crossed, swapped}});
  const auto signed_bytes = bytes.view(torch::kInt8).view({height, width, 3}).permute({2, 0, 1});
  if (check::near(got, signed_bytes.flip(0) / 255))
    mistake = "[signed] The bytes were read as signed.";
  if (got.defined() && got.numel() && check::near(got / got.max(), expected / expected.max())) {
    mistake =
        "[scale] Each value is in its place, but not to scale. Divide by 255, to go from 0 to 1.";
  }
  const auto as_float = bytes.slice(0, 0, 4).view(torch::kFloat)[0] / 255;
  if (got.defined() && got.eq(as_float).any().item<bool>()) {
    mistake = "[read-as-float] Four bytes were read as one float. `from_blob` converts nothing: "
              "give it `kUInt8`.";
  }
  check::require(got.dim() != 3 || got.size(0) == 3, expected.sizes(), got.sizes(),
                 "[colours-not-first] The colours are not the first dimension. `permute` takes the "
                 "old dimensions, in their new order.");
  check::require(height == width || got.sizes() != c10::IntArrayRef{3, width, height},
                 expected.sizes(), got.sizes(), swapped);
  check::expect(got, expected, mistake);
  check::require(got.scalar_type() == torch::kFloat, "float32", got.dtype(),
                 "[dtype] The values are right, but their dtype is not float32.");
  check::expect(torch::from_blob(pixels.data(), bytes.sizes(), torch::kUInt8), bytes,
                "[caller-changed] The result is right, but `pixels` was changed.");
}
