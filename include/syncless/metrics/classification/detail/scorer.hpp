// These rules turn counts of outcomes into scores that are a ratio of them, such as precision.
#pragma once

#include "syncless/metrics/classification/detail/counts.hpp"

namespace syncless::detail {

struct Ratio {
  at::Tensor numerator;
  at::Tensor denominator;
};

struct RatioRule {
  /// The second argument is the square of an F-score's beta.
  Ratio (*of)(const Outcomes&, double);
  /// Whether a macro mean with `top_k` above 1 covers only the classes that were a target, as in TorchMetrics.
  bool needs_support_for_top_k = false;
  double default_zero_division = 0;  ///< This applies to a metric that has no `zero_division` option.
};

inline constexpr RatioRule kAccuracy{[](const Outcomes& o, double) { return Ratio{o.tp + o.tn, o.total()}; }, false,
                                     kNan};
inline constexpr RatioRule kErrorRate{[](const Outcomes& o, double) { return Ratio{o.fp + o.fn, o.total()}; }, false,
                                      kNan};
inline constexpr RatioRule kMissRate{[](const Outcomes& o, double) { return Ratio{o.fn, o.support()}; }, false, 1};
inline constexpr RatioRule kPrecision{[](const Outcomes& o, double) { return Ratio{o.tp, o.tp + o.fp}; }, true};
inline constexpr RatioRule kRecall{[](const Outcomes& o, double) { return Ratio{o.tp, o.support()}; }, true};
inline constexpr RatioRule kSpecificity{[](const Outcomes& o, double) { return Ratio{o.tn, o.tn + o.fp}; }};
inline constexpr RatioRule kNegativePredictiveValue{[](const Outcomes& o, double) { return Ratio{o.tn, o.tn + o.fn}; },
                                                    true};
inline constexpr RatioRule kJaccard{[](const Outcomes& o, double) { return Ratio{o.tp, o.support() + o.fp}; }};
inline constexpr RatioRule kFScore{[](const Outcomes& o, double beta_squared) {
  const at::Tensor hits = o.tp * (1 + beta_squared);
  return Ratio{hits, hits.add(o.fn, beta_squared) + o.fp};
}};

/// Applies a rule under the options of a metric.
class Scorer {
 public:
  template <class Options>
  Scorer(std::string_view metric, const Options& options, const RatioRule& rule)
      : rule_(&rule), zero_division_(rule.default_zero_division) {
    if constexpr (requires { options.zero_division; }) zero_division_ = options.zero_division;
    if constexpr (requires { options.beta; }) beta_ = options.beta;
    TORCH_CHECK_VALUE(is_nan(zero_division_) || zero_division_ == 0 || zero_division_ == 1, metric,
                      ": zero_division must be 0, 1 or NaN, got ", zero_division_);
    TORCH_CHECK_VALUE(is_finite(beta_ * beta_) && beta_ > 0, metric, ": beta must be finite and above 0, got ", beta_);
  }

  /// Returns NaN without data, and `zero_division` where there is data but the denominator is 0.
  at::Tensor scores(const Outcomes& outcomes) const { return nan_unless(outcomes.total().gt(0), ratios(outcomes)); }

  /// Averages the scores over the last dimension, which holds the classes or labels.
  template <class Options>
  at::Tensor averaged(const Outcomes& outcomes, const Options& options, Average average) const {
    // All classes have the same data, but one label may be ignored everywhere while the others have data.
    const bool is_by_label = kTaskOf<Options> == Task::multilabel;
    at::Tensor each = is_by_label || average == Average::none ? scores(outcomes) : ratios(outcomes);
    if (average == Average::none) return each;
    const at::Tensor support = outcomes.support();
    if (average == Average::weighted) {
      return nan_unless(outcomes.total().sum(-1).gt(0),
                        at::where(support.sum(-1).eq(0), zero_division_, mean_of_defined(each, support)));
    }
    if constexpr (kTaskOf<Options> == Task::multiclass) {
      const bool needs_support = ClassInputs(options).top_k > 1 && rule_->needs_support_for_top_k;
      return mean_of_defined(each, without_ignored((needs_support ? support : support + outcomes.fp).sign(), options));
    }
    return each.nanmean(-1);
  }

 private:
  at::Tensor ratios(const Outcomes& outcomes) const {
    const Ratio ratio = rule_->of(outcomes, beta_ * beta_);
    return divide_or(ratio.numerator, ratio.denominator, zero_division_);
  }

  const RatioRule* rule_;
  double zero_division_;
  double beta_ = 1;
};

}  // namespace syncless::detail
