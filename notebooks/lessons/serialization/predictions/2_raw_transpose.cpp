// %% question
// The rows of `t` are `0 3`, `1 4` and `2 5`. What would a writer that uses `data_ptr` save?
// %% options
// - `0 1 2 3 4 5`: `data_ptr` points into memory, and knows nothing of strides. Transposing swapped
//   the strides and moved no number.
// - `0 3 1 4 2 5`: That is `t` read row by row, which is what the reader expects. Memory has that
//   order only if the tensor is contiguous.
// - an error: `data_ptr` checks the dtype, but not the layout.
// %% code
auto t = torch::arange(6).view({2, 3}).t();
const int64_t* data = t.data_ptr<int64_t>();
for (int64_t i = 0; i < t.numel(); ++i) std::cout << data[i] << " ";
