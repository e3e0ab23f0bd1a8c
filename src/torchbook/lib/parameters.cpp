// Follows parameters.py step for step, so that both languages store the same raw values.
#include <torchbook/parameters.h>

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <limits>
#include <sstream>
#include <stdexcept>

namespace torchbook {
namespace {
namespace constrained {

struct FloatInfo {
  double eps, tiny, max;
};

template <typename T>
FloatInfo info_of() {
  using Limits = std::numeric_limits<T>;
  return {Limits::epsilon(), Limits::min(), Limits::max()};
}

bool supported(at::ScalarType dtype) {
  return dtype == at::kHalf || dtype == at::kBFloat16 || dtype == at::kFloat ||
         dtype == at::kDouble;
}

FloatInfo info(at::ScalarType dtype) {
  if (dtype == at::kHalf) return info_of<at::Half>();
  if (dtype == at::kBFloat16) return info_of<at::BFloat16>();
  return dtype == at::kFloat ? info_of<float>() : info_of<double>();
}

template <typename... Parts>
[[noreturn]] void refuse(const char* name, const Parts&... parts) {
  throw std::invalid_argument(c10::str(name, ": ", parts...));
}

// Six digits, or all of them where six would read as one of the limits.
std::string shown(double value, double low, double high) {
  if (std::isnan(value)) return "nan";
  const std::string brief = c10::str(value);
  if (brief != c10::str(low) && brief != c10::str(high)) return brief;
  std::ostringstream full;
  full << std::setprecision(17) << value;
  return full.str();
}

struct NonNegative {
  static constexpr const char* name = "NonNegativeParameter";
  double delta;

  std::pair<double, double> limits(at::ScalarType dtype) const { return {0.0, info(dtype).max}; }

  at::Tensor inverse(const at::Tensor& values, at::ScalarType dtype) const {
    const auto raw = (values + delta).clamp_max(info(dtype).max).log().to(dtype);
    // The logarithm of the type's largest value may have been rounded up.
    return at::where(raw.exp().isinf(), raw.nextafter(at::zeros_like(raw)), raw);
  }

  at::Tensor off_boundary(const at::Tensor& raw) const {
    double least = delta >= info(raw.scalar_type()).tiny ? delta : 1e-8;
    if (raw.element_size() == 2) least = std::max(delta, 0x1p-14);
    const auto zero = at::full_like(raw, std::log(delta));
    return raw.masked_fill(raw.eq(zero).logical_or(raw.exp().eq(0)), std::log(least));
  }
};

struct Tanh {
  static constexpr const char* name = "TanhParameter";

  std::pair<double, double> limits(at::ScalarType) const { return {-1.0, 1.0}; }

  at::Tensor inverse(const at::Tensor& values, at::ScalarType dtype) const {
    return values.atanh().to(dtype);
  }

  at::Tensor off_boundary(const at::Tensor& raw) const {
    const double edge = std::atanh(1 - std::max(info(raw.scalar_type()).eps, 0x1p-20));
    return at::where(raw.tanh().abs().eq(1), at::full_like(raw, edge) * raw.sign(), raw);
  }
};

// New memory that holds the raw form of `data`. The arithmetic is done in float64.
template <typename Rule>
at::Tensor raw_form(const Rule& rule, const at::Tensor& data, at::ScalarType dtype) {
  if (data.is_complex()) refuse(rule.name, "expected real numbers, found ", data.scalar_type());
  if (!supported(dtype)) {
    refuse(rule.name, "expected float16, bfloat16, float32 or float64, found ", dtype);
  }
  const auto values = data.detach().to(at::kCPU, at::kDouble);
  const auto [low, high] = rule.limits(dtype);
  const auto outside = values.ge(low).logical_and(values.le(high)).logical_not();  // and NaN
  if (outside.any().template item<bool>()) {
    const at::Tensor index = outside.nonzero()[0].contiguous();
    const at::Tensor found = values.masked_select(outside)[0];
    const at::IntArrayRef position(index.const_data_ptr<int64_t>(), index.numel());
    refuse(rule.name, "expected values from ", low, " to ", high, ", found ",
           shown(found.item<double>(), low, high),
           position.empty() ? "" : c10::str(" at index ", position),
           ". Pass the value itself, not its raw form.");
  }
  return rule.off_boundary(rule.inverse(values, dtype));
}

template <typename Rule>
at::Tensor create(const Rule& rule, const at::Tensor& given) {
  const auto data = given.defined() ? given : at::zeros({1});
  const auto dtype =
      data.is_floating_point() ? data.scalar_type() : at::get_default_dtype_as_scalartype();
  if (data.is_meta()) return at::empty_like(data, dtype);
  return raw_form(rule, data, dtype).to(data.device());
}

template <typename Rule>
void write(const Rule& rule, const at::Tensor& raw, const at::Tensor& data) {
  if (!data.defined()) refuse(rule.name, "expected data, found an undefined tensor");
  if (data.sizes() != raw.sizes()) {
    refuse(rule.name, "expected data of shape ", raw.sizes(), ", found ", data.sizes(),
           ". set_data does not broadcast: expand or reshape the data first.");
  }
  const at::NoGradGuard no_grad;
  raw.copy_(raw_form(rule, data, raw.scalar_type()));
}

// After a conversion from `before`: a value close to the boundary may have rounded onto it.
template <typename Rule>
void settle(const Rule& rule, const at::Tensor& raw, at::ScalarType before) {
  const auto now = raw.scalar_type();
  if (!supported(now) || now == before || at::elementSize(now) > at::elementSize(before)) return;
  const at::NoGradGuard no_grad;
  raw.copy_(rule.off_boundary(raw));
}

}  // namespace constrained
}  // namespace

NonNegativeParameterImpl::NonNegativeParameterImpl(const at::Tensor& data, bool requires_grad,
                                                   double delta)
    : delta_(delta) {
  const constrained::NonNegative rule{delta};
  if (!std::isfinite(delta) || delta < 0) {
    constrained::refuse(rule.name, "expected a finite delta of 0 or more, found ", delta);
  }
  log_data = register_parameter("log_data", constrained::create(rule, data), requires_grad);
}

at::Tensor NonNegativeParameterImpl::forward() const { return log_data.exp(); }

void NonNegativeParameterImpl::set_data(const at::Tensor& data) {
  constrained::write(constrained::NonNegative{delta_}, log_data, data);
}

void NonNegativeParameterImpl::reset() {
  log_data = register_parameter("log_data", log_data.detach().clone(), log_data.requires_grad());
}

void NonNegativeParameterImpl::to(at::ScalarType dtype, bool non_blocking) {
  to(log_data.device(), dtype, non_blocking);
}

void NonNegativeParameterImpl::to(at::Device device, at::ScalarType dtype, bool non_blocking) {
  const auto before = log_data.scalar_type();
  Module::to(device, dtype, non_blocking);
  constrained::settle(constrained::NonNegative{delta_}, log_data, before);
}

void NonNegativeParameterImpl::pretty_print(std::ostream& stream) const {
  stream << "torchbook::NonNegativeParameter(shape=" << log_data.sizes() << ", delta=" << delta_
         << ")";
}

TanhParameterImpl::TanhParameterImpl(const at::Tensor& data, bool requires_grad) {
  data_inv =
      register_parameter("data_inv", constrained::create(constrained::Tanh{}, data), requires_grad);
}

at::Tensor TanhParameterImpl::forward() const { return data_inv.tanh(); }

void TanhParameterImpl::set_data(const at::Tensor& data) {
  constrained::write(constrained::Tanh{}, data_inv, data);
}

void TanhParameterImpl::reset() {
  data_inv = register_parameter("data_inv", data_inv.detach().clone(), data_inv.requires_grad());
}

void TanhParameterImpl::to(at::ScalarType dtype, bool non_blocking) {
  to(data_inv.device(), dtype, non_blocking);
}

void TanhParameterImpl::to(at::Device device, at::ScalarType dtype, bool non_blocking) {
  const auto before = data_inv.scalar_type();
  Module::to(device, dtype, non_blocking);
  constrained::settle(constrained::Tanh{}, data_inv, before);
}

void TanhParameterImpl::pretty_print(std::ostream& stream) const {
  stream << "torchbook::TanhParameter(shape=" << data_inv.sizes() << ")";
}

}  // namespace torchbook
