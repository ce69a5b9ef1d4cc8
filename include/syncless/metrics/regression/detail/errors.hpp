// These statistics sum errors that need more than a plain formula, such as a check of the inputs or a second sum.
#pragma once

#include "syncless/detail/statistics/stable.hpp"
#include "syncless/detail/statistics/weighted_sum.hpp"

namespace syncless::detail {

/// Raises a base of at least 0 to a power. Unlike `pow`, this is vectorised for any exponent.
inline Number power_of(const Number& base, double exponent) {
  const Number simple = pow(base, exponent);
  return simple.node->op == Op::pow ? exp(exponent * log(base)) : simple;
}

class SquaredLogErrors : public SumStatistic {
 public:
  SquaredLogErrors(std::string_view metric, NanStrategy nan_strategy)
      : SumStatistic(metric, nan_strategy, "squared log errors") {}

  void accumulate(Pass& pass) const override {
    const Number preds = pass.value(kPreds);
    const Number target = pass.value(kTarget);
    const Number lower = minimum(preds, target);
    pass.flag(bad_value_, lower <= -1);
    // One logarithm of a ratio of at least 1 loses no digits when the two are close, as a difference of two would.
    add_term(pass, square(log1p(abs(preds - target) / (1 + lower))));
  }

 private:
  BadValue bad_value_ = bad_value("preds and target must be above -1", "Clamp them, or use another metric");
};

class PoweredErrors : public SumStatistic {
 public:
  PoweredErrors(std::string_view metric, NanStrategy nan_strategy, double power)
      : SumStatistic(metric, nan_strategy, "powered errors"), power_(power) {
    identify("p", power);
    TORCH_CHECK_VALUE(is_finite(power) && power >= 1, metric, ": p must be finite and at least 1, got ", power);
  }

  void accumulate(Pass& pass) const override {
    if (power_ > 3) pass.widen();  // Such powers of ordinary errors would leave the range of float32.
    add_term(pass, power_of(abs(pass.value(kPreds) - pass.value(kTarget)), power_));
  }

 private:
  double power_;
};

/// Sums the absolute errors and the absolute targets.
class RelativeErrors : public Statistic {
 public:
  struct Summary {
    at::Tensor error;
    at::Tensor scale;
    at::Tensor weight;
  };

  RelativeErrors(std::string_view metric, NanStrategy nan_strategy)
      : Statistic(metric, nan_strategy, "relative errors") {}

  void accumulate(Pass& pass) const override {
    const Number preds = pass.value(kPreds);
    const Number target = pass.value(kTarget);
    pass.add(error_, abs(preds - target));
    pass.add(scale_, abs(target));
    pass.count(weight_);
  }

  Summary read(const FieldValues& fields) const { return {fields[error_], fields[scale_], fields[weight_]}; }

 private:
  Field error_ = sum("error");
  Field scale_ = sum("scale");
  Field weight_ = sum("weight");
};

/// Sums the unit deviance of the Tweedie distribution whose variance is mean^power.
class Deviances : public SumStatistic {
 public:
  Deviances(std::string_view metric, NanStrategy nan_strategy, double power)
      : SumStatistic(metric, nan_strategy, "deviances"), power_(power) {
    identify("power", power);
    TORCH_CHECK_VALUE(is_finite(power) && (power <= 0 || power >= 1), metric,
                      ": power must be at most 0 or at least 1, got ", power);
  }

  void accumulate(Pass& pass) const override {
    const Number mean = pass.value(kPreds);
    const Number y = pass.value(kTarget);
    if (power_ == 0) return add_term(pass, square(y - mean));
    pass.flag(bad_value_, mean <= 0 || (power_ < 0 ? Mask(false) : power_ < 2 ? y < 0 : y <= 0));
    // The usual power of gradient boosting has a short form, 4 (sqrt(y) - sqrt(mean))^2 / sqrt(mean).
    if (power_ == 1.5) {
      const Number gap = (y - mean) / (sqrt(y) + sqrt(mean));
      return add_term(pass, 4 * gap * (gap / sqrt(mean)));
    }
    const double b = 2 - power_;
    if (std::abs(b) > 1) pass.widen();  // Such powers of ordinary ratios would leave the range of float32.
    const Number scaled = select(y <= 0, without_target(y / mean, b), with_target(y, mean, b, pass.is_wide()));
    add_term(pass, 2 * (b == 0 ? 1 : power_of(mean, b)) * scaled);
  }

 private:
  /// This and `with_target` return half the deviance over mean^b, where b is 2 - power. With r = y / mean, that is
  /// (max(r, 0)^b - 1 - b (r - 1)) / (b (b - 1)). This one serves targets of at most 0.
  static Number without_target(const Number& ratio, double b) {
    return b > 1 ? 1 / b - ratio / (b - 1) : b > 0 ? 1 / b : 0;
  }

  /// Serves targets above 0. It avoids the plain form, which cancels where r is near 1 and where b is near 0 or 1.
  static Number with_target(const Number& y, const Number& mean, double b, bool is_wide) {
    const Number u = log_ratio(y, mean);
    const double reach = std::max(1.0, std::abs(b));
    // The coefficient of u^(k + 2) is (1 + b + ... + b^k) / (k + 2)!. This returns it divided by reach^k.
    const auto coefficient = [&](int k) {
      double powers = 0;
      for (int i = 0; i <= k; ++i) powers += std::pow(b / reach, i) * std::pow(reach, i - k);
      return powers / factorial(k + 2);
    };
    const Number close = square(u) * series(u * reach, is_wide, coefficient);
    const auto grown = [&](double rate) { return rate == 0 ? u : u * relative_growth(rate * u, is_wide); };
    const Number excess = (y - mean) / mean;
    const Number apart = b > 0.5 ? (y / mean * grown(b - 1) - excess) / b : (grown(b) - excess) / (b - 1);
    return select(abs(u) < kSeriesBound / reach, close, apart);
  }

  double power_;
  BadValue bad_value_ = bad_value(power_ < 0   ? "preds must be above 0"
                                  : power_ < 2 ? "preds must be above 0 and target at least 0"
                                               : "preds and target must be above 0",
                                  "Only power 0 takes any values");
};

}  // namespace syncless::detail
