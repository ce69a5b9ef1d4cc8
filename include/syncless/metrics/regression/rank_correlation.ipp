#include <ATen/ops/empty.h>

#include "syncless/metrics/regression/detail/ranks.hpp"
#include "syncless/metrics/regression/rank_correlation.hpp"

namespace syncless {
namespace detail {

using RankFunction = std::function<std::vector<double>(const Ranking&, const Ranking&, const double*)>;

/// Defines a rank correlation. `result` is called for each output, and returns a number for each of the `names`.
template <class Options>
MetricDefinition define_from_ranks(std::string_view name, const Options& options, const std::vector<std::string>& names,
                                   const RankFunction& result) {
  MetricDefinition definition = define(name, KeptPairs(name, options.nan_strategy, options.num_outputs),
                                       [](const NamedTensors& kept) { return kept; });
  definition.finish = [=](const NamedTensors& kept) {
    const at::Tensor numbers = at::empty({static_cast<int64_t>(names.size()), options.num_outputs}, at::kDouble);
    auto cells = numbers.accessor<double, 2>();
    for (int64_t output = 0; output < options.num_outputs; ++output) {
      const auto column = [&](size_t part) { return kept[part].second.select(1, output).contiguous(); };
      const at::Tensor weights = column(2).to(at::kDouble);
      const Ranking x(column(0), weights);
      const Ranking y(column(1), weights);
      const bool varies = x.weights.size() > 1 && y.weights.size() > 1;
      const std::vector<double> found =
          varies ? result(x, y, weights.const_data_ptr<double>()) : std::vector(names.size(), kNan);
      for (int64_t i = 0; i < numbers.size(0); ++i) cells[i][output] = found[i];
    }
    NamedTensors parts;
    for (int64_t i = 0; i < numbers.size(0); ++i) parts.emplace_back(names[i], numbers[i].squeeze(0));
    return parts;
  };
  return definition;
}

inline double kendall_tau(const Ranking& x, const Ranking& y, PairCounts pairs, KendallVariant variant) {
  const double n = x.total();
  const double excess = pairs.concordant - pairs.discordant;
  // As in TorchMetrics, variant a leaves tied pairs out of the denominator.
  if (variant == KendallVariant::a) return excess / (pairs.concordant + pairs.discordant);
  const auto unequal_pairs = [&](double ties) { return ties * (n - ties) / 2; };
  if (variant == KendallVariant::b) return excess / std::sqrt(x.sum(unequal_pairs) * y.sum(unequal_pairs));
  const auto levels = static_cast<double>(std::min(x.weights.size(), y.weights.size()));
  return 2 * excess * levels / (n * n * (levels - 1));
}

/// Returns the p-value of the normal approximation. Variant a makes no correction for ties.
inline double kendall_p_value(const Ranking& x, const Ranking& y, PairCounts pairs, KendallVariant variant,
                              Alternative alternative) {
  const auto twos = [](double t) { return t * (t - 1); };
  const auto threes = [](double t) { return t * (t - 1) * (t - 2); };
  const auto spread = [](double t) { return t * (t - 1) * (2 * t + 5) / 18; };
  const double n = x.total();
  double variance = spread(n);
  if (variant != KendallVariant::a) {
    variance += x.sum(twos) * y.sum(twos) / (2 * twos(n)) + x.sum(threes) * y.sum(threes) / (9 * threes(n)) -
                x.sum(spread) - y.sum(spread);
  }
  const double z = (pairs.concordant - pairs.discordant) / std::sqrt(2 * variance);
  if (alternative == Alternative::two_sided) return std::erfc(std::abs(z));
  return std::erfc(alternative == Alternative::greater ? z : -z) / 2;
}

template <class Options>
MetricDefinition define_kendall(std::string_view name, const Options& options) {
  const std::vector<std::string> names =
      options.t_test ? std::vector<std::string>{"tau", "p_value"} : std::vector<std::string>{""};
  return define_from_ranks(name, options, names, [=](const Ranking& x, const Ranking& y, const double* weight) {
    const PairCounts pairs = count_pairs(x, y, weight);
    return std::vector{std::clamp(kendall_tau(x, y, pairs, options.variant), -1.0, 1.0),
                       kendall_p_value(x, y, pairs, options.variant, options.alternative)};
  });
}

}  // namespace detail

SYNCLESS_DEFINE(SpearmanCorrCoef,
                define_from_ranks(kName, options, {""}, [](const Ranking& x, const Ranking& y, const double* weight) {
                  return std::vector{std::clamp(spearman(x, y, weight), -1.0, 1.0)};
                }));
SYNCLESS_LAZY KendallRankCorrCoef::KendallRankCorrCoef(const Options& options)
    : PairMetric(detail::define_kendall(kName, options)) {
  convert_by([](const Results& all) { return all.begin()->second; });  // `compute()` returns only tau.
}

}  // namespace syncless
