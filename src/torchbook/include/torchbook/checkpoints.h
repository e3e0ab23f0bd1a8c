// Checkpoints that load in both Python and C++. Taught in lesson 3.
#pragma once

#include <torchbook/state.h>

#include <concepts>
#include <filesystem>
#include <limits>
#include <memory>
#include <string>
#include <variant>

namespace torch::nn {
class Module;
}
namespace torch::optim {
class Optimizer;
}

namespace torchbook {

/// Reads a state dict from a file that Python's `torch.save`, `torch.jit.save` or C++'s
/// `torch::save` wrote, a safetensors or JSON file, or the index or folder of a sharded checkpoint.
///
///     torchbook::load_state_dict(*model, torchbook::load_state("weights.pt"));
///
/// The tensors are on the CPU and own their memory. In a training checkpoint `key` picks the
/// entry, with dots for a nested one; with no key, the only entry with weights is taken. No code
/// from the file is run. Throws std::runtime_error, which says what the file is and what to do.
State load_state(const std::filesystem::path& path, const std::string& key = "");

/// Writes tensors to a file that Python and C++ can both load.
///
///     torchbook::save_state(torchbook::state_dict(*model), "weights.safetensors");
///
/// The suffix picks the format: `.safetensors`, `.pt` or `.pth`, or `.json`. If the save fails it
/// throws std::runtime_error, and a file already at `path` is left as it was.
void save_state(const State& state, const std::filesystem::path& path);

namespace checkpoint {
struct Contents;

template <typename T>
concept Value =
    std::is_arithmetic_v<T> || std::same_as<T, std::string> || std::same_as<T, at::Tensor>;

/// `torch::nn::Linear`, `Sequential` and the like, which hold a module.
template <typename T>
concept Holder = std::derived_from<typename T::ContainedType, torch::nn::Module>;
}  // namespace checkpoint

/// The dict that Python's `torch.save({"model": ..., "optimizer": ..., "epoch": 3})` writes.
///
///     torchbook::Checkpoint run("run.pt");
///     run.restore("model", *net);
///     run.restore("optimizer", optimizer);
///     int64_t epoch = run.get<int64_t>("epoch");
///     ...
///     run.set("model", *net);
///     run.set("optimizer", optimizer);
///     run.set("epoch", epoch + 1);
///     run.save("run.pt");
///
/// A key with dots, such as "schedule.last_epoch", names a nested entry. Values are always copied,
/// in and out. A call that throws has changed nothing. Taught in lesson 8.
class Checkpoint {
 public:
  /// An empty dict.
  Checkpoint();
  /// Reads the whole file into memory. No code from it is run.
  explicit Checkpoint(const std::filesystem::path& path);
  Checkpoint(Checkpoint&&) noexcept;
  Checkpoint& operator=(Checkpoint&&) noexcept;
  ~Checkpoint();

  /// Whether the dict has this entry.
  bool contains(const std::string& key) const;

  /// Returns one entry as a number of any type, a `bool`, a `std::string` or a `torch::Tensor`.
  template <checkpoint::Value T>
  T get(const std::string& key) const {
    if constexpr (std::integral<T>) {
      using Limits = std::numeric_limits<T>;
      return static_cast<T>(integer(key, Limits::min(), Limits::max()));
    } else {
      return static_cast<T>(read<std::conditional_t<std::floating_point<T>, double, T>>(key));
    }
  }

  /// Copies the entry's weights into `module`, as a strict `load_state_dict` does.
  void restore(const std::string& key, torch::nn::Module& module) const;
  void restore(const std::string& key, const checkpoint::Holder auto& module) const {
    restore(key, *module.ptr());
  }
  /// Replaces the state and the options of an SGD, Adam, AdamW, RMSprop or Adagrad optimizer.
  void restore(const std::string& key, torch::optim::Optimizer& optimizer) const;

  /// Adds or replaces one entry.
  void set(const std::string& key, const torch::nn::Module& module);
  void set(const std::string& key, const checkpoint::Holder auto& module) { set(key, *module); }
  void set(const std::string& key, const torch::optim::Optimizer& value) { put(key, &value); }
  void set(const std::string& key, const State& value) { put(key, value); }
  void set(const std::string& key, const at::Tensor& value) { put(key, value); }
  void set(const std::string& key, const std::string& value) { put(key, value); }
  void set(const std::string& key, std::floating_point auto value) { put(key, double(value)); }
  template <std::integral T>
  void set(const std::string& key, T value) {
    using Wide = std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>;
    put(key, static_cast<std::conditional_t<std::same_as<T, bool>, bool, Wide>>(value));
  }

  /// Writes a file for `torch.load`, in one step. Entries that were not set stay as they were.
  void save(const std::filesystem::path& path) const;

 private:
  using Entry = std::variant<bool, int64_t, uint64_t, double, std::string, at::Tensor, State,
                             const torch::optim::Optimizer*>;
  void put(const std::string& key, const Entry& entry);
  uint64_t integer(const std::string& key, int64_t least, uint64_t most) const;
  template <typename T>
  T read(const std::string& key) const;

  std::unique_ptr<checkpoint::Contents> contents_;
};

}  // namespace torchbook
