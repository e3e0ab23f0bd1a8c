// The options and the state of each optimizer, under the names that Python gives them.
#pragma once

#include <torch/optim/adagrad.h>
#include <torch/optim/adam.h>
#include <torch/optim/adamw.h>
#include <torch/optim/rmsprop.h>
#include <torch/optim/sgd.h>

#include "common.h"

namespace torchbook::checkpoint {

namespace optim = torch::optim;

template <typename T, typename... Others>
constexpr bool is_one_of = (std::is_same_v<T, Others> || ...);

/// Calls `use.operator()<Options, ParamState>(name)` with the optimizer's own types.
void with_optimizer_types(const optim::Optimizer& optimizer, const auto& use) {
  using namespace optim;
  if (dynamic_cast<const SGD*>(&optimizer)) {
    use.template operator()<SGDOptions, SGDParamState>("SGD");
  } else if (dynamic_cast<const Adam*>(&optimizer)) {
    use.template operator()<AdamOptions, AdamParamState>("Adam");
  } else if (dynamic_cast<const AdamW*>(&optimizer)) {
    use.template operator()<AdamWOptions, AdamWParamState>("AdamW");
  } else if (dynamic_cast<const RMSprop*>(&optimizer)) {
    use.template operator()<RMSpropOptions, RMSpropParamState>("RMSprop");
  } else if (dynamic_cast<const Adagrad*>(&optimizer)) {
    use.template operator()<AdagradOptions, AdagradParamState>("Adagrad");
  } else {
    throw Unusable("expected an SGD, Adam, AdamW, RMSprop or Adagrad optimizer, found another.");
  }
}

/// The options that only some kinds of optimizer have.
inline constexpr std::string_view kOptionNames[] = {"momentum",
                                                    "dampening",
                                                    "nesterov",
                                                    "alpha",
                                                    "centered",
                                                    "lr_decay",
                                                    "betas",
                                                    "amsgrad",
                                                    "eps",
                                                    "initial_accumulator_value",
                                                    "decoupled_weight_decay"};

/// Calls `visit(name, field)` for each option.
template <typename Options>
void each_option(Options& options, const auto& visit) {
  visit("lr", options.lr());
  visit("weight_decay", options.weight_decay());
  if constexpr (is_one_of<Options, optim::SGDOptions>) {
    visit("momentum", options.momentum());
    visit("dampening", options.dampening());
    visit("nesterov", options.nesterov());
  } else if constexpr (is_one_of<Options, optim::RMSpropOptions>) {
    visit("momentum", options.momentum());
    visit("alpha", options.alpha());
    visit("centered", options.centered());
  } else if constexpr (is_one_of<Options, optim::AdagradOptions>) {
    visit("lr_decay", options.lr_decay());
    visit("initial_accumulator_value", options.initial_accumulator_value());
  } else {
    visit("betas", options.betas());
    visit("amsgrad", options.amsgrad());
  }
  if constexpr (!is_one_of<Options, optim::SGDOptions>) visit("eps", options.eps());
}

/// Calls `visit(name, field, needed)` for each part of one parameter's state.
template <typename Options>
void each_moment(const Options& options, auto& state, const auto& visit) {
  if constexpr (!is_one_of<Options, optim::SGDOptions>) visit("step", state.step(), true);
  if constexpr (is_one_of<Options, optim::SGDOptions>) {
    visit("momentum_buffer", state.momentum_buffer(), true);
  } else if constexpr (is_one_of<Options, optim::RMSpropOptions>) {
    visit("square_avg", state.square_avg(), true);
    visit("momentum_buffer", state.momentum_buffer(), options.momentum() > 0);
    visit("grad_avg", state.grad_avg(), options.centered());
  } else if constexpr (is_one_of<Options, optim::AdagradOptions>) {
    visit("sum", state.sum(), true);
  } else {
    visit("exp_avg", state.exp_avg(), true);
    visit("exp_avg_sq", state.exp_avg_sq(), true);
    visit("max_exp_avg_sq", state.max_exp_avg_sq(), options.amsgrad());
  }
}

}  // namespace torchbook::checkpoint
