// %% right
// - m.lerp_(grad, 1 - 0.9);
// + m.copy_(torch::lerp(m, grad, 0.1));
// %% wrong: `size` divides and then takes the root
// - (v.sqrt() / std::sqrt(1 - std::pow(0.999, t)))
// + (v / (1 - std::pow(0.999, t))).sqrt()
// %% wrong: The caller's `m` is not
// - m.lerp_(grad, 1 - 0.9);
// + m = m.lerp(grad, 1 - 0.9);
// %% wrong: its own square root
// - v.sqrt()
// + v.sqrt_()
// %% wrong: not by its root
// - std::sqrt(
// + (
// %% wrong: `size` adds 1e-8 and then divides
// - (v.sqrt() / std::sqrt(1 - std::pow(0.999, t))).add_(1e-8)
// + v.sqrt().add_(1e-8) / std::sqrt(1 - std::pow(0.999, t))
// %% wrong: `size` included
// - v.sqrt() / std::sqrt(1 - std::pow(0.999, t))
// + v.sqrt() * (1 / std::sqrt(1 - std::pow(0.999, t)))
// %% wrong: no weight decay
// - p.mul_(1 - lr * 0.01);
// +
// %% wrong: `grad` was changed
// - v.mul_(0.999).addcmul_(grad, grad, 1 - 0.999);
// + v.mul_(0.999).add_(grad.square_(), 1 - 0.999);
// %% wrong: The correction for `m`
// - -lr / (1 - std::pow(0.9, t))
// + -lr
