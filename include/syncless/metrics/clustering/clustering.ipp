#include "syncless/detail/statistics/contingency.hpp"
#include "syncless/metrics/clustering/clustering.hpp"
#include "syncless/metrics/clustering/detail/assignment.hpp"
#include "syncless/metrics/clustering/detail/expected_information.hpp"

namespace syncless {
namespace detail {

/// Counts the ordered pairs of distinct samples that are together in both labellings, in only one, or in neither.
struct SamplePairs {
  explicit SamplePairs(const Contingency& table) {
    const at::Tensor squares = table.cells.square().sum();
    // A weight counts as that many repeats, so weights below 1 can give a negative count, which has no meaning.
    both = nan_unless(squares.ge(table.total), squares - table.total);
    only_target = table.rows.square().sum() - squares;
    only_preds = table.columns.square().sum() - squares;
    neither = table.total.square() - squares - only_target - only_preds;
  }

  at::Tensor agree_fully() const { return (only_target + only_preds).le(0); }

  at::Tensor both;
  at::Tensor only_target;
  at::Tensor only_preds;
  at::Tensor neither;
};

inline at::Tensor rand_score(const Contingency& table, const ContingencyOptions& /*options*/) {
  const SamplePairs pairs(table);
  return at::where(pairs.agree_fully(), 1, (pairs.both + pairs.neither) / (table.total * (table.total - 1)));
}

inline at::Tensor adjusted_rand_score(const Contingency& table, const ContingencyOptions& /*options*/) {
  const SamplePairs pairs(table);
  const auto& [a, b, c, d] = pairs;
  return at::where(pairs.agree_fully(), 1, 2 * (a * d - b * c) / ((a + b) * (b + d) + (a + c) * (c + d)));
}

/// Returns NaN if neither labelling puts any two samples together.
inline at::Tensor fowlkes_mallows_index(const Contingency& table, const ContingencyOptions& /*options*/) {
  const SamplePairs pairs(table);
  return at::where(pairs.both.le(0) & pairs.agree_fully().logical_not_(), 0,
                   pairs.both / ((pairs.both + pairs.only_target) * (pairs.both + pairs.only_preds)).sqrt_());
}

inline at::Tensor mutual_info_score(const Contingency& table, const ContingencyOptions& /*options*/) {
  return table.mutual_information();
}

inline at::Tensor homogeneity_score(const Contingency& table, const ContingencyOptions& /*options*/) {
  return divide_or(table.mutual_information(), Contingency::entropy_of(table.rows), 1);
}

inline at::Tensor completeness_score(const Contingency& table, const ContingencyOptions& /*options*/) {
  return divide_or(table.mutual_information(), Contingency::entropy_of(table.columns), 1);
}

/// Returns the weighted harmonic mean of homogeneity and completeness.
inline at::Tensor v_measure_score(const Contingency& table, const VMeasureOptions& options) {
  const at::Tensor entropies =
      Contingency::entropy_of(table.rows) + options.beta * Contingency::entropy_of(table.columns);
  return divide_or((1 + options.beta) * table.mutual_information(), entropies, 1);
}

/// Calls `score` with the mean of the two entropies. One cluster scores 1 against one cluster, and 0 against more.
template <class Score>
at::Tensor relative_information(const Contingency& table, AverageMethod method, Score score) {
  const at::Tensor a = Contingency::entropy_of(table.rows);
  const at::Tensor b = Contingency::entropy_of(table.columns);
  const at::Tensor mean = method == AverageMethod::min         ? a.minimum(b)
                          : method == AverageMethod::max       ? a.maximum(b)
                          : method == AverageMethod::geometric ? (a * b).sqrt_()
                                                               : (a + b) / 2;
  return at::where((a * b).eq(0), (a + b).eq(0), score(mean));
}

inline at::Tensor normalized_mutual_info_score(const Contingency& table, const MutualInfoOptions& options) {
  return relative_information(table, options.average_method,
                              [&](const at::Tensor& mean) { return table.mutual_information() / mean; });
}

inline at::Tensor adjusted_mutual_info_score(const Contingency& table, const MutualInfoOptions& options) {
  const double total = host_numbers(table.total)[0];
  const bool is_countable = is_finite(total) && total <= 0x1p53 && host_numbers(table.cells.min())[0] >= 0;
  const double chance =
      is_countable ? expected_mutual_information(host_numbers(table.rows), host_numbers(table.columns)) : kNan;
  return relative_information(table, options.average_method, [&](const at::Tensor& mean) {
    // If every sample is its own cluster, chance does as well as anything.
    return at::where((mean - chance).abs_().le(1e-12 * mean), 1,
                     (table.mutual_information() - chance) / (mean - chance));
  });
}

inline at::Tensor cluster_accuracy(const Contingency& table, const ContingencyOptions& /*options*/) {
  const bool is_defined = is_finite(host_numbers(table.total)[0]);
  return (is_defined ? best_assignment(host_numbers(table.cells), table.cells.size(0)) : kNan) / table.total;
}

}  // namespace detail

SYNCLESS_DEFINE(RandScore, define_contingency(kName, options, rand_score));
SYNCLESS_DEFINE(AdjustedRandScore, define_contingency(kName, options, adjusted_rand_score));
SYNCLESS_DEFINE(FowlkesMallowsIndex, define_contingency(kName, options, fowlkes_mallows_index));
SYNCLESS_DEFINE(MutualInfoScore, define_contingency(kName, options, mutual_info_score));
SYNCLESS_DEFINE(NormalizedMutualInfoScore, define_contingency(kName, options, normalized_mutual_info_score));
SYNCLESS_DEFINE(AdjustedMutualInfoScore, on_host_only(define_contingency(kName, options, adjusted_mutual_info_score)));
SYNCLESS_DEFINE(HomogeneityScore, define_contingency(kName, options, homogeneity_score));
SYNCLESS_DEFINE(CompletenessScore, define_contingency(kName, options, completeness_score));
SYNCLESS_DEFINE(VMeasureScore, define_contingency(kName, options, v_measure_score));
SYNCLESS_DEFINE(ClusterAccuracy, on_host_only(define_contingency(kName, options, cluster_accuracy)));

}  // namespace syncless
