// Calls load_state and save_state on request, so that one build serves every test.
// Requests and replies are lines of JSON in two named pipes. A state travels as it lies in memory:
// whole storages, and each tensor's offset and strides in one of them.
#include <sys/resource.h>

#include <csignal>
#include <fstream>
#include <nlohmann/json.hpp>

using Json = nlohmann::json;

torch::ScalarType dtype_named(const std::string& name) {
  for (int index = 0;; ++index) {
    const auto type = static_cast<torch::ScalarType>(index);
    if (c10::getDtypeNames(type).first == name) return type;
  }
}

Json describe(const torchbook::State& state, const std::string& scratch) {
  Json tensors = Json::array(), sizes = Json::array();
  std::ofstream bytes(scratch, std::ios::binary);
  std::map<const void*, size_t> indices;
  for (const auto& item : state) {
    const torch::Tensor& tensor = item.value();
    const c10::Storage& storage = tensor.storage();
    TORCH_CHECK(tensor.is_cpu() && !tensor.requires_grad() && storage.resizable());
    const auto [place, is_new] = indices.emplace(storage.unsafeGetStorageImpl(), indices.size());
    if (is_new) {
      sizes.push_back(storage.nbytes());
      bytes.write(static_cast<const char*>(storage.data()), storage.nbytes());
    }
    tensors.push_back({item.key(), c10::getDtypeNames(tensor.scalar_type()).first, place->second,
                       tensor.storage_offset(), tensor.sizes().vec(), tensor.strides().vec(),
                       tensor.is_conj(), tensor.is_neg()});
  }
  return {{"storages", sizes}, {"tensors", tensors}};
}

torchbook::State rebuild(const Json& described, const std::string& scratch) {
  std::ifstream bytes(scratch, std::ios::binary);
  std::vector<torch::Tensor> storages;
  for (const int64_t size : described["storages"]) {
    storages.push_back(torch::empty({size}, torch::kUInt8));
    bytes.read(static_cast<char*>(storages.back().data_ptr()), size);
  }
  torchbook::State state;
  for (const Json& each : described["tensors"]) {
    auto tensor = torch::empty({0}, dtype_named(each[1]));
    tensor.set_(storages[each[2].get<size_t>()].storage(), each[3].get<int64_t>(),
                each[4].get<std::vector<int64_t>>(), each[5].get<std::vector<int64_t>>());
    if (each[6]) tensor = tensor.conj();
    state.insert(each[0].get<std::string>(), each[7] ? tensor._neg_view() : tensor);
  }
  return state;
}

/// What the description above cannot carry.
torchbook::State unusual(const std::string& kind) {
  const auto ones = torch::ones({2});
  if (kind == "undefined") return {{"w", torch::Tensor()}};
  if (kind == "meta") return {{"w", ones.to(torch::kMeta)}};
  if (kind == "sparse") return {{"w", ones.to_sparse()}};
  if (kind == "quantized") return {{"w", torch::quantize_per_tensor(ones, 0.1, 0, torch::kQInt8)}};
  if (kind == "latin-1") return {{"gr\xf6sse", ones}};
  return {{"w", ones.clone().requires_grad_() * 2}};
}

/// While it lives, a file cannot grow beyond `bytes`, as on a full disk.
struct SizeLimit {
  explicit SizeLimit(rlim_t bytes) {
    std::signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &before);
    const rlimit limited{std::min(bytes, before.rlim_cur), before.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limited);
  }
  ~SizeLimit() { setrlimit(RLIMIT_FSIZE, &before); }
  rlimit before;
};

Json answer(const Json& request, const std::string& scratch) {
  const std::string path = request["path"];
  if (request.contains("key"))
    return describe(torchbook::load_state(path, request["key"]), scratch);
  const Json& state = request["state"];
  const SizeLimit limit(request.value("room", RLIM_INFINITY));
  torchbook::save_state(state.is_string() ? unusual(state) : rebuild(state, scratch), path);
  return Json::object();
}

const auto letters = static_cast<const char*>(folder.data_ptr());
const std::string root(letters, folder.numel());
std::ifstream requests(root + "/requests");
std::ofstream replies(root + "/replies");
for (std::string line; std::getline(requests, line) && !line.empty();) {
  Json reply;
  try {
    reply = answer(Json::parse(line), root + "/storages");
  } catch (const std::runtime_error& error) {
    reply = {{"error", error.what()}};
  }
  replies << reply.dump() << std::endl;
}
