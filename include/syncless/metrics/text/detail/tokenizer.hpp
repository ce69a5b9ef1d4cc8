// Says how a metric splits strings into tokens. The code that does so is in strings/.
#pragma once

#include "syncless/core/detail/settings.hpp"
#include "syncless/core/options.hpp"
#include "syncless/metrics/text/detail/token_ids.hpp"

namespace syncless::detail::text {

enum class Rules : uint8_t {
  words,               ///< Any white space splits words.
  jiwer_words,         ///< Only a space, or a run of two or more white spaces, splits words.
  characters,          ///< Every code point is a token.
  trimmed_characters,  ///< It drops the white space at both ends.
  letters,             ///< It drops all white space.
  mteval_13a,
  international,
  chinese,
  chrf_words,
  tercom,
  eed_english,
  eed_japanese,
  rouge,
  lines_of_words,  ///< It is like `words`, and also keeps the lines apart.
  squad,
};
SYNCLESS_SPELLINGS(Rules, "words", "jiwer words", "characters", "trimmed characters", "letters", "13a", "intl", "zh",
                   "chrF words", "tercom", "EED en", "EED ja", "rouge", "lines of words", "SQuAD");

struct Tokenizer {
  Rules rules;
  bool lowers = false;
  bool stems = false;
  bool normalizes = false;  ///< This and the next two are options of Tercom.
  bool drops_punctuation = false;
  bool handles_asian = false;

  bool operator==(const Tokenizer&) const = default;

  /// Returns what its tokens are. Token ids are grouped likewise if they have a delimiter.
  IdBatch::Unit unit() const {
    switch (rules) {
      case Rules::characters:
      case Rules::eed_english:
      case Rules::eed_japanese: return IdBatch::kCharacters;
      case Rules::trimmed_characters: return IdBatch::kTrimmedCharacters;
      case Rules::letters: return IdBatch::kLetters;
      default: return IdBatch::kWords;
    }
  }

  /// Returns the text that checkpoints store.
  std::string description() const {
    return std::string(name_of(rules)) + (lowers ? ", lower case" : "") + (stems ? ", stems" : "") +
           (normalizes ? ", normalized" : "") + (drops_punctuation ? ", no punctuation" : "") +
           (handles_asian ? ", Asian" : "");
  }
};

}  // namespace syncless::detail::text
