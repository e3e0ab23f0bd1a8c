// -i and -o. A file has a line with its kind. Then each tensor has a line with its dtype, the length
// of its key and its shape, followed by the key and the raw bytes.
#include <ATen/ops/empty.h>
#include <ATen/ops/scalar_tensor.h>
#include <torchbook/state.h>

#include <fstream>
#include <sstream>

#include "host.h"

namespace torchbook::cell {

State input(int index) {
  std::ifstream file(exchange + "/input" + std::to_string(index), std::ios::binary);
  State state;
  std::string line, dtype;
  TORCH_CHECK(std::getline(file, line), "an input could not be read");
  while (std::getline(file, line)) {
    std::istringstream words(line);
    size_t length;
    words >> dtype >> length;
    std::vector<int64_t> shape;
    for (int64_t size; words >> size;) shape.push_back(size);
    std::string key(length, ' ');
    auto tensor = at::empty(shape, c10::getStringToDtypeMap().at(dtype));
    file.read(key.data(), length).read(static_cast<char*>(tensor.data_ptr()), tensor.nbytes());
    TORCH_CHECK(file, "an input could not be read");
    state.insert(key, tensor);
  }
  return state;
}

std::string input_text(int index) {
  std::ifstream file(exchange + "/input" + std::to_string(index), std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

void output(int index, const State& state, const char* kind) {
  std::ofstream file(exchange + "/output" + std::to_string(index), std::ios::binary);
  file.imbue(std::locale::classic());
  file << kind << '\n';
  for (const auto& item : state) {
    const std::string what = item.key().empty() ? "an output" : "the entry '" + item.key() + "'";
    TORCH_CHECK(item->defined(), what, " is an undefined tensor: nothing was assigned to it");
    TORCH_CHECK(item->layout() == at::kStrided && !item->is_quantized(),
                "only a dense tensor can pass to Python, and ", what, " is not one");
    // A copy, so that it is this process that reads the memory, and not the system.
    const auto flat =
        item->detach().cpu().resolve_conj().resolve_neg().clone(at::MemoryFormat::Contiguous);
    file << c10::getDtypeNames(flat.scalar_type()).first << ' ' << item.key().size();
    for (int64_t size : flat.sizes()) file << ' ' << size;
    file << '\n' << item.key();
    file.write(static_cast<const char*>(flat.const_data_ptr()), flat.nbytes());
  }
  TORCH_CHECK(file.flush(), "an output could not be written in ", exchange, ". Is its disk full?");
}

void output(int index, const at::Tensor& tensor) { output(index, State{{"", tensor}}, "tensor"); }

void output_number(int index, const at::Scalar& number) {
  output(index, State{{"", at::scalar_tensor(number, number.type())}}, "number");
}

}  // namespace torchbook::cell
