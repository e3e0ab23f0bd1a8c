// %% hints
// - `value` is computed once, in the constructor. What does it hold after an optimizer step?
// - In `set_data`, `raw = ...` rebinds the member and leaves the registered parameter behind. Use
//   `copy_`, with a `torch::NoGradGuard` alive.
// %% explanation
// The member `value` was a cache with no way to refresh it, and the assignment was a new
// `Parameter` in C++ spelling. The module now holds one tensor, and derives the rest.

// %% starter
struct Temperature : torch::nn::Module {
  torch::Tensor raw, value;

  explicit Temperature(const torch::Tensor& data) {
    raw = register_parameter("raw", data.log());
    value = raw.exp();
  }
  torch::Tensor forward() { return value; }
  void set_data(const torch::Tensor& data) { raw = data.log(); }
};

// %% solution
struct Temperature : torch::nn::Module {
  torch::Tensor raw;

  explicit Temperature(const torch::Tensor& data) { raw = register_parameter("raw", data.log()); }
  torch::Tensor forward() { return raw.exp(); }
  void set_data(const torch::Tensor& data) {
    torch::NoGradGuard no_grad;
    raw.copy_(data.log());
  }
};

// %% check
auto near = [](const torch::Tensor& a, const torch::Tensor& b) {
  return a.defined() && a.sizes() == b.sizes() && a.to(b.dtype()).allclose(b, 1e-4, 1e-5);
};

for (int size : {1, 3}) {
  const auto start = torch::rand({size}) + 2, later = torch::rand({size}) + 0.2;
  Temperature temperature(start.clone());
  check::require(temperature.parameters().size() == 1,
                 "The module should register exactly one parameter: the raw value.");
  const auto raw = temperature.parameters()[0];
  check::require(near(temperature.forward(), start), "`forward` should start out as `data`.");

  raw.detach().sub_(10);
  check::require(!near(temperature.forward(), start),
                 "The raw value was changed in place, as an optimizer would, and `forward` still "
                 "returns the old value. When is the `exp` computed?");
  check::require(temperature.forward().gt(0).all().item<bool>(),
                 "A step on the raw value made the temperature zero or negative.");

  const auto before = raw.detach().clone();
  try {
    temperature.set_data(later.clone());
  } catch (const c10::Error& error) {
    if (error.msg().find("leaf Variable") == std::string::npos) throw;
    check::wrong("Autograd refused a write into the parameter. Declare a `torch::NoGradGuard` "
                 "first.");
  }
  check::require(near(temperature.forward(), later),
                 "After `set_data(data)`, `forward` should return `data`. Store its raw form.");
  check::require(!raw.equal(before),
                 "`set_data` moved your member to a new tensor. `parameters()`, and any optimizer, "
                 "still hold the old one. Write into it.");
  const auto value = temperature.forward();
  if (value.requires_grad()) value.sum().backward();
  check::require(raw.grad().defined(), "No gradient gets from `forward` to the parameter.");
}
