// %% question
// Two layers start with different random weights. Are they equal after this loop?
// %% options
// - `different`: `parameters()` returns a new vector of handles. The assignment points one of those
//   handles at the clone, and then the vector is thrown away. `b` never knew.
// - `equal`: The right side is a perfect copy. But the left side is a handle in a vector that
//   `parameters()` has only just built, and that is gone at the semicolon.
// - an error: It is legal C++, and libtorch has no way to notice.
// %% code
torch::nn::Linear a(2, 2), b(2, 2);
for (size_t i = 0; i < a->parameters().size(); ++i) {
  b->parameters()[i] = a->parameters()[i].detach().clone();
}
std::cout << (b->weight.equal(a->weight) ? "equal" : "different");
