const auto make = [](bool transposed) {
  auto weight = transposed ? torch::randn({3, 2}).t() : torch::randn({2, 3});
  return torchbook::State{{"weight", weight.requires_grad_()},
                          {"steps", torch::randint(1'000'000, {}, torch::kInt64)},
                          {"bias", torch::randn({4}).to(torch::kBFloat16)}};
};
const auto saved = make(false);
std::string bytes;
for (const auto& t : saved.values()) bytes.append(static_cast<char*>(t.data_ptr()), t.nbytes());

for (bool transposed : {false, true}) {
  const auto state = make(transposed);
  const auto view = state["weight"].detach();
  try {
    read_raw(state, bytes);
  } catch (const c10::Error& error) {
    if (error.msg().find("leaf Variable") == std::string::npos) throw;
    check::wrong("Autograd refused a write into a parameter. Declare a `torch::NoGradGuard`.");
  }
  for (const auto& item : state) {
    check::require(item.value().equal(saved[item.key()]), "`", item.key(),
                   transposed ? "` is transposed in the receiving model, and its values landed in "
                                "the wrong places. The file is in row order; this memory is not, "
                                "nor is that of an `empty_like`. And `contiguous()` is a copy here."
                              : "` did not get its values from the file. Read each tensor from its "
                                "own place, and in its own dtype.");
  }
  check::require(view.is_alias_of(state["weight"]),
                 "The values are right, but `weight` was pointed at new memory. Write into the "
                 "memory that it has.");
}

// The short string keeps its capacity, so an answer that reads past its end stays in our memory.
std::string longer = bytes + "more", shorter = bytes;
shorter.resize(bytes.size() - 4);
for (const std::string* file : {&longer, &shorter}) {
  const auto state = make(false);
  const auto before = state["weight"].detach().clone();
  const char* fault = file == &longer ? "too many" : "too few";
  check::require(check::throws([&] { read_raw(state, *file); }), "A file with 4 bytes ", fault,
                 " was accepted. It was not written for this model, so throw.");
  check::require(state["weight"].equal(before),
                 "You threw for a file of the wrong length, but `weight` had already been written, "
                 "which leaves the model half old and half new. Check first.");
}
