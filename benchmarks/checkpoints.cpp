// Reads one file one way, in a process of its own. `job` holds the way and the path as text, and
// `result` gets the seconds, and the peak bytes above the idle process.
#include <sys/mman.h>

#include <chrono>
#include <fstream>

double status_bytes(const std::string& field) {
  std::ifstream status("/proc/self/status");
  double kilobytes = NAN;
  for (std::string word; status >> word;) {
    if (word == field) status >> kilobytes;
  }
  return kilobytes * 1024;
}

void read_into(char* memory, const std::string& path, size_t size) {
  TORCH_CHECK(std::ifstream(path, std::ios::binary).read(memory, size), "cannot read ", path);
}

std::istringstream lines(std::string(static_cast<const char*>(job.data_ptr()), job.numel()));
std::string way, path;
std::getline(lines, way);
std::getline(lines, path);
const size_t size = std::filesystem::file_size(path);

// What was read lives until the clock has stopped.
std::unique_ptr<char[]> memory;
std::vector<char> bytes;
torch::IValue unpickled;
torchbook::State state;

const double idle = status_bytes("VmRSS:");
const auto start = std::chrono::steady_clock::now();
if (way == "load_state") {
  state = torchbook::load_state(path);
} else if (way == "pickle_load") {
  bytes.resize(size);
  read_into(bytes.data(), path, size);
  unpickled = torch::pickle_load(bytes);
} else {
  memory.reset(new char[size]);
#ifdef MADV_HUGEPAGE
  const auto page = reinterpret_cast<uintptr_t>(memory.get()) / 4096 * 4096;
  if (way == "huge_read") madvise(reinterpret_cast<void*>(page), size, MADV_HUGEPAGE);
#endif
  read_into(memory.get(), path, size);
}
const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
const auto result = torch::tensor({elapsed.count(), status_bytes("VmHWM:") - idle}, torch::kDouble);
