// What the check of a C++ exercise uses to show its case and name a learner's mistake. Each step
// is reported at once, so that it is known even if the answer crashes. trial.py reads the reports.
namespace check {

template <typename Value>
std::string text(const Value& value) {
  return c10::str(value);
}

inline std::string text(const std::vector<int64_t>& list) { return text(c10::IntArrayRef(list)); }

// With `whole`, every element and every digit.
inline std::string text(const torch::Tensor& t, bool whole = false) {
  if (!t.defined()) return "an undefined tensor";
  if (t.dim() == 0 && !t.is_floating_point()) return text(t.item<int64_t>());
  if (t.dim() == 0) return c10::str(std::setprecision(whole ? 17 : 6), t.item<double>());
  std::string items;
  for (int64_t i = 0; i < t.size(0); ++i) {
    if (i == 20 && !whole) return "[" + items + ", ...]";
    items += (i ? ", " : "") + text(t[i], whole);
  }
  return "[" + items + "]";
}

template <typename... Parts>
std::string say(const Parts&... parts) {
  return (text(parts) + ...);
}

template <typename... Parts>
void report(const Parts&... parts) {
  std::cerr << say("\x1e", parts..., "\x1d");
}

// Begins a new case with this step.
template <typename... Parts>
void trying(const Parts&... step) {
  report("trying\x1f", step...);
}

// Adds a step to the case.
template <typename... Parts>
void then(const Parts&... step) {
  report("then\x1f", step...);
}

// From now on, an exception or a crash whose message has this phrase gets this diagnosis.
inline void explain(const char* phrase, const char* diagnosis) {
  report("explain\x1f", phrase, "\x1f", diagnosis);
}

inline void forget_explanations() { explain("", ""); }

inline void explain_no_grad() {
  explain("leaf Variable", "[leaf-write] Autograd refused a write into a parameter. Declare "
                           "`torch::NoGradGuard no_grad;`, with a name and no parentheses, before "
                           "the write and in a block that is still open there.");
}

// Ends the check. trial.py says in which parts the two differ by more than `within`.
inline void unequal(const torch::Tensor& expected, const torch::Tensor& got, double within,
                    const std::string& mistake) {
  report("unequal\x1f", mistake, "\x1f", text(expected, true), "\x1f", text(got, true), "\x1f",
         within);
  std::_Exit(1);
}

template <typename Expected, typename Got, typename... Parts>
void require(bool condition, const Expected& expected, const Got& got, const Parts&... mistake) {
  if (condition) return;
  if constexpr (std::is_same_v<Expected, Got> && std::is_same_v<Got, torch::Tensor>) {
    if (got.defined() && got.sizes() == expected.sizes()) unequal(expected, got, 0, say(mistake...));
  } else if constexpr (std::is_same_v<Expected, Got> && std::is_same_v<Got, std::vector<int64_t>>) {
    unequal(torch::tensor(expected), torch::tensor(got), 0, say(mistake...));
  }
  report("wrong\x1f", mistake..., "\x1f", expected, "\x1f", got);
  std::_Exit(1);
}

// What `assert` means in a check: `assert(condition && "message")`, or `(condition, "message")`.
template <typename Condition>
void asserted(const char* code, const Condition& condition, const std::string& message = "") {
  if (condition) return;
  report("asserted\x1f", code, "\x1f", message);
  std::_Exit(1);
}

inline bool near(const torch::Tensor& a, const torch::Tensor& b, double within = 1e-4) {
  return a.defined() && a.sizes() == b.sizes() &&
         (a.to(torch::kDouble) - b.to(torch::kDouble)).abs().le(within).all().item<bool>();
}

// Requires the shape and the values of `expected`, to within 0.0001.
template <typename... Parts>
void expect(const torch::Tensor& got, const torch::Tensor& expected, const Parts&... mistake) {
  require(got.defined() && got.sizes() == expected.sizes(), expected, got,
          "[shape] The result does not have the shape ", expected.sizes(), ".");
  if (!near(got, expected)) unequal(expected, got, 1e-4, say(mistake...));
}

struct Suspect {
  torch::Tensor result;
  std::string words;
};

// What to say of `got`: the words of the first known mistake that gives it, or else `otherwise`.
inline std::string suspect(const torch::Tensor& got, const std::string& otherwise,
                           std::initializer_list<Suspect> mistakes) {
  for (const auto& [result, words] : mistakes) {
    if (near(got, result)) return words;
  }
  return otherwise;
}

// Draws two tensors in the verdict. `names` is as in "yours, original".
template <typename Tensor>
void draw(const char* names, const Tensor& a, const Tensor& b) {
  torchbook::cell::show(names, a, b);
}

// Requires that the two tensors lie in one block of memory, or that they do not.
template <typename Tensor, typename... Parts>
void memory(bool shared, const char* names, const Tensor& a, const Tensor& b,
            const Parts&... mistake) {
  if (a.is_alias_of(b) == shared) return;
  draw(names, a, b);
  const char* said[] = {"no memory in common", "memory in common"};
  require(false, say(names, ": ", said[shared]), said[!shared],
          shared ? "[other-memory] " : "[shared-memory] ", mistake...);
}

// Notes each mode, `requires_grad` and gradient. Call the result to require them as they were.
inline auto unchanged(const std::string& root, const torch::nn::Module& module) {
  const auto read = [root, &module] {
    std::map<std::string, std::string> found;
    const auto flag = [](bool value) { return value ? "true" : "false"; };
    found["[mode-changed] `" + root + ".is_training()`"] = flag(module.is_training());
    for (const auto& item : module.named_modules(root, /*include_self=*/false)) {
      found["[mode-changed] `" + item.key() + ".is_training()`"] = flag((*item)->is_training());
    }
    for (const auto& item : module.named_parameters()) {
      const auto name = root + "." + item.key();
      found["[requires-grad] `" + name + ".requires_grad()`"] = flag(item->requires_grad());
      found["[grad-changed] `" + name + ".grad()`"] = text(item->grad());
    }
    return found;
  };
  return [read, before = read()] {
    for (const auto& [what, now] : read()) {
      if (!before.contains(what)) continue;
      require(now == before.at(what), before.at(what), now, what,
              " has changed. Leave it as it was.");
    }
  };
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
  ~Finish() { report("finished\x1f", torch::GradMode::is_enabled()); }
};

}  // namespace check
