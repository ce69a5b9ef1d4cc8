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
  return define_text(name, edits_of(name, options, rules, {1, false}), [](const auto& sums, const auto&) {
    return sums[EditScorer::kEdits] / value_or(sums[EditScorer::kTargetLength] > 0, sums[EditScorer::kTargetLength], 1);
  });
}

inline MetricDefinition define_match_error_rate(std::string_view name, const ErrorRateOptions& options) {
  return define_text(name, edits_of(name, options, Rules::jiwer_words, {1, true}), [](const auto& sums, const auto&) {
    return divide_or(sums[EditScorer::kEdits], sums[EditScorer::kHits] + sums[EditScorer::kEdits], 0);
  });
}

inline MetricDefinition define_information(std::string_view name, const ErrorRateOptions& options, bool is_lost) {
  return define_text(name, edits_of(name, options, Rules::jiwer_words, {1, true}), [=](const auto& sums, const auto&) {
    const auto recall = divide_or(sums[EditScorer::kHits], sums[EditScorer::kTargetLength], 0);
    const auto precision = divide_or(sums[EditScorer::kHits], sums[EditScorer::kPredsLength], 0);
    const auto preserved = value_or(sums[EditScorer::kEdits] > 0, recall * precision, 1);
    return is_lost ? 1 - preserved : preserved;
  });
}

inline MetricDefinition define_edit_distance(std::string_view name, const EditDistanceOptions& options) {
  TORCH_CHECK_VALUE(options.substitution_cost >= 0, name, ": substitution_cost must be at least 0, got ",
                    options.substitution_cost);
  const EditScorer scorer{static_cast<int>(std::min<int64_t>(options.substitution_cost, 2)), false};
  Edits edits = edits_of(name, options, Rules::characters, scorer, options.reduction == Reduction::none);
  if (options.reduction == Reduction::sum)
    return define(name, std::move(edits),
                  [](const NamedTensors& parts) { return parts[0].second[EditScorer::kEdits].clone(); });
  return define_text(name, std::move(edits),
                     [](const auto& sums, const auto& weight) { return sums[EditScorer::kEdits] / weight; });
}

}  // namespace detail::text

SYNCLESS_DEFINE(WordErrorRate, text::define_error_rate(kName, options, text::Rules::jiwer_words));
SYNCLESS_DEFINE(CharErrorRate, text::define_error_rate(kName, options, text::Rules::trimmed_characters));
SYNCLESS_DEFINE(MatchErrorRate, text::define_match_error_rate(kName, options));
SYNCLESS_DEFINE(WordInfoPreserved, text::define_information(kName, options, /*is_lost=*/false));
SYNCLESS_DEFINE(WordInfoLost, text::define_information(kName, options, /*is_lost=*/true));
SYNCLESS_DEFINE(EditDistance, text::define_edit_distance(kName, options));

}  // namespace syncless
