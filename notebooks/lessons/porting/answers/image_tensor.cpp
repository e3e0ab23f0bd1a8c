// %% right
torch::Tensor image_tensor(std::vector<uint8_t>& pixels, int64_t height, int64_t width) {
  auto result = torch::empty({3, height, width});
  for (size_t i = 0; i < pixels.size(); ++i) {
    result[2 - i % 3][i / 3 / width][i / 3 % width] = pixels[i] / 255.0;
  }
  return result;
}
// %% wrong: blue comes first
// - .flip(0)
// +
// %% wrong: cut into three planes
// - permute({2, 0, 1})
// + view({3, height, width})
// %% wrong: from 0 to 1
// - / 255
// + * 1.0
// %% wrong: not to scale
// - 255
// + 256
// %% wrong: image is mirrored
// - flip(0)
// + flip(2)
// %% wrong: changed places
// - {2, 0, 1}
// + {2, 1, 0}
// %% wrong: not the first dimension
// - {2, 0, 1}
// + {1, 2, 0}
// %% wrong: read as signed
// - kUInt8
// + kInt8
// %% wrong: Height and width have changed places
// - {height, width, 3}
// + {width, height, 3}
// %% wrong: values are in the wrong places
// - flip(0)
// + flip({0, 1, 2})
// %% wrong: not the bytes divided by 255
// - / 255
// + / 127.5 - 1
