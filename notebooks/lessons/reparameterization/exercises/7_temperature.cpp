// %% hints
// - `value` is computed once, in the constructor. What does it hold after an optimizer step?
// - In `set_data`, `raw = ...` rebinds the member and leaves the registered parameter behind. Use
//   `copy_`, with a `torch::NoGradGuard` alive.
// %% explanation
// The member `value` was a cache with no way to refresh it, and the assignment left the
// registered parameter behind. The module now holds one tensor, and derives the rest.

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
check::explain_no_grad();
check::explain(
    "already defined",
    "[registered-twice] A parameter is registered twice. Write into the one that exists.");
for (int size : {1, 3}) {
  const auto start = torch::arange(size) + 2.0, later = torch::arange(size) + 0.5;
  check::trying("Temperature temperature(", start, ")");
  const auto given = start.clone(), given_later = later.clone();
  Temperature temperature(given);
  check::expect(given, start, "[caller-changed] The constructor wrote into the caller's `data`.");
  check::require(
      temperature.parameters().size() == 1, "1 parameter", temperature.parameters().size(),
      "[parameter-count] The module should register exactly one parameter: the raw value.");
  const auto raw = temperature.parameters()[0];
  check::expect(temperature.forward(), start,
                "[other-start] A new module's `forward` does not return `data`.");

  check::then("// subtract 10 from the raw value, in place, as an optimizer would");
  raw.detach().sub_(10);
  const torch::Tensor stepped = temperature.forward();
  check::require(
      !check::near(stepped, start), "a new value", stepped,
      "[stale-value] `forward` still returns the old value. When is that value computed?");
  check::require(stepped.gt(0).all().item<bool>(), "positive values", stepped,
                 "[not-positive] A step on the raw value made the temperature zero or negative.");
  if (stepped.requires_grad()) stepped.sum().backward();
  check::require(raw.grad().defined() && raw.grad().ne(0).all().item<bool>(), "a gradient",
                 "none, or 0",
                 "[gradient] After this step, no gradient reaches the parameter. A clamp, "
                 "`detach()` and a `NoGradGuard` in `forward` each do that.");
  raw.mutable_grad().reset();

  check::then("temperature.set_data(", later, ")");
  const auto before = raw.detach().clone();
  temperature.set_data(given_later);
  check::expect(given_later, later, "[caller-changed] `set_data` wrote into the caller's `data`.");
  const torch::Tensor value = temperature.forward();
  check::expect(value, later,
                check::near(value, stepped, 0)
                    ? "[unwritten] `set_data` did not change what `forward` returns."
                : check::near(value, later.exp())
                    ? "[no-inverse] `set_data` stores `data`, and not its logarithm."
                    : "[other-values] After `set_data(data)`, `forward` does not return `data`.");
  check::require(
      !raw.equal(before), "a new raw value", raw,
      "[handle-moved] `forward` has the new value, but the registered parameter, which an "
      "optimizer holds, did not change. `=` on a member only moves the handle. Write into it.");
  if (value.requires_grad()) value.sum().backward();
  check::require(raw.grad().defined(), "a gradient", "none",
                 "[gradient] No gradient reaches the parameter.");
}
