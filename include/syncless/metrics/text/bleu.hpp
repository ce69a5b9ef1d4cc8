// This header has BLEU, the usual metric of machine translation. It follows sacrebleu, on a scale from 0 to 1.
#pragma once

#include "syncless/metrics/text/text_metric.hpp"

namespace syncless {

/// Options of BLEUScore.
struct BLEUScoreOptions {
  int64_t n_gram = 4;   ///< The highest order of n-grams, from 1 to 32.
  bool smooth = false;  ///< Whether to add 1 to the matches and to the n-grams of each order above the first.
  std::vector<double> weights = {};  ///< The exponent of each order's precision. The default is `1 / n_gram` for all.
  std::optional<int64_t> ignore_index = std::nullopt;  ///< This token id is padding, as is any negative one.
  std::optional<int64_t> end_index = std::nullopt;     ///< This token id ends its row, and is not a token itself.
  std::optional<int64_t> blank_index = std::nullopt;   ///< If set, `preds` holds CTC frames with this id as the blank.
  std::optional<int64_t> word_delimiter = std::nullopt;  ///< If set, token ids are characters, and this is the space.
  NanStrategy nan_strategy = NanStrategy::propagate;     ///< What to do with a NaN weight or id.
  SYNCLESS_OPTIONS(n_gram, smooth, weights, ignore_index, end_index, blank_index, word_delimiter, nan_strategy);
};

/// The BLEU score of a corpus: the geometric mean of the n-gram precisions, times a penalty for being too short.
///
/// An n-gram matches at most as often as one reference has it. The penalty is `exp(1 - r / c)` if the predictions have
/// fewer words, `c`, than the references that are closest to them in length, `r`. It is 0 if an order has no match.
/// White space splits words, so use SacreBLEUScore for text that is not yet tokenized.
///
/// Call `update(preds, target, weight)` with strings or token ids, as `TextMetric` says. A sample may have several
/// references.
/// ```cpp
/// sl::BLEUScore metric({.n_gram = 2});
/// metric.update("the cat sat down", std::vector<std::string>{"the cat sat", "a cat lay down"});
/// metric.compute();  // => 0.8165
/// ```
struct BLEUScore : TextMetric {
  SYNCLESS_METRIC(BLEUScore, BLEUScoreOptions);
};

/// How SacreBLEUScore splits a text into tokens.
enum class BLEUTokenizer : uint8_t {
  none,        ///< It splits only at white space.
  mteval_13a,  ///< Also spelled 13a. It splits off ASCII punctuation, as WMT does.
  zh,          ///< It is like 13a, and also makes a token of each Chinese character.
  intl,        ///< It splits off all punctuation and symbols of Unicode.
  characters,  ///< Also spelled char. Each code point but white space is a token.
};
SYNCLESS_SPELLINGS(BLEUTokenizer, "none", "13a|mteval_13a", "zh", "intl", "char|characters");

/// Options of SacreBLEUScore.
struct SacreBLEUScoreOptions {
  int64_t n_gram = 4;   ///< The highest order of n-grams, from 1 to 32.
  bool smooth = false;  ///< Whether to smooth as BLEUScore can, which sacrebleu calls `add-k`, and not by `exp`.
  BLEUTokenizer tokenize = BLEUTokenizer::mteval_13a;  ///< How strings are split.
  bool lowercase = false;                              ///< Whether case is ignored.
  std::vector<double> weights = {};  ///< The exponent of each order's precision. The default is `1 / n_gram` for all.
  std::optional<int64_t> ignore_index = std::nullopt;  ///< This token id is padding, as is any negative one.
  std::optional<int64_t> end_index = std::nullopt;     ///< This token id ends its row, and is not a token itself.
  std::optional<int64_t> blank_index = std::nullopt;   ///< If set, `preds` holds CTC frames with this id as the blank.
  std::optional<int64_t> word_delimiter = std::nullopt;  ///< If set, token ids are characters, and this is the space.
  NanStrategy nan_strategy = NanStrategy::propagate;     ///< What to do with a NaN weight or id.
  SYNCLESS_OPTIONS(n_gram, smooth, tokenize, lowercase, weights, ignore_index, end_index, blank_index, word_delimiter,
                   nan_strategy);
};

/// BLEUScore with the tokenizers and the smoothing of sacrebleu, so that it can be compared with published scores.
///
/// The k-th order without a match counts `1 / 2^k` matches. It is 0 if no word matches. Call `update(preds, target,
/// weight)` with text that is not tokenized.
/// ```cpp
/// sl::SacreBLEUScore metric;
/// metric.update("The cat sat, and slept.", "The cat sat and slept.");
/// metric.compute();  // => 0.4111
/// ```
struct SacreBLEUScore : TextMetric {
  SYNCLESS_METRIC(SacreBLEUScore, SacreBLEUScoreOptions);

  /// Returns the settings to report with a score of strings, such as
  /// "nrefs:1|case:mixed|eff:no|tok:13a|smooth:exp|version:syncless-2.6.0". The version is that of the sacrebleu whose
  /// rules it follows. It reads the number of references from the state, so it waits for the device.
  SYNCLESS_API std::string signature() const;
};

namespace detail::text {
/// Returns the signature of a member of a collection, which must be a SacreBLEUScore.
SYNCLESS_API std::string signature_of(const AnyMetric& metric, size_t member);
}  // namespace detail::text

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/metrics/text/bleu.ipp")
