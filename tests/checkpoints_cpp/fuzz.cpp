// Feeds the readers damaged files. Each must give tensors that lie inside their memory, or a
// message. fuzzing.py builds this under AddressSanitizer and UBSan.
#include <fstream>
#include <iostream>
#include <random>
#include <sstream>

#include "document.h"
#include "json.cpp"
#include "loading.cpp"
#include "pt.cpp"
#include "safetensors.cpp"

using namespace torchbook::checkpoint;

/// A damaged pickle would fail its checksum before it was parsed, so it gets a sound archive.
/// It is also the archive's code, which TorchScript's seed has after the pickle's end.
std::string archive_around(std::string_view pickle) {
  std::string file;
  caffe2::serialize::PyTorchStreamWriter zip([&](const void* data, size_t size) {
    file.append(static_cast<const char*>(data), size);
    return size;
  });
  zip.writeRecord("data.pkl", pickle.data(), pickle.size());
  zip.writeRecord("code/__torch__.py", pickle.data(), pickle.size());
  const std::string storage(96, '\1');
  for (int i = 0; i < 16; ++i) zip.writeRecord("data/" + std::to_string(i), storage.data(), 96);
  zip.writeEndOfFile();
  return file;
}

/// Reads the first and last byte, apart from the reader's own arithmetic.
void touch(const Loaded& tensor) {
  if (tensor.shape.size() != tensor.strides.size()) std::abort();
  if (std::ranges::count(tensor.shape, 0) > 0) return;
  int64_t last = tensor.offset;
  for (size_t i = 0; i < tensor.shape.size(); ++i)
    last += (tensor.shape[i] - 1) * tensor.strides[i];
  const auto width = static_cast<int64_t>(tensor.dtype->bytes);
  if (tensor.offset < 0 || static_cast<uint64_t>((last + 1) * width) > tensor.block->size()) {
    std::abort();
  }
  [[maybe_unused]] volatile char byte = tensor.block->data()[tensor.offset * width];
  byte = tensor.block->data()[(last + 1) * width - 1];
}

/// What a Checkpoint does with the file. Whatever it writes must be a pickle that can be read.
void edit_and_write() {
  std::string written;
  try {
    Document document("input");
    document.set("nets.0.steps", [](Values& values, const Pickled*) { return values.of(1.5); });
    written = Pickler(*document.value).data;
  } catch (const Unusable& error) {
    return require_unicode(error.what());
  } catch (const c10::Error&) {
    return;
  }
  Budget budget(UINT32_MAX);
  Pickle(written, budget).read_next();
}

/// The file that is being read stays in the current folder, as "input", if the process dies.
bool loads(std::string_view content, const std::string& key) {
  std::filesystem::remove("input");
  const bool bare = content.starts_with("\x80") && !content.starts_with("\x80\x02\x8a");
  std::ofstream("input", std::ios::binary)
      << (bare ? archive_around(content) : std::string(content));
  edit_and_write();
  try {
    for (const Loaded& tensor : read_any("input", key)) touch(tensor);
    return true;
  } catch (const Unusable& error) {
    require_unicode(error.what());
    return false;
  }
}

#ifdef WITH_LIBFUZZER

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  loads({reinterpret_cast<const char*>(data), size}, size % 8 == 0 ? "nets.0" : "");
  return 0;
}

#else

void damage(std::string& content, std::mt19937& random) {
  static const std::string pieces[] = {"\xff\xff\xff\x7f",
                                       "\xff\xff\xff\xff",
                                       std::string(4, '\0'),
                                       "9223372036854775807",
                                       "-1",
                                       "1e308",
                                       "NaN",
                                       "[",
                                       "]",
                                       "{",
                                       "\"",
                                       "\\",
                                       "(",
                                       "t",
                                       "R",
                                       "b",
                                       "h\1",
                                       "\x8a\x08\xff\xff\xff\xff\xff\xff\xff\x7f"};
  if (content.empty()) return;
  const size_t at = random() % content.size(), length = 1 + random() % 16;
  const std::string& piece = pieces[random() % std::size(pieces)];
  // clang-format off
  switch (random() % 8) {
    case 0:  content[at] = static_cast<char>(random()); break;
    case 1:  content[at] = content[random() % content.size()]; break;
    case 2:  content.replace(at, piece.size(), piece); break;
    case 3:  content.replace(at, random() % 3, piece); break;
    case 4:  content.erase(at, length); break;
    case 5:  content.insert(at, content.substr(random() % content.size(), length)); break;
    default: content[at] = static_cast<char>(content[at] ^ (1 << random() % 8));
  }
  // clang-format on
}

// fuzz ROUNDS SEED_FILE...: prints, for each seed, how many of its damaged copies still loaded.
int main(int count, char** arguments) {
  std::mt19937 random(0);
  for (int index = 2; index < count; ++index) {
    std::stringstream seed;
    seed << std::ifstream(arguments[index], std::ios::binary).rdbuf();
    if (!loads(seed.str(), "")) {
      std::cerr << arguments[index] << " does not load, even whole\n";
      return 1;
    }
    int loaded = 0;
    for (int round = std::stoi(arguments[1]); round > 0; --round) {
      std::string content = seed.str();
      for (int times = 1 + random() % 3; times > 0; --times) damage(content, random);
      loaded += loads(content, round % 8 == 0 ? "nets.0" : "");
    }
    std::cout << loaded << "\n";
  }
}

#endif
