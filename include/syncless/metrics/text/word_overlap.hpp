// These metrics score summaries and answers by the words that they share with their references.
#pragma once

#include "syncless/metrics/text/text_metric.hpp"

namespace syncless {

/// How ROUGEScore combines a sample's references.
enum class ROUGEAccumulate : uint8_t {
  best,  ///< Each kind of ROUGE takes the reference with its highest F-score, and the first on a tie.
  avg,   ///< It takes the mean over the references.
};
SYNCLESS_SPELLINGS(ROUGEAccumulate, "best", "avg");

/// Options of ROUGEScore.
struct ROUGEScoreOptions {
  bool use_stemmer = false;  ///< Whether English words of more than three letters are cut to their stems, as NLTK does.
  /// Whether any white space splits words, and nothing else is changed. Text that is not in a to z needs this.
  bool pretokenized = false;
  ROUGEAccumulate accumulate = ROUGEAccumulate::best;  ///< How several references are combined.
  /// The kinds to compute, of rouge1 to rouge9, rougeL and rougeLsum.
  std::vector<std::string> rouge_keys = {"rouge1", "rouge2", "rougeL", "rougeLsum"};
  std::optional<int64_t> ignore_index = std::nullopt;  ///< This token id is padding, as is any negative one.
  std::optional<int64_t> end_index = std::nullopt;     ///< This token id ends its row, and is not a token itself.
  std::optional<int64_t> blank_index = std::nullopt;   ///< If set, `preds` holds CTC frames with this id as the blank.
  std::optional<int64_t> word_delimiter = std::nullopt;  ///< If set, token ids are characters, and this is the space.
  NanStrategy nan_strategy = NanStrategy::propagate;     ///< What to do with a NaN weight or id.
  SYNCLESS_OPTIONS(use_stemmer, pretokenized, accumulate, rouge_keys, ignore_index, end_index, blank_index,
                   word_delimiter, nan_strategy);
};

/// The ROUGE scores of summaries, as the package rouge-score gives them.
///
/// `rouge1` to `rouge9` count shared n-grams, and `rougeL` the longest common subsequence. `rougeLsum` joins those of
/// each true line with all predicted lines, so give it one sentence a line. For token ids it equals `rougeL`. Text is
/// lowered, and its words are the runs of a to z and 0 to 9, so other scripts need `pretokenized`.
///
/// Call `update(preds, target, weight)` with strings or token ids, as `TextMetric` says. Each kind has three results,
/// such as `rouge1_fmeasure`, `rouge1_precision` and `rouge1_recall`. They are means over the samples, and a sample
/// with an empty side scores 0.
/// ```cpp
/// sl::ROUGEScore metric;
/// metric.update("The cat sat down.", "The cat lay down.");
/// metric.compute()["rouge1_fmeasure"];  // => 0.75
/// ```
struct ROUGEScore : TypedMetric<Results, TextMetric> {
  SYNCLESS_METRIC(ROUGEScore, ROUGEScoreOptions);
};

/// Options of SQuAD.
struct SQuADOptions {
  std::optional<int64_t> ignore_index = std::nullopt;  ///< This token id is padding, as is any negative one.
  std::optional<int64_t> end_index = std::nullopt;     ///< This token id ends its row, and is not a token itself.
  std::optional<int64_t> blank_index = std::nullopt;   ///< If set, `preds` holds CTC frames with this id as the blank.
  std::optional<int64_t> word_delimiter = std::nullopt;  ///< If set, token ids are characters, and this is the space.
  NanStrategy nan_strategy = NanStrategy::propagate;     ///< What to do with a NaN weight or id.
  SYNCLESS_OPTIONS(ignore_index, end_index, blank_index, word_delimiter, nan_strategy);
};

/// The scores of question answering in SQuAD, `exact_match` and `f1`, from 0 to 100.
///
/// Answers are lowered, and lose their ASCII punctuation and the words "a", "an" and "the". F1 is that of their words.
/// Each is the mean over the questions of the best among the true answers. As in SQuAD 2.0, two empty answers match, so
/// give an empty string for a question that has no answer.
///
/// Call `update(preds, target, weight)` with the answers as strings or token ids, in the same order of questions.
/// ```cpp
/// sl::SQuAD metric;
/// metric.update("the Eiffel Tower", std::vector<std::string>{"Eiffel Tower in Paris", "Paris"});
/// metric.compute()["f1"];  // => 66.67
/// ```
struct SQuAD : TypedMetric<Results, TextMetric> {
  SYNCLESS_METRIC(SQuAD, SQuADOptions);
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/metrics/text/word_overlap.ipp")
