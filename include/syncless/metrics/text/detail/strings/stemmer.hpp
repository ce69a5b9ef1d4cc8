// The stemmer of Porter (1980), with the changes that NLTK makes to it by default.
#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <string_view>

#include "syncless/config.hpp"

namespace syncless::detail::text {

/// Cuts a word of small letters and digits down to its stem, in place. A stem is never longer than its word.
class Stemmer {
 public:
  Stemmer(char* letters, size_t size) : letters_(letters), size_(size) {}

  /// Returns the size of the stem.
  size_t run() {
    for (const Rule& irregular : kIrregular) {
      if (word() != irregular.ending) continue;
      replace(irregular);
      return size_;
    }
    drop_plural();
    drop_tense();
    if (size_ > 2 && ends_with("y") && shape(size_ - 1).ends_in_consonant(0)) letters_[size_ - 1] = 'i';
    if (ends_with("alli") && shape(size_ - 4).measure > 0) size_ -= 2;
    if (ends_with("logi") && shape(size_ - 3).measure > 0) {
      --size_;
    } else {
      apply_first(kDoubleEndings, 1);
    }
    apply_first(kDerivations, 1);
    if (ends_with("sion") || ends_with("tion")) {
      size_ -= shape(size_ - 3).measure > 1 ? 3 : 0;
    } else {
      apply_first(kLastEndings, 2);
    }
    if (ends_with("e") && shape(size_ - 1).measure > (is_short(size_ - 1) ? 1 : 0)) --size_;
    if (ends_with("ll") && shape(size_ - 1).measure > 1) --size_;
    return size_;
  }

 private:
  struct Rule {
    std::string_view ending;
    std::string_view replacement;
  };

  // clang-format off
  static constexpr std::array<Rule, 16> kIrregular{{
      {"sky", "sky"}, {"skies", "sky"}, {"dying", "die"}, {"lying", "lie"}, {"tying", "tie"}, {"news", "news"},
      {"inning", "inning"}, {"innings", "inning"}, {"outing", "outing"}, {"outings", "outing"}, {"canning", "canning"},
      {"cannings", "canning"}, {"howe", "howe"}, {"proceed", "proceed"}, {"exceed", "exceed"}, {"succeed", "succeed"}}};
  static constexpr std::array<Rule, 20> kDoubleEndings{{
      {"ational", "ate"}, {"tional", "tion"}, {"enci", "ence"}, {"anci", "ance"}, {"izer", "ize"}, {"bli", "ble"},
      {"entli", "ent"}, {"eli", "e"}, {"ousli", "ous"}, {"ization", "ize"}, {"ation", "ate"}, {"ator", "ate"},
      {"alism", "al"}, {"iveness", "ive"}, {"fulness", "ful"}, {"ousness", "ous"}, {"aliti", "al"}, {"iviti", "ive"},
      {"biliti", "ble"}, {"fulli", "ful"}}};
  static constexpr std::array<Rule, 7> kDerivations{{
      {"icate", "ic"}, {"ative", ""}, {"alize", "al"}, {"iciti", "ic"}, {"ical", "ic"}, {"ful", ""}, {"ness", ""}}};
  static constexpr std::array<Rule, 18> kLastEndings{{
      {"al", ""}, {"ance", ""}, {"ence", ""}, {"er", ""}, {"ic", ""}, {"able", ""}, {"ible", ""}, {"ant", ""},
      {"ement", ""}, {"ment", ""}, {"ent", ""}, {"ou", ""}, {"ism", ""}, {"ate", ""}, {"iti", ""}, {"ous", ""},
      {"ive", ""}, {"ize", ""}}};
  // clang-format on

  /// Describes the consonants and vowels of a stem.
  struct Shape {
    int measure = 0;  ///< It counts the consonants that follow a vowel.
    bool has_vowel = false;
    unsigned consonants = 0;  ///< The lowest bit is for the last letter.

    bool ends_in_consonant(unsigned back) const { return (consonants >> back & 1U) != 0; }
  };

  Shape shape(size_t size) const {
    Shape found;
    for (size_t i = 0; i < size; ++i) {
      const char c = letters_[i];
      const bool is_vowel =
          c == 'a' || c == 'e' || c == 'i' || c == 'o' || c == 'u' || (c == 'y' && found.ends_in_consonant(0));
      found.measure += static_cast<int>(i > 0 && !is_vowel && !found.ends_in_consonant(0));
      found.has_vowel |= is_vowel;
      found.consonants = found.consonants << 1U | static_cast<unsigned>(!is_vowel);
    }
    return found;
  }

  /// Holds if a stem ends in a short syllable, such as "hop" or "at".
  bool is_short(size_t size) const {
    const unsigned last = shape(size).consonants & 0b111U;
    if (size < 3) return size == 2 && last == 0b01;
    return last == 0b101 && (letters_[size - 1] < 'w' || letters_[size - 1] == 'z');
  }

  std::string_view word() const { return {letters_, size_}; }
  bool ends_with(std::string_view ending) const {
    return size_ >= ending.size() && letters_[size_ - 1] == ending.back() && word().ends_with(ending);
  }

  void replace(const Rule& rule) {
    size_ -= rule.ending.size();
    size_ += rule.replacement.copy(letters_ + size_, rule.replacement.size());
  }

  /// Applies the first rule whose ending the word has, if the rest has at least this measure.
  void apply_first(std::span<const Rule> rules, int measure) {
    const auto rule = std::ranges::find_if(rules, [&](const Rule& each) { return ends_with(each.ending); });
    if (rule != rules.end() && shape(size_ - rule->ending.size()).measure >= measure) replace(*rule);
  }

  void drop_plural() {
    if (ends_with("sses") || (ends_with("ies") && size_ != 4)) {
      size_ -= 2;
    } else if (ends_with("s") && !ends_with("ss")) {
      --size_;
    }
  }

  void drop_tense() {
    if (ends_with("ied")) return void(size_ -= size_ == 4 ? 1 : 2);
    if (ends_with("eed")) return void(size_ -= shape(size_ - 3).measure > 0 ? 1 : 0);
    const size_t ending = ends_with("ed") ? 2 : ends_with("ing") ? 3 : 0;
    if (ending == 0) return;
    const Shape stem = shape(size_ - ending);
    if (!stem.has_vowel) return;
    size_ -= ending;
    const char last = letters_[size_ - 1];
    if (size_ >= 2 && last == letters_[size_ - 2] && stem.ends_in_consonant(0)) {
      if (last != 'l' && last != 's' && last != 'z') --size_;
    } else if (ends_with("at") || ends_with("bl") || ends_with("iz") || (stem.measure == 1 && is_short(size_))) {
      letters_[size_++] = 'e';
    }
  }

  char* letters_;
  size_t size_;
};

}  // namespace syncless::detail::text
