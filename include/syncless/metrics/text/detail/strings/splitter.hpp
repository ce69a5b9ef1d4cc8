// Splits a text as a tokenizer says, on its bytes where that is enough and on its code points otherwise.
#pragma once

#include "syncless/metrics/text/detail/strings/rules.hpp"
#include "syncless/metrics/text/detail/strings/sample_builder.hpp"
#include "syncless/metrics/text/detail/strings/stemmer.hpp"

namespace syncless::detail::text {

class Splitter {
 public:
  explicit Splitter(const Unicode& unicode) : rewriter_(unicode) {}

  /// Adds the text to a sample.
  void split(const Text& text, const Tokenizer& tokenizer, bool is_reference, SampleBuilder& sample) {
    if (tokenizer.rules == Rules::rouge) {
      split_for_rouge(text, tokenizer.stems, sample);
    } else if (tokenizer.lowers || !split_bytes(text, tokenizer.rules, sample)) {
      split_code_points(text, tokenizer, is_reference, sample);
    }
    sample.end_text();
  }

 private:
  /// Returns false if the rules need the code points of this text.
  static bool split_bytes(const Text& text, Rules rules, SampleBuilder& sample) {
    std::string_view bytes = text.bytes();
    if ((rules == Rules::words || rules == Rules::jiwer_words) && !text.has_odd_spaces()) {
      sample.add_line(bytes.copy(sample.room(bytes.size()), bytes.size()));
      return true;
    }
    if (!text.is_plain()) return false;
    if (rules == Rules::trimmed_characters) {
      bytes.remove_suffix(bytes.size() - (bytes.find_last_not_of(' ') + 1));
      bytes.remove_prefix(std::min(bytes.find_first_not_of(' '), bytes.size()));
    } else if (rules != Rules::characters) {
      return false;
    }
    sample.add_characters(bytes);
    return true;
  }

  void split_code_points(const Text& text, const Tokenizer& tokenizer, bool is_reference, SampleBuilder& sample) {
    std::string composed;
    if (tokenizer.rules == Rules::eed_japanese) {
      rewriter_.take(text);
      rewriter_.trim_end();
      composed.resize(text.bytes().size());
      composed.resize(encode(rewriter_.view(), composed.data(), [](char32_t) { return false; }));
      composed = rewriter_.unicode().to_nfkc(composed);
      composed_.take(composed);
    }
    rewriter_.take(tokenizer.rules == Rules::eed_japanese ? composed_ : text);
    apply_rules(rewriter_, tokenizer, is_reference);
    if (tokenizer.unit() != IdBatch::kWords) return sample.add_characters(rewriter_.view());
    const bool splits_at_any_space = tokenizer.rules != Rules::jiwer_words;
    for_each_line(rewriter_.view(), tokenizer.rules == Rules::lines_of_words, [&](Rewriter::View line) {
      sample.add_line(encode(line, sample.room(4 * line.size()),
                             [&](char32_t code) { return code != ' ' && splits_at_any_space && is_space(code); }));
    });
  }

  template <class View, class Visit>
  static void for_each_line(View text, bool has_lines, Visit visit) {
    for (size_t end = 0; has_lines && (end = text.find('\n')) != View::npos; text.remove_prefix(end + 1))
      visit(text.substr(0, end));
    visit(text);
  }

  /// Writes UTF-8, with a space for each code point that passes the test. Returns the number of bytes.
  template <class Test>
  static size_t encode(Rewriter::View codes, char* first, const Test& becomes_space) {
    char* out = first;
    for (const char32_t code : codes) {
      if (code >= ' ' && code < 0x80) {
        *out++ = static_cast<char>(code);
      } else if (becomes_space(code)) {
        *out++ = ' ';
      } else {
        int rest = size_in_utf8(code) - 1;
        *out++ = static_cast<char>((rest == 0 ? 0 : 0xff80U >> rest) | code >> 6 * rest);
        while (rest-- > 0) *out++ = static_cast<char>(0x80U | (code >> 6 * rest & 0x3fU));
      }
    }
    return out - first;
  }

  /// Lowers ASCII letters, keeps digits, and makes spaces of all other bytes. It may write 15 bytes past the end.
  static void keep_letters_and_digits(char* bytes, size_t size) {
    for (size_t i = 0; i < size; i += 16) {
      for (size_t k = 0; k < 16; ++k) {  // The compiler makes vector code of this.
        const auto byte = static_cast<uint8_t>(bytes[i + k]);
        const uint8_t small = byte | 0x20U;
        const uint8_t unless_letter = static_cast<uint8_t>(byte - '0') < 10 ? byte : ' ';
        bytes[i + k] = static_cast<char>(static_cast<uint8_t>(small - 'a') < 26 ? small : unless_letter);
      }
    }
  }

  void split_for_rouge(const Text& text, bool stems, SampleBuilder& sample) {
    std::string_view bytes = text.bytes();
    std::string lowered;
    // Outside ASCII, only the dotted capital I and the Kelvin sign have an ASCII letter in their lower case.
    const auto lowers_to_ascii = [](char32_t code) { return code == U'\u0130' || code == U'\u212a'; };
    if (!text.is_plain() && std::ranges::any_of(text.codes(), lowers_to_ascii)) {
      rewriter_.take(text);
      rewriter_.lower();
      for (const char32_t code : rewriter_.view()) lowered += code < 0x80 ? static_cast<char>(code) : ' ';
      bytes = lowered;
    }
    for_each_line(bytes, !text.is_plain(), [&](std::string_view line) {
      char* const words = sample.room(line.size());
      keep_letters_and_digits(words, line.copy(words, line.size()));
      if (stems) stem_each(words, words + line.size());
      sample.add_line(line.size());
    });
  }

  static void stem_each(char* word, char* end) {
    while (word < end) {
      char* const after = std::find(word, end, ' ');
      if (after - word > 3) std::fill(word + Stemmer(word, after - word).run(), after, ' ');
      word = after + 1;
    }
  }

  Rewriter rewriter_;
  Text composed_;
};

}  // namespace syncless::detail::text
