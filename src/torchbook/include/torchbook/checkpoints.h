// Checkpoints that load in both Python and C++. Taught in lesson 3.
#pragma once

#include <torchbook/state.h>

#include <filesystem>
#include <string>

namespace torchbook {

/// Reads a state dict from a file that Python's `torch.save`, `torch.jit.save` or C++'s
/// `torch::save` wrote, a safetensors or JSON file, or the index or folder of a sharded checkpoint.
///
///     torchbook::load_state_dict(*model, torchbook::load_state("weights.pt"));
///
/// The tensors are on the CPU and own their memory. In a training checkpoint `key` picks the
/// entry, with dots for a nested one; with no key, the only state dict in it is taken. No code from
/// the file is run. Throws std::runtime_error, which says what the file is and what to do.
State load_state(const std::filesystem::path& path, const std::string& key = "");

/// Writes tensors to a file that Python and C++ can both load.
///
///     torchbook::save_state(torchbook::state_dict(*model), "weights.safetensors");
///
/// The suffix picks the format: `.safetensors`, `.pt` or `.pth`, or `.json`. If the save fails it
/// throws std::runtime_error, and a file already at `path` is left as it was.
void save_state(const State& state, const std::filesystem::path& path);

}  // namespace torchbook
