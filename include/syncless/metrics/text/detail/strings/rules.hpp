// The rules by which each tokenizer changes a text before it is split. They keep the quirks of the programs that define
// the metrics, since published scores depend on those.
#pragma once

#include <functional>

#include "syncless/metrics/text/detail/strings/rewriter.hpp"
#include "syncless/metrics/text/detail/tokenizer.hpp"

namespace syncless::detail::text {

/// `ranges` has the first and the last code point of each range, in rising order.
inline bool is_in_ranges(char32_t code, std::u32string_view ranges) {
  while (!ranges.empty() && code > ranges[1]) ranges.remove_prefix(2);
  return !ranges.empty() && code >= ranges[0];
}

inline void unescape_xml(Rewriter& text) {
  if (text.view().find('&') == Rewriter::View::npos) return;
  text.replace(U"&quot;", U"\"");
  text.replace(U"&amp;", U"&");
  text.replace(U"&lt;", U"<");
  text.replace(U"&gt;", U">");
}

/// These three split off the ASCII marks, except apostrophes, hyphens in words, and points and commas in numbers.
inline constexpr AsciiSet kMarksOfMteval(R"(!"#$%&()*+/:;<=>?@[\]^_`{|}~)");

template <class Digit, class Mark>
void isolate_outside_numbers(Rewriter& text, const Digit& is_digit, const Mark& is_mark) {
  text.isolate_in_pairs<false>(std::not_fn(is_digit), is_mark);
  text.isolate_in_pairs<true>(is_mark, std::not_fn(is_digit));
}

inline void isolate_points_and_dashes(Rewriter& text) {
  const auto is_digit = [](char32_t code) { return code - '0' < 10; };
  isolate_outside_numbers(text, is_digit, [](char32_t code) { return code == '.' || code == ','; });
  text.isolate_in_pairs<false>(is_digit, [](char32_t code) { return code == '-'; });
}

inline void apply_13a(Rewriter& text) {
  text.trim_end();
  text.replace(U"<skipped>", U"");
  text.replace(U"-\n", U"");
  unescape_xml(text);
  text.pad();
  text.isolate(kMarksOfMteval);
  isolate_points_and_dashes(text);
}

inline void apply_international(Rewriter& text) {
  const auto is_a = [&](char kind) { return [&text, kind](char32_t code) { return text.category(code)[0] == kind; }; };
  text.trim_end();
  isolate_outside_numbers(text, is_a('N'), is_a('P'));
  text.isolate(is_a('S'));
}

inline void apply_chinese(Rewriter& text) {
  // sacrebleu means the first range to be U+20000 to U+2A6D6, but reads only four digits of each.
  constexpr std::u32string_view kRanges =
      U"\u2001\u2a6d\u2e80\u2fdf\u2ff0\u303f\u3100\u312f\u31a0\u31ef\u3200\u4db5\u4e00\u9fbb\uf900\ufa2d\ufa30\ufa6a"
      U"\ufa70\ufad9\ufe10\ufe1f\ufe30\ufe4f\uff00\uffef";
  text.trim();
  text.isolate([&](char32_t code) { return kMarksOfMteval(code) || is_in_ranges(code, kRanges); });
  isolate_points_and_dashes(text);
}

/// Splits one ASCII mark off each word: from its end, or else from its start.
inline void apply_chrf(Rewriter& text) {
  text.rewrite(2, [all = text.view()](size_t i, char32_t*& out) {
    size_t size = 1;
    while (!is_space(all[i]) && i + size < all.size() && !is_space(all[i + size])) ++size;
    const Rewriter::View word = all.substr(i, size);
    const size_t cut = kAsciiPunctuation(word.back()) ? size - 1 : kAsciiPunctuation(word.front()) ? 1 : 0;
    Rewriter::write(word.substr(0, cut), out);
    if (cut > 0) *out++ = ' ';
    Rewriter::write(word.substr(cut), out);
    return size;
  });
}

inline void apply_tercom(Rewriter& text, const Tokenizer& options) {
  static constexpr AsciiSet kPunctuation(R"(.,?:;!"())");
  const auto is_asian_mark = [&](char32_t code) {
    return options.handles_asian &&
           is_in_ranges(code,
                        U"\u3001\u3002\u3008\u3011\u3014\u301f\u30fb\u30fb\uff01\uff02\uff08\uff09\uff0c\uff0c"
                        U"\uff0e\uff0e\uff1a\uff1b\uff1f\uff1f\uff61\uff65");
  };
  text.trim_end();
  if (options.normalizes) {
    text.replace(U"\n-", U"");
    text.replace(U"\n", U" ");
    unescape_xml(text);
    text.pad();
    text.isolate(kMarksOfMteval);
    text.replace(U"'s ", U" 's ");
    isolate_points_and_dashes(text);
  }
  if (options.normalizes && options.handles_asian) {
    text.isolate([&](char32_t code) {
      return is_asian_mark(code) ||
             is_in_ranges(code, U"\u2e80\u2eff\u31c0\u31ef\u3200\u4dbf\u4e00\u9fff\uf900\ufaff\ufe30\ufe4f");
    });
  }
  if (options.drops_punctuation)
    text.erase_if([&](char32_t code) { return kPunctuation(code) || is_asian_mark(code); });
}

inline void apply_eed_english(Rewriter& text) {
  using View = Rewriter::View;
  text.trim_end();
  for (const View spaced : {U" .", U" !", U" ?", U" ,"}) text.replace(spaced.substr(1), spaced);
  text.join_spaces(1);
  text.rewrite(1, [&, all = text.view()](size_t i, char32_t*& out) {
    const View rest = all.substr(i, 5);
    const bool is_number = rest.size() == 5 && (rest.substr(1, 3) == U" . " || rest.substr(1, 3) == U" , ") &&
                           text.category(rest[0]) == "Nd" && text.category(rest[4]) == "Nd";
    for (size_t k = 0; k < (is_number ? 5 : 1); k += 2) *out++ = rest[k];
    return is_number ? 5 : 1;
  });
  // The authors' pattern takes any character after a title for a full stop.
  text.rewrite(1, [all = text.view()](size_t i, char32_t*& out) -> size_t {
    for (const View title : {U"Dr ", U"Jr ", U"Prof ", U"Rev ", U"Gen ", U"Mr ", U"Mt ", U"Mrs ", U"Ms "}) {
      if (all[i] != title[0] || !all.substr(i).starts_with(title) || i + title.size() == all.size()) continue;
      Rewriter::write(title, out);
      out[-1] = '.';
      return title.size() + 1;
    }
    *out++ = all[i];
    return 1;
  });
  text.replace(U"e . g .", U"e.g.");
  text.replace(U"i . e .", U"i.e.");
  text.replace(U"U . S .", U"U.S.");
  text.pad();
}

inline void apply_squad(Rewriter& text) {
  text.erase_if(kAsciiPunctuation);
  const auto is_in_word = [&](char32_t code) {
    if (code < 0x80) return code - 'a' < 26 || code - '0' < 10;
    return text.category(code)[0] == 'L' || text.category(code)[0] == 'N';
  };
  text.rewrite(1, [&, all = text.view()](size_t i, char32_t*& out) {
    size_t size = 0;
    while (i + size < all.size() && is_in_word(all[i + size])) ++size;
    const Rewriter::View word = all.substr(i, std::max<size_t>(size, 1));
    Rewriter::write(word == U"a" || word == U"an" || word == U"the" ? U" " : word, out);
    return word.size();
  });
}

/// Afterwards the tokens are the code points, or the words between white space.
inline void apply_rules(Rewriter& text, const Tokenizer& tokenizer, bool is_reference) {
  if (tokenizer.lowers) text.lower();
  switch (tokenizer.rules) {
    case Rules::jiwer_words: text.join_spaces(2); return text.trim();
    case Rules::trimmed_characters: return text.trim();
    case Rules::letters: return text.erase_if(is_space);
    case Rules::mteval_13a: return apply_13a(text);
    case Rules::international: return apply_international(text);
    case Rules::chinese: return apply_chinese(text);
    case Rules::chrf_words: return apply_chrf(text);
    case Rules::tercom:
      apply_tercom(text, tokenizer);
      // sacrebleu tokenizes a reference twice, which splits "it's." once more.
      if (!is_reference || !tokenizer.normalizes) return;
      text.join_spaces(1);
      return apply_tercom(text, tokenizer);
    case Rules::eed_english: return apply_eed_english(text);
    case Rules::squad: return apply_squad(text);
    default: return;
  }
}

}  // namespace syncless::detail::text
