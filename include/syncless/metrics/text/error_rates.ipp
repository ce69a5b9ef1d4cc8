#include "syncless/metrics/text/detail/scorers/edits.hpp"
#include "syncless/metrics/text/error_rates.hpp"

namespace syncless {
namespace detail::text {

template <class Options>
Edits edits_of(std::string_view name, const Options& options, Rules rules, EditScorer scorer, bool keeps_each = false) {
  const int64_t longest = scorer.counts_hits ? kLongestAligned : kLongestText;
  return {name,
          options,
          {"edits", {{rules}}, EditScorer::kEntries, keeps_each, /*takes_several_references=*/false, longest},
          scorer,
          {{"substitution_cost", spelled(scorer.substitution_cost)}, {"counts hits", spelled(scorer.counts_hits)}}};
}

inline MetricDefinition define_error_rate(std::string_view name, const ErrorRateOptions& options, Rules rules) {
  return define_text(name, edits_of(name, options, rules, {1, false}), [](const at::Tensor& sums, const at::Tensor&) {
    return sums[EditScorer::kEdits] / value_or(sums[EditScorer::kTargetLength] > 0, sums[EditScorer::kTargetLength], 1);
  });
}

inline MetricDefinition define_of_hits(std::string_view name, const ErrorRateOptions& options,
                                       at::Tensor (*result)(const at::Tensor& sums)) {
  return define_text(name, edits_of(name, options, Rules::jiwer_words, {1, true}),
                     [result](const at::Tensor& sums, const at::Tensor&) { return result(sums); });
}

inline at::Tensor match_error_rate(const at::Tensor& sums) {
  return divide_or(sums[EditScorer::kEdits], sums[EditScorer::kHits] + sums[EditScorer::kEdits], 0);
}

inline at::Tensor information_preserved(const at::Tensor& sums) {
  const at::Tensor hits = sums[EditScorer::kHits];
  const at::Tensor preserved =
      divide_or(hits, sums[EditScorer::kTargetLength], 0) * divide_or(hits, sums[EditScorer::kPredsLength], 0);
  return value_or(sums[EditScorer::kEdits] > 0, preserved, 1);
}

inline MetricDefinition define_edit_distance(std::string_view name, const EditDistanceOptions& options) {
  TORCH_CHECK_VALUE(options.substitution_cost >= 0, name, ": substitution_cost must be at least 0, got ",
                    options.substitution_cost);
  const EditScorer scorer{static_cast<int>(std::min<int64_t>(options.substitution_cost, 2)), false};
  Edits edits = edits_of(name, options, Rules::characters, scorer, options.reduction == Reduction::none);
  if (options.reduction == Reduction::sum)
    return define(name, std::move(edits),
                  [](const NamedTensors& parts) { return parts[0].second[EditScorer::kEdits].clone(); });
  return define_text(name, std::move(edits), [](const at::Tensor& sums, const at::Tensor& weight) {
    return sums[EditScorer::kEdits] / weight;
  });
}

}  // namespace detail::text

SYNCLESS_DEFINE(WordErrorRate, text::define_error_rate(kName, options, text::Rules::jiwer_words));
SYNCLESS_DEFINE(CharErrorRate, text::define_error_rate(kName, options, text::Rules::trimmed_characters));
SYNCLESS_DEFINE(MatchErrorRate, text::define_of_hits(kName, options, text::match_error_rate));
SYNCLESS_DEFINE(WordInfoPreserved, text::define_of_hits(kName, options, text::information_preserved));
SYNCLESS_DEFINE(WordInfoLost, text::define_of_hits(kName, options, [](const at::Tensor& sums) {
                  return 1 - text::information_preserved(sums);
                }));
SYNCLESS_DEFINE(EditDistance, text::define_edit_distance(kName, options));

}  // namespace syncless
