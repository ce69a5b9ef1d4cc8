// This header has the metrics of machine translation other than BLEU. Their scale is from 0 to 1.
#pragma once

#include "syncless/metrics/text/text_metric.hpp"

namespace syncless {

/// Options of CHRFScore.
struct CHRFScoreOptions {
  int64_t n_char_order = 6;  ///< The highest order of n-grams of characters, from 1 to 32.
  int64_t n_word_order = 2;  ///< That of n-grams of words, from 0 to 32. With 2 it is chrF++, and with 0 plain chrF.
  double beta = 2;           ///< Recall counts this many times as much as precision.
  bool lowercase = false;    ///< Whether case is ignored.
  bool whitespace = false;   ///< Whether n-grams of characters include white space.
  /// Whether to give the score of each sample, in place of that of the corpus. A weight must then be a bool mask.
  bool return_sentence_level_score = false;
  std::optional<int64_t> ignore_index = std::nullopt;  ///< This token id is padding, as is any negative one.
  std::optional<int64_t> end_index = std::nullopt;     ///< This token id ends its row, and is not a token itself.
  std::optional<int64_t> blank_index = std::nullopt;   ///< If set, `preds` holds CTC frames with this id as the blank.
  std::optional<int64_t> word_delimiter = std::nullopt;  ///< If set, token ids are characters, and this is the space.
  NanStrategy nan_strategy = NanStrategy::propagate;     ///< What to do with a NaN weight or id.
  SYNCLESS_OPTIONS(n_char_order, n_word_order, beta, lowercase, whitespace, return_sentence_level_score, ignore_index,
                   end_index, blank_index, word_delimiter, nan_strategy);
};

/// The chrF score, which is the F-score of n-grams of characters and of words, as in sacrebleu.
///
/// Each sample counts against its best reference. Precision and recall are averaged over the orders that both sides
/// have. The default is chrF++, and sacrebleu's own default needs `n_word_order = 0`.
///
/// Call `update(preds, target, weight)` with strings or token ids, as `TextMetric` says. Ids need a `word_delimiter`,
/// or `n_word_order = 0`.
/// ```cpp
/// sl::CHRFScore metric({.n_char_order = 1, .n_word_order = 0});
/// metric.update("a cat", "a hat");
/// metric.compute();  // => 0.75
/// ```
struct CHRFScore : TextMetric {
  SYNCLESS_METRIC(CHRFScore, CHRFScoreOptions);
};

/// Options of TranslationEditRate.
struct TranslationEditRateOptions {
  bool normalize = false;       ///< Whether punctuation and a possessive 's are split off their words.
  bool no_punctuation = false;  ///< Whether the marks . , ? : ; ! and quotes and parentheses are dropped.
  bool lowercase = true;        ///< Whether case is ignored.
  bool asian_support = false;   ///< Whether the first two options also apply to Chinese characters and their marks.
  /// Whether to give the score of each sample, in place of that of the corpus. A weight must then be a bool mask.
  bool return_sentence_level_score = false;
  std::optional<int64_t> ignore_index = std::nullopt;  ///< This token id is padding, as is any negative one.
  std::optional<int64_t> end_index = std::nullopt;     ///< This token id ends its row, and is not a token itself.
  std::optional<int64_t> blank_index = std::nullopt;   ///< If set, `preds` holds CTC frames with this id as the blank.
  std::optional<int64_t> word_delimiter = std::nullopt;  ///< If set, token ids are characters, and this is the space.
  NanStrategy nan_strategy = NanStrategy::propagate;     ///< What to do with a NaN weight or id.
  SYNCLESS_OPTIONS(normalize, no_punctuation, lowercase, asian_support, return_sentence_level_score, ignore_index,
                   end_index, blank_index, word_delimiter, nan_strategy);
};

/// The translation edit rate (TER), which is like WordErrorRate except that moving a phrase is one edit.
///
/// It is the edits to each sample's nearest reference, over the mean length of its references, both summed over the
/// corpus. If all references are empty, any edit gives 1. The search for shifts has the limits that sacrebleu gives it.
///
/// Call `update(preds, target, weight)` with strings or token ids, as `TextMetric` says.
/// ```cpp
/// sl::TranslationEditRate metric;
/// metric.update("last night it rained", "it rained last night");
/// metric.compute();  // => 0.25
/// ```
struct TranslationEditRate : TextMetric {
  SYNCLESS_METRIC(TranslationEditRate, TranslationEditRateOptions);
};

/// How ExtendedEditDistance prepares a text.
enum class EEDLanguage : uint8_t {
  en,  ///< It splits off punctuation, except in numbers and some abbreviations, and puts a space at each end.
  ja,  ///< It applies Unicode's normalization NFKC.
};
SYNCLESS_SPELLINGS(EEDLanguage, "en", "ja");

/// Options of ExtendedEditDistance.
struct ExtendedEditDistanceOptions {
  EEDLanguage language = EEDLanguage::en;  ///< How strings are prepared.
  /// Whether to give the score of each sample, in place of that of the corpus. A weight must then be a bool mask.
  bool return_sentence_level_score = false;
  double alpha = 2;       ///< The cost of a jump. It must be at least 0, as must the next three.
  double rho = 0.3;       ///< The cost of each predicted character that is not visited exactly once.
  double deletion = 0.2;  ///< The cost of a predicted character that the reference lacks.
  double insertion = 1;   ///< The cost of a true character that the prediction lacks.
  std::optional<int64_t> ignore_index = std::nullopt;  ///< This token id is padding, as is any negative one.
  std::optional<int64_t> end_index = std::nullopt;     ///< This token id ends its row, and is not a token itself.
  std::optional<int64_t> blank_index = std::nullopt;   ///< If set, `preds` holds CTC frames with this id as the blank.
  std::optional<int64_t> word_delimiter = std::nullopt;  ///< If set, token ids are characters, and this is the space.
  NanStrategy nan_strategy = NanStrategy::propagate;     ///< What to do with a NaN weight or id.
  SYNCLESS_OPTIONS(language, return_sentence_level_score, alpha, rho, deletion, insertion, ignore_index, end_index,
                   blank_index, word_delimiter, nan_strategy);
};

/// The extended edit distance (EED), which compares characters and may jump in the prediction after each true word.
///
/// A sample scores `min(1, (edits + penalty) / (true characters + penalty))` against its nearest reference, where the
/// penalty is for characters that are visited twice or never. Equal texts score a little above 0. The result is the
/// mean over the samples.
///
/// Call `update(preds, target, weight)` with strings or token ids, as `TextMetric` says. Ids can jump only at a
/// `word_delimiter`.
/// ```cpp
/// sl::ExtendedEditDistance metric;
/// metric.update("a cat", "a hat");
/// metric.compute();  // => 0.2405
/// ```
struct ExtendedEditDistance : TextMetric {
  SYNCLESS_METRIC(ExtendedEditDistance, ExtendedEditDistanceOptions);
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/metrics/text/translation.ipp")
