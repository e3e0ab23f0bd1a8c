// %% question
// A layer with 5 outputs is saved, and loaded into one with 3. What shape is its weight now?
// %% options
// - `[5, 2]`: `torch::load` compares no shapes. It points each parameter at the memory that it read
//   from the file, and the shape comes along.
// - `[3, 2]`: That would need it to write into the weight's own memory, as `copy_` does.
// - an error: Python's `load_state_dict` would refuse. `torch::load` checks only that each name is
//   in the file.
// %% code
torch::nn::Linear saved(2, 5), layer(2, 3);
std::stringstream file;
torch::save(saved, file);
torch::load(layer, file);
std::cout << layer->weight.sizes();
