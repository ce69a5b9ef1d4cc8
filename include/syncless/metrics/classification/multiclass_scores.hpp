// `preds` are labels with the shape of `target`, or scores with one more dimension, `class_dim`. Scores
// are only ranked, so logits and probabilities give the same result; among equals the lowest class wins.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "syncless/core/metric.hpp"
#include "syncless/metrics/classification/ratios.hpp"
#include "syncless/statistics/multiclass_counts.hpp"

namespace syncless {

struct MulticlassAccuracyOptions {
  int64_t num_classes = 0;
  /// A prediction is right if the target is among this many highest scores.
  int64_t top_k = 1;
  Average average = Average::micro;
  std::optional<int64_t> ignore_index = std::nullopt;
  int64_t class_dim = 1;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct MulticlassScoreOptions {
  int64_t num_classes = 0;
  int64_t top_k = 1;
  Average average = Average::macro;
  std::optional<int64_t> ignore_index = std::nullopt;
  /// The score of a class whose denominator is 0: 0, 1, or NaN, which averages leave out.
  double zero_division = 0;
  int64_t class_dim = 1;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

namespace detail {

template <class Options>
bool ignores_a_class(const Options& options) {
  return options.ignore_index && *options.ignore_index >= 0 && *options.ignore_index < options.num_classes;
}

/// 1 for the classes that were a target or, for top-1, a prediction; 0 for the others and the ignored one.
template <class Options>
at::Tensor seen_classes(const Outcomes& outcomes, const Options& options) {
  at::Tensor seen = (options.top_k == 1 ? outcomes.support() + outcomes.fp : outcomes.support()).gt(0).to(at::kDouble);
  if (ignores_a_class(options)) seen.select(-1, *options.ignore_index).zero_();
  return seen;
}

template <class Options>
Definition define_multiclass(std::string_view name, const Options& options, const RatioOf& ratio) {
  const double zero_division = zero_division_of(name, options);
  const auto scores = [=](const Outcomes& outcomes) { return score(ratio(outcomes), outcomes, zero_division); };
  if (options.average == Average::micro) return define(name, Hits(name, options), scores);
  return define(name, ClassCounts(name, options), [=](const Outcomes& outcomes) {
    if (options.average == Average::none) return scores(outcomes);
    const bool is_macro = options.average == Average::macro;
    return mean_of_defined(scores(outcomes), is_macro ? seen_classes(outcomes, options) : outcomes.support());
  });
}

inline Definition define_multiclass_jaccard(std::string_view name, const MulticlassScoreOptions& options) {
  if (options.average != Average::micro || !ignores_a_class(options)) return define_multiclass(name, options, jaccard);
  zero_division_of(name, options);
  // The union of the ignored class, which holds only its false positives, is left out.
  return define(name, ClassCounts(name, options), [=](const Outcomes& outcomes) {
    const Ratio ratio = jaccard(outcomes);
    return ratio.numerator.sum(-1) / (ratio.denominator * seen_classes(outcomes, options)).sum(-1);
  });
}

}  // namespace detail

/// By default the share of right answers. For one class, accuracy is its recall.
struct MulticlassAccuracy : PairMetric {
  using Options = MulticlassAccuracyOptions;
  explicit MulticlassAccuracy(const Options& options)
      : PairMetric(detail::define_multiclass("MulticlassAccuracy", options, detail::recall)) {}
};

struct MulticlassPrecision : PairMetric {
  using Options = MulticlassScoreOptions;
  explicit MulticlassPrecision(const Options& options)
      : PairMetric(detail::define_multiclass("MulticlassPrecision", options, detail::precision)) {}
};

struct MulticlassRecall : PairMetric {
  using Options = MulticlassScoreOptions;
  explicit MulticlassRecall(const Options& options)
      : PairMetric(detail::define_multiclass("MulticlassRecall", options, detail::recall)) {}
};

struct MulticlassF1Score : PairMetric {
  using Options = MulticlassScoreOptions;
  explicit MulticlassF1Score(const Options& options)
      : PairMetric(detail::define_multiclass("MulticlassF1Score", options, detail::f1)) {}
};

/// Intersection over union.
struct MulticlassJaccardIndex : PairMetric {
  using Options = MulticlassScoreOptions;
  explicit MulticlassJaccardIndex(const Options& options)
      : PairMetric(detail::define_multiclass_jaccard("MulticlassJaccardIndex", options)) {}
};

}  // namespace syncless
