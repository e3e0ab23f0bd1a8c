// The process in which one cell runs. It starts while the cell is still being compiled, so that
// the wait for libtorch to load is hidden. Then it opens the cell, calls its main(), and ends.
//
//   host CONTROL_FD EXCHANGE_FOLDER
#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>
#include <cxxabi.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <sstream>
#include <thread>

namespace {

std::string exchange;

[[noreturn]] void give_up(const std::string& report, const std::string& message) {
  std::cout.flush();
  std::ofstream(exchange + "/" + report) << message;
  _exit(1);
}

// Installed as the terminate handler, so that it also sees exceptions from other threads.
[[noreturn]] void report_exception() {
  if (!std::current_exception()) std::abort();
  try {
    throw;
  } catch (const c10::Error& error) {
    give_up("threw", error.what_without_backtrace());
  } catch (const std::exception& error) {
    give_up("threw", error.what());
  } catch (const char* message) {
    give_up("threw", message);
  } catch (...) {
    give_up("threw", "the program threw something that is not a std::exception");
  }
}

[[noreturn]] void report_unloadable(const std::string& reason) {
  const std::string marker = "undefined symbol: ";
  const auto at = reason.find(marker);
  if (at == std::string::npos) give_up("unloadable", reason);
  const std::string symbol = reason.substr(at + marker.size());
  const char* name = symbol.starts_with("_Z")
                         ? abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr)
                         : nullptr;
  give_up("unloadable", "undefined reference to '" + (name ? name : symbol) +
                            "': it is declared, but defined nowhere");
}

std::string wait_for_cell(int control) {
  std::string path;
  for (char c; read(control, &c, 1) == 1; path += c) {
    if (c == '\0') return path;
  }
  _exit(1);
}

// The pipe closes when the kernel dies, however it dies.
void end_with_kernel(int control) {
  for (char c; read(control, &c, 1) != 0 && errno == EINTR;) {
  }
  kill(0, SIGKILL);
}

// Exit handlers run last in, first out. So this runs after the cell's own destructors, and spares
// the reader those of libtorch, which take a tenth of a second.
[[maybe_unused]] void skip_teardown(int status, void*) {
  std::cout.flush();
  std::clog.flush();
  std::wcout.flush();
  std::fflush(nullptr);
  _exit(status);
}

}  // namespace

namespace torchbook::cell {

at::Tensor input(int index) {
  std::ifstream file(exchange + "/input" + std::to_string(index), std::ios::binary);
  std::string line, dtype;
  std::getline(file, line);
  std::istringstream words(line);
  words >> dtype;
  std::vector<int64_t> shape;
  for (int64_t size; words >> size;) shape.push_back(size);
  auto tensor = at::empty(shape, c10::getStringToDtypeMap().at(dtype));
  file.read(static_cast<char*>(tensor.data_ptr()), tensor.nbytes());
  TORCH_CHECK(file, "an input could not be read");
  return tensor;
}

void output(int index, const at::Tensor& tensor) {
  TORCH_CHECK(tensor.defined(), "an output is an undefined tensor: nothing was assigned to it");
  TORCH_CHECK(tensor.layout() == at::kStrided && !tensor.is_quantized(),
              "only a dense tensor can pass to Python");
  const auto flat = tensor.detach().cpu().resolve_conj().resolve_neg().contiguous();
  std::ofstream file(exchange + "/output" + std::to_string(index), std::ios::binary);
  file.imbue(std::locale::classic());
  file << c10::getDtypeNames(flat.scalar_type()).first;
  for (int64_t size : flat.sizes()) file << ' ' << size;
  file << '\n';
  file.write(static_cast<const char*>(flat.const_data_ptr()), flat.nbytes());
  TORCH_CHECK(file.flush(), "an output could not be written to the temporary folder");
}

}  // namespace torchbook::cell

int main(int, char** argv) {
  const int control = std::stoi(argv[1]);
  exchange = argv[2];
  fcntl(control, F_SETFD, FD_CLOEXEC);
  const rlimit no_core_file{0, 0};
  setrlimit(RLIMIT_CORE, &no_core_file);
  setvbuf(stdout, nullptr, _IONBF, 0);  // so that what is printed before a crash is seen
  std::set_terminate(report_exception);
#ifdef __GLIBC__
  on_exit(skip_teardown, nullptr);
#endif

  const std::string path = wait_for_cell(control);
  std::thread(end_with_kernel, control).detach();
  void* cell = dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL);
  if (!cell) report_unloadable(dlerror());
  const auto cell_main = reinterpret_cast<int (*)(int, char**)>(dlsym(cell, "main"));
  if (!cell_main) give_up("unloadable", "the program has no main()");
  argv[1] = nullptr;
  try {
    return cell_main(1, argv);
  } catch (...) {
    report_exception();
  }
}
