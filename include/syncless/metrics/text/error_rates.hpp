// These metrics count the edits between predicted and true texts, as speech recognition does. They follow jiwer.
#pragma once

#include "syncless/metrics/choices.hpp"
#include "syncless/metrics/text/text_metric.hpp"

namespace syncless {

/// Options of WordErrorRate, CharErrorRate, MatchErrorRate, WordInfoLost and WordInfoPreserved.
struct ErrorRateOptions {
  std::optional<int64_t> ignore_index = std::nullopt;  ///< This token id is padding, as is any negative one.
  std::optional<int64_t> end_index = std::nullopt;     ///< This token id ends its row, and is not a token itself.
  std::optional<int64_t> blank_index = std::nullopt;   ///< If set, `preds` holds CTC frames with this id as the blank.
  std::optional<int64_t> word_delimiter = std::nullopt;  ///< If set, token ids are characters, and this is the space.
  NanStrategy nan_strategy = NanStrategy::propagate;     ///< What to do with a NaN weight or id.
  SYNCLESS_OPTIONS(ignore_index, end_index, blank_index, word_delimiter, nan_strategy);
};

/// The word error rate (WER): the fewest substitutions, deletions and insertions of words, over the true words.
///
/// Both are summed over all samples before they are divided. If all references are empty, it is the number of
/// insertions. A space splits words, and so does any run of two or more white spaces. Case and punctuation count.
///
/// Call `update(preds, target, weight)` with strings or token ids, as `TextMetric` says. Each sample has one reference.
/// ```cpp
/// #include <syncless/metrics/text/strings.hpp>
/// sl::WordErrorRate metric;
/// metric.update("the cat sat down", "the cat sat");
/// metric.compute();  // => 0.3333
/// ```
struct WordErrorRate : TextMetric {
  SYNCLESS_METRIC(WordErrorRate, ErrorRateOptions);
};

/// The character error rate (CER), which is WordErrorRate with code points in place of words.
///
/// White space counts, except at the ends of a text. Call `update(preds, target, weight)` with strings or token ids.
/// ```cpp
/// sl::CharErrorRate metric({.blank_index = 0});
/// metric.update(at::tensor({5, 5, 0, 5, 7, 7}).view({1, 6}), at::tensor({5, 5, 8, -1}).view({1, 4}));
/// metric.compute();  // => 0.3333
/// ```
struct CharErrorRate : TextMetric {
  SYNCLESS_METRIC(CharErrorRate, ErrorRateOptions);
};

/// The match error rate (MER): `edits / (hits + edits)`, where hits are the words that an alignment leaves as they are.
///
/// It is 0 if all texts are empty. Call `update(preds, target, weight)` as for WordErrorRate.
/// ```cpp
/// sl::MatchErrorRate metric;
/// metric.update("the cat sat down", "the cat sat");
/// metric.compute();  // => 0.25
/// ```
struct MatchErrorRate : TextMetric {
  SYNCLESS_METRIC(MatchErrorRate, ErrorRateOptions);
};

/// The word information preserved (WIP): `hits^2 / (true words * predicted words)`, with hits as in MatchErrorRate.
///
/// It is 1 if all texts are empty, and 0 if only one side's are. Call `update(preds, target, weight)` as for
/// WordErrorRate.
/// ```cpp
/// sl::WordInfoPreserved metric;
/// metric.update("the cat sat down", "the cat sat");
/// metric.compute();  // => 0.75
/// ```
struct WordInfoPreserved : TextMetric {
  SYNCLESS_METRIC(WordInfoPreserved, ErrorRateOptions);
};

/// The word information lost (WIL), which is 1 minus WordInfoPreserved.
///
/// Call `update(preds, target, weight)` as for WordErrorRate.
/// ```cpp
/// sl::WordInfoLost metric;
/// metric.update("the cat sat down", "the cat sat");
/// metric.compute();  // => 0.25
/// ```
struct WordInfoLost : TextMetric {
  SYNCLESS_METRIC(WordInfoLost, ErrorRateOptions);
};

/// Options of EditDistance.
struct EditDistanceOptions {
  int64_t substitution_cost = 1;                       ///< It must be at least 0. A deletion or an insertion costs 1.
  Reduction reduction = Reduction::mean;               ///< How the distances of the samples are combined.
  std::optional<int64_t> ignore_index = std::nullopt;  ///< This token id is padding, as is any negative one.
  std::optional<int64_t> end_index = std::nullopt;     ///< This token id ends its row, and is not a token itself.
  std::optional<int64_t> blank_index = std::nullopt;   ///< If set, `preds` holds CTC frames with this id as the blank.
  std::optional<int64_t> word_delimiter = std::nullopt;  ///< If set, token ids are characters, and this is the space.
  NanStrategy nan_strategy = NanStrategy::propagate;     ///< What to do with a NaN weight or id.
  SYNCLESS_OPTIONS(substitution_cost, reduction, ignore_index, end_index, blank_index, word_delimiter, nan_strategy);
};

/// The Levenshtein distance: the least cost of turning a prediction into its reference, one code point at a time.
///
/// Nothing is stripped. Call `update(preds, target, weight)` with strings or token ids, as `TextMetric` says.
/// ```cpp
/// sl::EditDistance metric;
/// metric.update("kitten", "sitting");
/// metric.compute();  // => 3
/// ```
struct EditDistance : TextMetric {
  SYNCLESS_METRIC(EditDistance, EditDistanceOptions);
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/metrics/text/error_rates.ipp")
