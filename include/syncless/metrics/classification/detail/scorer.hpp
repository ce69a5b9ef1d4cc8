// These rules turn counts of outcomes into scores that are a ratio of them, such as precision.
#pragma once

#include "syncless/metrics/classification/detail/counts.hpp"

namespace syncless::detail {

template <class T>
using Ratio = std::pair<T, T>;  ///< It holds the numerator and the denominator.

struct RatioRule {
  /// The second argument is the square of an F-score's beta.
  template <class T>
  using Function = Ratio<T> (*)(const OutcomesOf<T>&, double);

  constexpr RatioRule(auto function, bool needs_support = false, double zero_division = 0)
      : of(function, function, function),
        needs_support_for_top_k(needs_support),
        default_zero_division(zero_division) {}

  std::tuple<Function<at::Tensor>, Function<Number>, Function<double>> of;
  /// Whether a macro mean with `top_k` above 1 covers only the classes that were a target, as in TorchMetrics.
  bool needs_support_for_top_k;
  double default_zero_division;  ///< This applies to a metric that has no `zero_division` option.
};

inline constexpr RatioRule kAccuracy{[](const auto& o, double) { return std::pair(o.tp + o.tn, o.total()); }, false,
                                     kNan};
inline constexpr RatioRule kErrorRate{[](const auto& o, double) { return std::pair(o.fp + o.fn, o.total()); }, false,
                                      kNan};
inline constexpr RatioRule kMissRate{[](const auto& o, double) { return std::pair(o.fn, o.support()); }, false, 1};
inline constexpr RatioRule kPrecision{[](const auto& o, double) { return std::pair(o.tp, o.tp + o.fp); }, true};
inline constexpr RatioRule kRecall{[](const auto& o, double) { return std::pair(o.tp, o.support()); }, true};
inline constexpr RatioRule kSpecificity{[](const auto& o, double) { return std::pair(o.tn, o.tn + o.fp); }};
inline constexpr RatioRule kNegativePredictiveValue{[](const auto& o, double) { return std::pair(o.tn, o.tn + o.fn); },
                                                    true};
inline constexpr RatioRule kJaccard{[](const auto& o, double) { return std::pair(o.tp, o.support() + o.fp); }};
inline constexpr RatioRule kFScore{[](const auto& o, double beta_squared) {
  const auto hits = o.tp * (1 + beta_squared);
  return std::pair(hits, hits + (beta_squared == 1 ? o.fn : o.fn * beta_squared) + o.fp);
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
  template <class T>
  T operator()(const OutcomesOf<T>& outcomes) const {
    return nan_unless(outcomes.total() > 0, ratios(outcomes));
  }

  /// Averages the scores over the last dimension, which holds the classes or labels.
  template <class Options>
  at::Tensor averaged(const Outcomes& outcomes, const Options& options, Average average) const {
    if constexpr (kTaskOf<Options> == Task::multiclass) {
      if (average == Average::macro) return macro_mean(outcomes, options);
    }
    // All classes have the same data, but one label may be ignored everywhere while the others have data.
    const bool is_by_label = kTaskOf<Options> == Task::multilabel;
    at::Tensor each = is_by_label || average == Average::none ? (*this)(outcomes) : ratios(outcomes);
    if (average == Average::none) return each;
    if (average == Average::macro) return each.nanmean(-1);
    const at::Tensor support = outcomes.support();
    return nan_unless(outcomes.total().sum(-1).gt(0),
                      at::where(support.sum(-1).eq(0), zero_division_, mean_of_defined(each, support)));
  }

 private:
  /// Returns the mean over the classes that occur. On the host, a loop is many times faster than ATen's calls.
  template <class Options>
  at::Tensor macro_mean(const Outcomes& outcomes, const Options& options) const {
    const bool needs_support = ClassInputs(options).top_k > 1 && rule_->needs_support_for_top_k;
    const auto occurrences = [&](const auto& o) { return needs_support ? o.support() : o.support() + o.fp; };
    if (outcomes.tp.dim() != 1 || !uses_host_loops(outcomes.tp.device()))
      return mean_of_defined(ratios(outcomes), without_ignored(occurrences(outcomes).sign(), options));
    const auto [tp, fp, tn, fn] =
        OutcomesOf<at::TensorAccessor<double, 1>>{outcomes.tp.accessor<double, 1>(), outcomes.fp.accessor<double, 1>(),
                                                  outcomes.tn.accessor<double, 1>(), outcomes.fn.accessor<double, 1>()};
    double sum = 0;
    double count = 0;
    for (int64_t c = 0; c < tp.size(0); ++c) {
      const OutcomesOf<double> of_class{tp[c], fp[c], tn[c], fn[c]};
      const double score = ratios(of_class);
      if (is_nan(score) || occurrences(of_class) == 0 || c == options.ignore_index) continue;
      sum += score;
      count += 1;
    }
    return tensor_of(sum / count);
  }

  template <class T>
  T ratios(const OutcomesOf<T>& outcomes) const {
    const auto [numerator, denominator] = std::get<RatioRule::Function<T>>(rule_->of)(outcomes, beta_ * beta_);
    return divide_or(numerator, denominator, zero_division_);
  }

  const RatioRule* rule_;
  double zero_division_;
  double beta_ = 1;
};

}  // namespace syncless::detail
