// The process in which one cell runs. It starts before the cell is built, so that nobody waits for
// libtorch to load. Then it opens the cell, calls its main(), and ends.
//
//   host CONTROL_FD LIBRARY...
//
// Four paths come through the pipe: Torchbook's library (or nothing), the cell, the exchange folder
// and the folder to work in.
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <thread>

#include "host.h"

namespace {

using namespace torchbook::cell;

std::string next_path(int control) {
  std::string path;
  for (char c; read(control, &c, 1) == 1; path += c) {
    if (c == '\0') return path;
  }
  _exit(1);
}

void load(const std::string& library) {
  if (library.empty() || dlopen(library.c_str(), RTLD_NOW | RTLD_GLOBAL)) return;
  std::cerr << dlerror() << "\n";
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

// cell.ld lists the functions that make them. macOS has no such list, and dlopen has made them.
void make_globals(void* cell) {
  using Maker = void (*)();
  const auto end = static_cast<Maker*>(dlsym(cell, "torchbook_globals_end"));
  auto next = static_cast<Maker*>(dlsym(cell, "torchbook_globals_begin"));
  for (; next != end; ++next) (*next)();
}

}  // namespace

std::string torchbook::cell::exchange;

int main(int, char** argv) {
  const int control = std::stoi(argv[1]);
  fcntl(control, F_SETFD, FD_CLOEXEC);
  const rlimit no_core_file{0, 0};
  setrlimit(RLIMIT_CORE, &no_core_file);
  setvbuf(stdout, nullptr, _IONBF, 0);  // so that what is printed before a crash is seen
  std::ofstream("/proc/self/oom_score_adj") << 1000;  // if memory runs out, the kernel is spared
#ifdef __GLIBC__
  on_exit(skip_teardown, nullptr);
#endif

  for (char** library = argv + 2; *library; ++library) load(*library);
  load(next_path(control));

  const std::string path = next_path(control);
  exchange = next_path(control);
  report_failures(path);
  if (chdir(next_path(control).c_str()) != 0) give_up("unloadable", "its folder is missing");
  std::thread(end_with_kernel, control).detach();
  void* cell = dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL);
  if (!cell) give_up("unloadable", dlerror());
  const auto cell_main = reinterpret_cast<int (*)(int, char**)>(dlsym(cell, "main"));
  if (!cell_main) give_up("unloadable", "the program has no main()");
  argv[1] = nullptr;
  try {
    make_globals(cell);
    return cell_main(1, argv);
  } catch (...) {
    report_exception();
  }
}
