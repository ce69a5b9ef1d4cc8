#pragma once

#include "syncless/detail/runtime/definition.hpp"

namespace syncless::detail {

class ValueMoments : public Statistic {
 public:
  ValueMoments(std::string_view metric, NanStrategy nan_strategy)
      : Statistic(metric, nan_strategy, "moments of values") {}

  void accumulate(Pass& pass) const override {
    const Number value = pass.value(0);
    pass.add_moments(moments_, value, value);
  }

  Moments read(const FieldValues& fields) const { return fields.moments(moments_); }

 private:
  Field moments_ = moments("moments");
};

/// Reads `preds` and `target` that have passed `Call::expect_series`.
inline std::pair<Number, Number> read_series(Pass& pass) {
  // Rows let a sample's weight reach all of its outputs.
  if (pass.weight().dim() == 1 && pass.input(kPreds).dim() == 2) pass.use_rows(1, NanScope::element);
  return {pass.value(kPreds), pass.value(kTarget)};
}

/// The base of statistics whose inputs are [samples, outputs], and that keep each output apart.
class SeriesStatistic : public Statistic {
 public:
  void check(const Call& call) const override { call.expect_series(outputs()); }

 protected:
  SeriesStatistic(std::string_view metric, NanStrategy nan_strategy, int64_t outputs, std::string_view kind)
      : Statistic(metric, nan_strategy, kind) {
    use_outputs(outputs);
  }
};

class PairMoments : public SeriesStatistic {
 public:
  struct Summary {
    Moments preds;
    Moments target;
    Moments both;
  };

  PairMoments(std::string_view metric, NanStrategy nan_strategy, int64_t outputs)
      : SeriesStatistic(metric, nan_strategy, outputs, "moments of pairs") {}

  void accumulate(Pass& pass) const override {
    const auto [preds, target] = read_series(pass);
    pass.add_moments(preds_, preds, preds);
    pass.add_moments(target_, target, target);
    pass.add_moments(both_, preds, target);
  }

  Summary read(const FieldValues& fields) const {
    return {fields.moments(preds_), fields.moments(target_), fields.moments(both_)};
  }

 private:
  Field preds_ = moments("preds");
  Field target_ = moments("target");
  Field both_ = moments("both");
};

/// Accumulates the spread of the target, and that of the errors about 0 or about their mean.
class ErrorMoments : public SeriesStatistic {
 public:
  enum Variant : uint8_t { kPlain, kCentredErrors, kWithRange };

  struct Summary {
    at::Tensor squared_errors;
    Moments target;
    at::Tensor range;  ///< The range of the target. Only `kWithRange` sets it.
  };

  ErrorMoments(std::string_view metric, NanStrategy nan_strategy, int64_t outputs, Variant variant)
      : SeriesStatistic(metric, nan_strategy, outputs, "moments of errors"), variant_(variant) {
    identify("centred errors", variant == kCentredErrors);
    identify("range", variant == kWithRange);
  }

  void accumulate(Pass& pass) const override {
    const auto [preds, target] = read_series(pass);
    const Number error = preds - target;
    variant_ == kCentredErrors ? pass.add_moments(errors_, error, error) : pass.add(errors_, square(error));
    pass.add_moments(target_, target, target);
    if (variant_ != kWithRange) return;
    pass.add(least_, target);
    pass.add(greatest_, target);
  }

  Summary read(const FieldValues& fields) const {
    return {variant_ == kCentredErrors ? fields.moments(errors_).comoment : fields[errors_], fields.moments(target_),
            variant_ == kWithRange ? fields[greatest_] - fields[least_] : at::Tensor()};
  }

 private:
  Variant variant_;
  Field errors_ = variant_ == kCentredErrors ? moments("errors") : sum("errors");
  Field target_ = moments("target");
  Field least_ = min("least");
  Field greatest_ = max("greatest");
};

}  // namespace syncless::detail
