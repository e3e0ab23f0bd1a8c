// %% right
// - m.lerp_(grad, 1 - 0.9);
// + m.copy_(torch::lerp(m, grad, 0.1));
// %% wrong: root-last
// - (v.sqrt() / std::sqrt(1 - std::pow(0.999, t)))
// + (v / (1 - std::pow(0.999, t))).sqrt()
// %% wrong: other-m
// - m.lerp_(grad, 1 - 0.9);
// + m = m.lerp(grad, 1 - 0.9);
// %% wrong: root-in-place
// - v.sqrt()
// + v.sqrt_()
// %% wrong: correction-root
// - std::sqrt(
// + (
// %% wrong: eps-first
// - (v.sqrt() / std::sqrt(1 - std::pow(0.999, t))).add_(1e-8)
// + v.sqrt().add_(1e-8) / std::sqrt(1 - std::pow(0.999, t))
// %% wrong: other-operations
// - v.sqrt() / std::sqrt(1 - std::pow(0.999, t))
// + v.sqrt() * (1 / std::sqrt(1 - std::pow(0.999, t)))
// %% wrong: no-decay
// - p.mul_(1 - lr * 0.01);
// +
// %% wrong: caller-changed
// - v.mul_(0.999).addcmul_(grad, grad, 1 - 0.999);
// + v.mul_(0.999).add_(grad.square_(), 1 - 0.999);
// %% wrong: no-m-correction
// - -lr / (1 - std::pow(0.9, t))
// + -lr
