// %% right
// - model->log_scale.clamp_max_(std::log(max_scale));
// + model->log_scale.copy_(model->log_scale.clamp_max(std::log(max_scale)));

// %% wrong: no-limit
// - model->log_scale.clamp_max_(std::log(max_scale));
// +

// %% wrong: stuck
// - model->log_scale.clamp_max_(std::log(max_scale));
// + model->log_scale = model->log_scale.clamp_max(std::log(max_scale)).requires_grad_();

// %% wrong: stuck-at-limit
// - model->log_scale.clamp_max_(std::log(max_scale));
// +
// - torch::Tensor scale() { return log_scale.exp(); }
// + double most = 100; torch::Tensor scale() { return log_scale.exp().clamp_max(most); }
// - max_scale(max_scale) {}
// + max_scale(max_scale) { model->most = max_scale; }

// %% right
// - torch::zeros({1})
// + torch::full({1}, std::log(14.0))

// %% wrong: member-differs
// - torch::zeros({1})
// + torch::full({1}, std::log(14.0))
// - model->log_scale.clamp_max_(std::log(max_scale));
// + model->log_scale = model->log_scale.clamp_max(std::log(max_scale));

// %% wrong: stuck-at-limit
// - clamp_max_(std::log(max_scale))
// + fill_(std::log(max_scale))

// %% wrong: no-clipping
// - torch::nn::utils::clip_grad_norm_(model->parameters(), 1.0);
// +
