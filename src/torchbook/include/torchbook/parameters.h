// Parameters that cannot leave their range. Taught in lesson 4.
//
//     torchbook::NonNegativeParameter scale(torch::tensor({2.0}));
//     scale->set_data(torch::tensor({0.5}));
//     torch::Tensor value = scale->forward();
//
// A value out of range, NaN or a wrong shape throws std::invalid_argument and changes nothing.
#pragma once

#include <torch/nn/cloneable.h>
#include <torch/nn/pimpl.h>

#include <iosfwd>

namespace torchbook {

/// A trainable value that is never negative: exp(log_data), starting from log(data + delta).
class NonNegativeParameterImpl : public torch::nn::Cloneable<NonNegativeParameterImpl> {
 public:
  /// With no data, the value is one zero.
  explicit NonNegativeParameterImpl(const at::Tensor& data = {}, bool requires_grad = true,
                                    double delta = 1e-8);

  at::Tensor forward() const;

  /// Sets the constrained value in place, so that an optimizer made earlier still trains it.
  void set_data(const at::Tensor& data);

  /// Registers a new log_data with the present value. clone() calls it.
  void reset() override;

  using Module::to;
  void to(at::ScalarType dtype, bool non_blocking = false) override;
  void to(at::Device device, at::ScalarType dtype, bool non_blocking = false) override;
  void pretty_print(std::ostream& stream) const override;

  at::Tensor log_data;

 private:
  double delta_;
};
TORCH_MODULE(NonNegativeParameter);

/// A trainable value between -1 and 1: tanh(data_inv). 1 and -1 are stored just inside the range.
class TanhParameterImpl : public torch::nn::Cloneable<TanhParameterImpl> {
 public:
  /// With no data, the value is one zero.
  explicit TanhParameterImpl(const at::Tensor& data = {}, bool requires_grad = true);

  at::Tensor forward() const;

  /// Sets the constrained value in place, so that an optimizer made earlier still trains it.
  void set_data(const at::Tensor& data);

  /// Registers a new data_inv with the present value. clone() calls it.
  void reset() override;

  using Module::to;
  void to(at::ScalarType dtype, bool non_blocking = false) override;
  void to(at::Device device, at::ScalarType dtype, bool non_blocking = false) override;
  void pretty_print(std::ostream& stream) const override;

  at::Tensor data_inv;
};
TORCH_MODULE(TanhParameter);

}  // namespace torchbook
