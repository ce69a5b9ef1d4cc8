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

  /// Returns `zero_division` where the denominator is 0, with or without data.
  template <class T>
  T ratios(const OutcomesOf<T>& outcomes) const {
    const auto [numerator, denominator] = std::get<RatioRule::Function<T>>(rule_->of)(outcomes, beta_ * beta_);
    return divide_or(numerator, denominator, zero_division_);
  }

  double zero_division() const { return zero_division_; }
  const RatioRule& rule() const { return *rule_; }

 private:
  const RatioRule* rule_;
  double zero_division_;
  double beta_ = 1;
};

/// Gives the score of each class or label. It takes `Outcomes` or `OutcomesByClass`.
struct ScoreOfEach {
  template <class Classes>
  auto operator()(const Classes& classes) const {
    return for_each_class(classes, {}, [&](const auto& o) { return std::array{scorer(o)}; });
  }

  Scorer scorer;
};

/// Averages a score over the classes or labels. It takes `Outcomes` or `OutcomesByClass`.
class AveragedScore {
 public:
  /// `average` must not be `none`.
  template <class Options>
  AveragedScore(const Scorer& scorer, const Options& options, Average average)
      : scorer_(scorer), average_(average), ignored_(ignored_class(options)) {
    if constexpr (kTaskOf<Options> == Task::multiclass) {
      const bool needs_support = ClassInputs(options).top_k > 1 && scorer.rule().needs_support_for_top_k;
      counted_ = needs_support ? Counted::targets : Counted::targets_and_choices;
    }
  }

  template <class Classes>
  auto operator()(const Classes& classes) const {
    if (average_ == Average::micro) return scorer_(pooled(classes, ignored_));
    const auto [sum, weight] = sums_over(classes, ignored_, [&](const auto& o) {
      const auto score = scorer_.ratios(o);
      const auto is_defined = is_number(score);
      const auto share = value_or(is_defined, weight_of(o), 0);
      return std::array{value_or(is_defined, score * share, 0), share};
    });
    if (average_ == Average::macro) return sum / weight;
    const auto [support, total] =
        sums_over(classes, ignored_, [](const auto& o) { return std::array{o.support(), o.total()}; });
    return nan_unless(total > 0, value_or(support != 0, sum / weight, scorer_.zero_division()));
  }

 private:
  /// Says which classes a macro mean covers. One label may be ignored everywhere while the others have data.
  enum class Counted : uint8_t { targets, targets_and_choices, labels_with_data };

  template <class T>
  T weight_of(const OutcomesOf<T>& o) const {
    if (average_ == Average::weighted) return o.support();
    const T count = counted_ == Counted::labels_with_data ? o.total()
                    : counted_ == Counted::targets        ? o.support()
                                                          : o.support() + o.fp;
    return value_or(count == 0, count, 1);
  }

  Scorer scorer_;
  Average average_;
  int64_t ignored_;
  Counted counted_ = Counted::labels_with_data;
};

}  // namespace syncless::detail
