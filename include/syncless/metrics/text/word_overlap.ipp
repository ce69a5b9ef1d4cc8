#include "syncless/metrics/text/detail/scorers/rouge_scorer.hpp"
#include "syncless/metrics/text/word_overlap.hpp"

namespace syncless {
namespace detail::text {

inline MetricDefinition define_rouge(std::string_view name, const ROUGEScoreOptions& options) {
  constexpr auto kKeys = std::to_array<std::string_view>({"rouge1", "rouge2", "rouge3", "rouge4", "rouge5", "rouge6",
                                                          "rouge7", "rouge8", "rouge9", "rougeL", "rougeLsum"});
  TORCH_CHECK_VALUE(!options.rouge_keys.empty(), name, ": rouge_keys must have a key, got none");
  TORCH_CHECK_VALUE(!options.use_stemmer || !options.pretokenized, name,
                    ": use_stemmer must be false with pretokenized, got both");
  expect_distinct(name, "key", options.rouge_keys);
  RougeScorer scorer{};
  scorer.averages = options.accumulate == ROUGEAccumulate::avg;
  std::vector<std::string> names;
  for (const std::string& key : options.rouge_keys) {
    const int kind = static_cast<int>(std::ranges::find(kKeys, key) - kKeys.begin()) + 1;
    TORCH_CHECK_VALUE(kind <= std::ssize(kKeys), name,
                      ": rouge_keys must be among rouge1 to rouge9, rougeL and rougeLsum, got ",
                      in_quotes(printable(key)));
    scorer.kinds[scorer.count++] = kind;
    if (kind < RougeScorer::kSubsequence) scorer.orders = std::max(scorer.orders, kind);
    scorer.aligns_lines |= kind == RougeScorer::kSubsequencesOfLines;
    for (const char* part : {"_fmeasure", "_precision", "_recall"}) names.push_back(key + part);
  }
  Scoring scoring{
      "overlaps",
      {{.rules = options.pretokenized ? Rules::lines_of_words : Rules::rouge, .stems = options.use_stemmer}},
      RougeScorer::kEntries * scorer.count};
  if (scorer.aligns_lines) scoring.longest = kLongestAligned;
  RougeSums sums(name, options, std::move(scoring), scorer,
                 {{"rouge_keys", spelled(options.rouge_keys)}, {"accumulate", spelled(name_of(options.accumulate))}});
  return define_means(name, std::move(sums), std::move(names), 1);
}

inline MetricDefinition define_squad(std::string_view name, const SQuADOptions& options) {
  AnswerSums sums(name, options, {"answers", {{.rules = Rules::squad, .lowers = true}}, AnswerScorer::kEntries}, {});
  return define_means(name, std::move(sums), {"exact_match", "f1"}, 100);
}

}  // namespace detail::text

SYNCLESS_DEFINE(ROUGEScore, text::define_rouge(kName, options));
SYNCLESS_DEFINE(SQuAD, text::define_squad(kName, options));

}  // namespace syncless
