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
  const auto m_before = m.clone(), v_before = v.clone(), p_before = p.clone();
  const auto p_with = [&](const torch::Tensor& size) {
    return (p_before * (1 - lr * 0.01)).addcdiv(m_after, size, -lr / (1 - std::pow(0.9, t)));
  };
  const double correction = 1 - std::pow(0.999, t);
  const auto root = v_after.sqrt(), size = root / std::sqrt(correction) + 1e-8;
  const auto grad_before = grad.clone();
  const double step = lr / (1 - std::pow(0.9, t));

  check::trying("// p, grad, m and v hold 1,000 random numbers each\n",
                "adamw_step(p, grad, m, v, ", t, ", ", lr, ")");
  adamw_step(p, grad, m, v, t, lr);
  check::expect(grad, grad_before,
                "[caller-changed] The caller's `grad` was changed. Only read it.");
  for (const auto& [right, name, got, before, expected] :
       {std::tuple{"", "m", m, m_before, m_after},
        {"`m` is right. ", "v", v, v_before, v_after},
        {"`m` and `v` are right. ", "p", p, p_before, p_with(size)}}) {
    const auto cause = check::suspect(
        got, "",
        {{before,
          " [unwritten] It has its old values: `=` moves a handle, and only `_` methods write."},
         {m_before.lerp(grad, 0.9),
          " [lerp-weight] The weight of `lerp_` is the share of `grad`, `1 - 0.9`."},
         {root,
          " [root-in-place] It holds its own square root. `sqrt_` writes, and `sqrt` does not."},
         {p_with(root / correction + 1e-8),
          " [correction-root] `v.sqrt()` is divided by the correction, not by its root."},
         {p_with(-size), " [wrong-way] It moved the wrong way: the last number is `-lr / ...`."},
         {p_with(size * step / lr),
          " [no-m-correction] The correction for `m`, from `pow(0.9, t)`, has no effect."},
         {p_with(root + 1e-8),
          " [no-v-correction] The correction for `v`, from `pow(0.999, t)`, has no effect."}});
    check::require(!got.equal(p_before.addcdiv(m_after, size, -step)), expected, got, right,
                   "[no-decay] `p` has had no weight decay. Keep the line with `1 - lr * 0.01`.");
    check::expect(got, expected, right, "[other-", name, "] The caller's `", name,
                  "` is not what Python's step leaves.", cause);
    auto why = check::say("[other-operations] The lines that compute it",
                          got.is_same(p) ? ", `size` included," : "",
                          " need Python's operations, in Python's order, with every number a "
                          "`double`.");
    if (got.equal(p_with((v_after / correction).sqrt() + 1e-8))) {
      why = "[root-last] `size` divides and then takes the root. Python takes the roots first.";
    } else if (got.equal(p_with((root + 1e-8) / std::sqrt(correction)))) {
      why = "[eps-first] `size` adds 1e-8 and then divides. Python adds it last.";
    } else if (got.equal(p_with(root / std::sqrt(correction)))) {
      why = "[no-eps] `size` lacks its 1e-8.";
    }
    check::require(got.equal(expected), "no value that differs",
                   check::say(got.ne(expected).sum(), " values that differ"), right, "`", name,
                   "` is right to within rounding, but not in every bit. ", why);
  }
}
