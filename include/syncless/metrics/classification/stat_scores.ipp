#include "syncless/metrics/classification/detail/counts.hpp"
#include "syncless/metrics/classification/stat_scores.hpp"

namespace syncless {
namespace detail {

inline constexpr auto stat_scores = [](const auto& o) { return std::array{o.tp, o.fp, o.tn, o.fn, o.support()}; };
inline constexpr auto stat_scores_of_each = [](const auto& classes) {
  return for_each_class(classes, {5}, stat_scores);
};

/// Gives the macro or weighted mean of each count over the classes.
struct MeanStatScores {
  template <class Classes>
  auto operator()(const Classes& classes) const {
    const auto weight_of = [&](const auto& o) { return is_weighted ? o.support() : o.support() * 0 + 1; };
    auto means = sums_over(classes, ignored, [&](const auto& o) {
      auto counts = stat_scores(o);
      for (auto& count : counts) count = count * weight_of(o);
      return counts;
    });
    const auto [weight] = sums_over(classes, ignored, [&](const auto& o) { return std::array{weight_of(o)}; });
    for (auto& mean : means) mean = mean / weight;
    return laid_out(means, {5});
  }

  bool is_weighted;
  int64_t ignored;
};

template <class Options>
MetricDefinition define_stat_scores(std::string_view name, const Options& options) {
  const Average average = average_of(options);
  if constexpr (kTaskOf<Options> != Task::binary) {
    if (average == Average::micro) return define_pooled_counts(name, options, stat_scores_of_each);
    if (average != Average::none)
      return define_counts<MeanStatScores>(name, options, {average == Average::weighted, ignored_class(options)});
  }
  return define_counts<decltype(stat_scores_of_each)>(name, options, stat_scores_of_each);
}

}  // namespace detail

SYNCLESS_DEFINE(BinaryStatScores, define_stat_scores(kName, options));
SYNCLESS_DEFINE(MulticlassStatScores, define_stat_scores(kName, options));
SYNCLESS_DEFINE(MultilabelStatScores, define_stat_scores(kName, options));

}  // namespace syncless
