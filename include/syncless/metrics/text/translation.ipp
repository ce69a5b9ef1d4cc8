#include "syncless/metrics/text/detail/scorers/jumps.hpp"
#include "syncless/metrics/text/detail/scorers/ngram_scorers.hpp"
#include "syncless/metrics/text/detail/scorers/shifts.hpp"
#include "syncless/metrics/text/translation.hpp"

namespace syncless {
namespace detail::text {

inline void expect_cost(std::string_view name, const char* option, double value) {
  TORCH_CHECK_VALUE(is_finite(value) && value >= 0, name, ": ", option, " must be finite and at least 0, got ", value);
}

/// Does for a corpus what `ChrfScorer::percent_of` does for a sample.
template <class Sums>
auto chrf_of(const Sums& sums, const ChrfScorer& scorer) {
  auto precisions = 0 * sums[0];
  auto recalls = precisions;
  auto orders = precisions;
  for (int first = 0; first < scorer.entries(); first += ChrfScorer::kEntries) {
    const auto predicted = sums[first + ChrfScorer::kPredicted];  // It is 0 unless both sides have the order.
    const auto matches = sums[first + ChrfScorer::kMatches];
    precisions = precisions + divide_or(matches, predicted, 0);
    recalls = recalls + divide_or(matches, sums[first + ChrfScorer::kWanted], 0);
    orders = orders + divide_or(predicted, predicted, 0);
  }
  return divide_or((1 + scorer.beta_squared) * precisions * recalls,
                   (scorer.beta_squared * precisions + recalls) * orders, 0);
}

inline MetricDefinition define_chrf(std::string_view name, const CHRFScoreOptions& options) {
  expect_count(name, "n_char_order", options.n_char_order, 1, kMostOrders);
  expect_count(name, "n_word_order", options.n_word_order, 0, kMostOrders);
  expect_cost(name, "beta", options.beta);
  const ChrfScorer scorer{static_cast<int>(options.n_char_order), static_cast<int>(options.n_word_order),
                          options.beta * options.beta};
  std::vector<Tokenizer> tokenizers{{options.whitespace ? Rules::characters : Rules::letters, options.lowercase}};
  if (scorer.word_orders > 0) tokenizers.push_back({Rules::chrf_words, options.lowercase});
  ChrfSums counts(name, options,
                  {"n-grams of characters", tokenizers, scorer.entries() + 1, options.return_sentence_level_score},
                  scorer,
                  {{"n_char_order", spelled(options.n_char_order)},
                   {"n_word_order", spelled(options.n_word_order)},
                   {"beta", spelled(options.beta)}});
  return define_text(name, std::move(counts), [=](const auto& sums, const auto&) { return chrf_of(sums, scorer); });
}

inline MetricDefinition define_ter(std::string_view name, const TranslationEditRateOptions& options) {
  const Tokenizer tokenizer{.rules = Rules::tercom,
                            .lowers = options.lowercase,
                            .normalizes = options.normalize,
                            .drops_punctuation = options.no_punctuation,
                            .handles_asian = options.asian_support};
  const Scoring scoring{.kind = "shifts",
                        .tokenizers = {tokenizer},
                        .entries = ShiftScorer::kEntries,
                        .keeps_each = options.return_sentence_level_score,
                        .longest = kLongestAligned};
  Shifts shifts(name, options, scoring, {});
  return define_text(name, std::move(shifts), [](const auto& sums, const auto&) {
    const auto edits = sums[ShiftScorer::kEdits];
    const auto length = sums[ShiftScorer::kTargetLength];
    return divide_or(edits, length + value_or(length == 0, edits, 0), 0);
  });
}

inline MetricDefinition define_eed(std::string_view name, const ExtendedEditDistanceOptions& options) {
  expect_cost(name, "alpha", options.alpha);
  expect_cost(name, "rho", options.rho);
  expect_cost(name, "deletion", options.deletion);
  expect_cost(name, "insertion", options.insertion);
  const Rules rules = options.language == EEDLanguage::en ? Rules::eed_english : Rules::eed_japanese;
  const Scoring scoring{.kind = "jumps",
                        .tokenizers = {{rules}},
                        .entries = 1,
                        .keeps_each = options.return_sentence_level_score,
                        .longest = kLongestAligned};
  Jumps jumps(name, options, scoring, {options.alpha, options.rho, options.deletion, options.insertion},
              {{"alpha", spelled(options.alpha)},
               {"rho", spelled(options.rho)},
               {"deletion", spelled(options.deletion)},
               {"insertion", spelled(options.insertion)}});
  return define_text(name, std::move(jumps), [](const auto& sums, const auto& weight) { return sums[0] / weight; });
}

}  // namespace detail::text

SYNCLESS_DEFINE(CHRFScore, text::define_chrf(kName, options));
SYNCLESS_DEFINE(TranslationEditRate, text::define_ter(kName, options));
SYNCLESS_DEFINE(ExtendedEditDistance, text::define_eed(kName, options));

}  // namespace syncless
