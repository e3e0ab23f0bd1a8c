// What the check of a C++ exercise uses to name a learner's mistake.
namespace check {

template <typename... Parts>
[[noreturn]] void wrong(const Parts&... mistake) {
  std::cerr << "\x1e" "wrong:" << c10::str(mistake...);
  std::_Exit(1);
}

template <typename... Parts>
void require(bool condition, const Parts&... mistake) {
  if (!condition) wrong(mistake...);
}

// Whether calling `action` throws.
template <typename Action>
bool throws(Action&& action) {
  try {
    action();
  } catch (...) {
    return true;
  }
  return false;
}

// Says that the check ran to its end, which an answer that calls exit() prevents.
struct Finish {
  Finish() { torch::manual_seed(0); }
  ~Finish() { std::cerr << "\x1e" "finished"; }
};

}  // namespace check
