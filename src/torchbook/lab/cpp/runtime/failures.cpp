// Tells Python how a cell failed, and in which calls. The report is the file `failure`: its kind,
// three lines of offsets into the cell (where it failed, and for a dangling tensor where its memory
// was borrowed and freed), and a message.
//
// With glibc, the host stands in for five library functions, notes the calls, and passes them on.
#include <ATen/ops/from_blob.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <torch/data/worker_exception.h>
#include <unistd.h>
#include <unwind.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include <atomic>
#include <cstring>
#include <iostream>
#include <map>
#include <mutex>

#include "host.h"

namespace torchbook::cell {
namespace {

// The stack, innermost first. It allocates nothing, as the heap may be what is broken.
template <int Most>
struct Calls {
  uintptr_t addresses[Most];
  int count = 0;

  static Calls here() {
    Calls calls;
    _Unwind_Backtrace(add, &calls);
    return calls;
  }

  static _Unwind_Reason_Code add(_Unwind_Context* frame, void* self) {
    auto& calls = *static_cast<Calls*>(self);
    int exact = 0;  // a return address is that of the instruction after the call
    const uintptr_t address = _Unwind_GetIPInfo(frame, &exact);
    calls.addresses[calls.count++] = exact ? address : address - 1;
    return calls.count < Most ? _URC_NO_REASON : _URC_END_OF_STACK;
  }
};
using Deep = Calls<128>;
using Shallow = Calls<24>;

struct Loan {
  c10::weak_intrusive_ptr<c10::StorageImpl> storage;
  Shallow borrowed, freed;
  const char* trap = nullptr;  // once the memory is freed, the tensor points here
  size_t size = 0;
};

// None of these is ever destroyed, since free() is called until the very end.
char cell_file[4096], report_file[4096];
auto& books = *new std::recursive_mutex;
auto& throws = *new std::map<const void*, Deep>;
auto& loans = *new std::multimap<const char*, Loan>;
auto& dangling = *new std::vector<Loan>;
std::atomic<bool> any_loans;

template <int Most>
void write_offsets(int file, const Calls<Most>& calls) {
  for (int at = 0; at < calls.count; ++at) {
    Dl_info in;
    const uintptr_t address = calls.addresses[at];
    if (dladdr(reinterpret_cast<void*>(address), &in) && !strcmp(in.dli_fname, cell_file)) {
      char word[24];
      const uintptr_t offset = address - reinterpret_cast<uintptr_t>(in.dli_fbase);
      (void)!write(file, word, snprintf(word, sizeof word, "%zx ", size_t{offset}));
    }
  }
  (void)!write(file, "\n", 1);
}

void report(const char* kind, const char* message, const Deep& calls, const Loan* loan = nullptr) {
  static std::atomic<bool> taken;
  if (taken.exchange(true)) {
    sleep(2);  // another thread is reporting, and will end the process
    return;
  }
  const int file = open(report_file, O_WRONLY | O_CREAT, 0600);
  (void)!write(file, kind, strlen(kind));
  (void)!write(file, "\n", 1);
  write_offsets(file, calls);
  write_offsets(file, loan ? loan->borrowed : Shallow{});
  write_offsets(file, loan ? loan->freed : Shallow{});
  (void)!write(file, message, strlen(message));
}

const Loan* dangling_at(const void* address) {
  for (const Loan& loan : dangling) {
    if (loan.trap <= address && address < loan.trap + loan.size) return &loan;
  }
  return nullptr;
}

void report_signal(int number, siginfo_t* info, void*) {
  const bool by_access = (number == SIGSEGV || number == SIGBUS) && info->si_code > 0;
  // An address that is not even well formed is reported as 0, with a code above those of faults.
  const bool is_null = by_access && info->si_code <= SEGV_ACCERR &&
                       reinterpret_cast<uintptr_t>(info->si_addr) < 65536;
  const Loan* loan = by_access ? dangling_at(info->si_addr) : nullptr;
  report(loan ? "dangling" : is_null ? "null" : "signal", "", Deep::here(), loan);
  signal(number, SIG_DFL);
  raise(number);
}

std::string what_was_thrown() {
  try {
    throw;
  } catch (const c10::Error& error) {
    return error.what_without_backtrace();
  } catch (const std::exception& error) {
    return error.what();
  } catch (const char* message) {
    return message;
  } catch (...) {
    return "the program threw something that is not a std::exception";
  }
}

// A data loader throws anew, in the training loop, what its worker threw.
std::exception_ptr first_cause() {
  try {
    throw;
  } catch (const torch::data::WorkerException& error) {
    return error.original_exception;
  } catch (...) {
    return std::current_exception();
  }
}

// Tensors that still borrow from the block are pointed at pages that may not be touched. So a
// later use is a fault that names them, and a program that makes no such use runs on.
[[maybe_unused]] void recall_loans(const char* block, size_t size) {
  const std::lock_guard lock(books);
  for (auto at = loans.lower_bound(block); at != loans.end() && at->first < block + size;) {
    Loan& loan = at->second;
    if (const auto storage = loan.storage.lock(); storage && storage->data() == at->first) {
      loan.size = storage->nbytes() + 1;
      void* trap = mmap(nullptr, loan.size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      if (trap != MAP_FAILED) {
        storage->set_data_ptr({trap, at::kCPU}).release_context();
        loan.trap = static_cast<char*>(trap);
        loan.freed = Shallow::here();
        dangling.push_back(loan);
      }
    }
    at = loans.erase(at);
  }
  any_loans = !loans.empty();
}

thread_local bool keeping_books;  // the books' own memory is freed without a look at the books

}  // namespace

void report_failures(const std::string& cell) {
  snprintf(cell_file, sizeof cell_file, "%s", cell.c_str());
  snprintf(report_file, sizeof report_file, "%s/failure", exchange.c_str());
  std::set_terminate(report_exception);  // which also sees exceptions in other threads
  static char spare[1 << 18];            // endless recursion leaves no stack to report on
  stack_t stack{};
  stack.ss_sp = spare;
  stack.ss_size = sizeof spare;
  sigaltstack(&stack, nullptr);
  struct sigaction action {};
  action.sa_sigaction = report_signal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  for (int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT}) {
    sigaction(number, &action, nullptr);
  }
}

void report_exception() {
  if (!std::current_exception()) std::abort();
  const std::exception_ptr thrown = first_cause();
  std::cout.flush();
  const std::string message = what_was_thrown();
  const std::lock_guard lock(books);
  const auto found = throws.find(*reinterpret_cast<void* const*>(&thrown));
  report("threw", message.c_str(), found == throws.end() ? Deep::here() : found->second);
  _exit(1);
}

void give_up(const char* kind, const std::string& message) {
  report(kind, message.c_str(), Deep{});
  _exit(1);
}

bool is_freed(const void* data) {
  const std::lock_guard lock(books);
  return dangling_at(data);
}

}  // namespace torchbook::cell

#ifdef __GLIBC__
using namespace torchbook::cell;

// Under a name of its own, since the compilers declare __cxa_throw in different ways.
extern "C" void note_throw(void* thrown, void* type, void (*destroy)(void*)) __asm__("__cxa_throw");
extern "C" void note_throw(void* thrown, void* type, void (*destroy)(void*)) {
  static const auto real = reinterpret_cast<decltype(&note_throw)>(dlsym(RTLD_NEXT, "__cxa_throw"));
  if (cell_file[0]) {
    const Deep calls = Deep::here();
    const std::lock_guard lock(books);
    throws[thrown] = calls;
  }
  real(thrown, type, destroy);
}

extern "C" void __assert_fail(const char* condition, const char*, unsigned, const char*) noexcept {
  std::cout.flush();
  report("assertion", condition, Deep::here());
  signal(SIGABRT, SIG_DFL);
  std::abort();
}

// What libstdc++ calls for an index out of range. Its own message begins with a long path.
extern "C" void failed(const char*, int, const char*, const char*) __asm__(
    "_ZSt21__glibcxx_assert_failPKciS0_S0_");
void failed(const char*, int, const char*, const char* said) { __assert_fail(said, "", 0, ""); }

at::Tensor at::TensorMaker::make_tensor() {
  static const auto real = reinterpret_cast<at::Tensor (*)(at::TensorMaker*)>(
      dlsym(RTLD_NEXT, "_ZN2at11TensorMaker11make_tensorEv"));
  at::Tensor tensor = real(this);
  if (!cell_file[0] || !tensor.is_cpu() || tensor.numel() == 0) return tensor;
  Loan loan{tensor.storage().getWeakStorageImpl(), Shallow::here()};
  const std::lock_guard lock(books);
  keeping_books = true;
  static size_t sweep_at = 64;
  if (loans.size() >= sweep_at) {
    std::erase_if(loans, [](const auto& entry) { return entry.second.storage.expired(); });
    sweep_at = 2 * loans.size() + 64;
  }
  loans.emplace(static_cast<const char*>(tensor.storage().data()), std::move(loan));
  keeping_books = false;
  any_loans = true;
  return tensor;
}

extern "C" void free(void* block) noexcept {
  static void (*real)(void*);
  if (!real) {
    if (std::exchange(keeping_books, true)) return;  // dlsym itself may free
    real = reinterpret_cast<decltype(real)>(dlsym(RTLD_NEXT, "free"));
    keeping_books = false;
  }
  if (block && any_loans && !std::exchange(keeping_books, true)) {
    recall_loans(static_cast<char*>(block), malloc_usable_size(block));
    keeping_books = false;
  }
  real(block);
}
#endif
