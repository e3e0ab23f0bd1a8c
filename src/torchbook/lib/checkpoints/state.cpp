// load_state and save_state.
#include "tensors.h"

namespace torchbook {
namespace checkpoint {
namespace {

auto writer_for(const std::filesystem::path& path) {
  const std::string suffix = lowercase(path.extension().string());
  if (suffix == ".safetensors") return write_safetensors;
  if (suffix == ".pt" || suffix == ".pth") return write_pt;
  if (suffix == ".json") return write_json;
  throw Unusable("expected the suffix .safetensors, .pt, .pth or .json, found " +
                 repr(path.extension().string()) + ".");
}

}  // namespace
}  // namespace checkpoint

State load_state(const std::filesystem::path& path, const std::string& key) {
  using namespace checkpoint;
  return explained("load", path, [&] { return tensors_from(read_any(path, key)); });
}

void save_state(const State& state, const std::filesystem::path& path) {
  checkpoint::explained("save", path, [&] {
    const auto write = checkpoint::writer_for(path);
    const checkpoint::PackedState packed(state);
    checkpoint::Draft draft(path);
    write(packed.tensors, draft);
    draft.commit();
  });
}

}  // namespace torchbook
