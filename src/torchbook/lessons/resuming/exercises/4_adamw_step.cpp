// %% hints
// - Go through Python's function line by line. Two lines of the C++ compute the same thing in
//   another way.
// - Use `m.lerp_(grad, 1 - 0.9)`, and take the square root of `v` before you divide.
// %% explanation
// The two formulas are equal for real numbers, but each operation rounds, so the order of the
// operations decides the last bit. Python and C++ call the same kernels, so the same operations
// in the same order give the same bits.

// %% starter
void adamw_step(torch::Tensor p, torch::Tensor grad, torch::Tensor m, torch::Tensor v, int64_t t,
                double lr) {
  p.mul_(1 - lr * 0.01);
  m.mul_(0.9).add_(grad, 1 - 0.9);
  v.mul_(0.999).addcmul_(grad, grad, 1 - 0.999);
  auto size = (v / (1 - std::pow(0.999, t))).sqrt().add_(1e-8);
  p.addcdiv_(m, size, -lr / (1 - std::pow(0.9, t)));
}

// %% solution
void adamw_step(torch::Tensor p, torch::Tensor grad, torch::Tensor m, torch::Tensor v, int64_t t,
                double lr) {
  p.mul_(1 - lr * 0.01);
  m.lerp_(grad, 1 - 0.9);
  v.mul_(0.999).addcmul_(grad, grad, 1 - 0.999);
  auto size = (v.sqrt() / std::sqrt(1 - std::pow(0.999, t))).add_(1e-8);
  p.addcdiv_(m, size, -lr / (1 - std::pow(0.9, t)));
}

// %% check
for (int64_t t : {1, 7, 300}) {
  const double lr = 0.5 / t;
  const auto grad = torch::randn({1000});
  auto p = torch::randn({1000}) / 100, m = torch::randn({1000}), v = torch::rand({1000});
  const auto m_after = m.lerp(grad, 1 - 0.9), v_after = (v * 0.999).addcmul(grad, grad, 1 - 0.999);
  const auto size = v_after.sqrt() / std::sqrt(1 - std::pow(0.999, t)) + 1e-8;
  const auto p_after = (p * (1 - lr * 0.01)).addcdiv(m_after, size, -lr / (1 - std::pow(0.9, t)));

  check::trying("// p, grad, m and v hold 1,000 random numbers each\n",
                "adamw_step(p, grad, m, v, ", t, ", ", lr, ")");
  adamw_step(p, grad, m, v, t, lr);
  for (const auto& [name, got, expected] :
       {std::tuple{"m", m, m_after}, {"v", v, v_after}, {"p", p, p_after}}) {
    check::expect(got, expected, "The caller's `", name, "` is not what Python's step leaves.");
    check::require(got.equal(expected), "no value that differs",
                   check::say(got.ne(expected).sum(), " values that differ"), "`", name,
                   "` is right to within rounding, but not in every bit.");
  }
}
