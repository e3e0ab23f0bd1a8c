// %% right
torch::Tensor image_tensor(std::vector<uint8_t>& pixels, int64_t height, int64_t width) {
  auto result = torch::empty({3, height, width});
  for (size_t i = 0; i < pixels.size(); ++i) {
    result[2 - i % 3][i / 3 / width][i / 3 % width] = pixels[i] / 255.0;
  }
  return result;
}
// %% wrong: blue-first
// - .flip(0)
// +
// %% wrong: cut-into-planes
// - permute({2, 0, 1})
// + view({3, height, width})
// %% wrong: scale
// - / 255
// + * 1.0
// %% wrong: scale
// - 255
// + 256
// %% wrong: mirrored
// - flip(0)
// + flip(2)
// %% wrong: sides-swapped
// - {2, 0, 1}
// + {2, 1, 0}
// %% wrong: colours-not-first
// - {2, 0, 1}
// + {1, 2, 0}
// %% wrong: signed
// - kUInt8
// + kInt8
// %% wrong: sides-swapped
// - {height, width, 3}
// + {width, height, 3}
// %% wrong: misplaced
// - flip(0)
// + flip({0, 1, 2})
// %% wrong: other-values
// - / 255
// + / 127.5 - 1
