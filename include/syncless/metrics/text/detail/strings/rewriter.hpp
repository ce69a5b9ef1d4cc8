// Rewrites code points as Python's string methods and regular expressions would.
#pragma once

#include "syncless/metrics/text/detail/string_inputs.hpp"
#include "syncless/metrics/text/detail/strings/code_points.hpp"

namespace syncless::detail::text {

/// Holds the code points of a text while a tokenizer changes them, one rule after another.
class Rewriter {
 public:
  using View = std::u32string_view;

  explicit Rewriter(const Unicode& unicode) : unicode_(unicode) {}

  const Unicode& unicode() const { return unicode_; }
  View view() const { return view_; }

  /// The text must outlive the use of its code points.
  void take(const Text& text) {
    view_ = text.codes();
    if (!text.is_plain()) return;
    char32_t* const out = at_least(buffers_[current_], text.bytes().size());
    view_ = {out, std::ranges::copy(text.bytes(), out).out};
  }

  /// Calls `step(index, out)` until the end. It writes at most `growth` times what it reads, and returns how many
  /// code points it has read.
  template <class Step>
  void rewrite(size_t growth, Step step) {
    char32_t* const first = at_least(buffers_[current_ ^= 1U], growth * view_.size());
    char32_t* out = first;
    for (size_t i = 0, size = view_.size(); i < size;) i += step(i, out);
    view_ = {first, out};
  }

  static void write(View text, char32_t*& out) { out = std::ranges::copy(text, out).out; }

  void trim_end() {
    while (!view_.empty() && is_space(view_.back())) view_.remove_suffix(1);
  }

  void trim() {
    trim_end();
    while (!view_.empty() && is_space(view_.front())) view_.remove_prefix(1);
  }

  /// Puts a space at each end.
  void pad() {
    char32_t* const first = at_least(buffers_[current_ ^= 1U], view_.size() + 2);
    *first = *std::ranges::copy(view_, first + 1).out = ' ';
    view_ = {first, view_.size() + 2};
  }

  void replace(View from, View to) {
    if (view_.find(from) == View::npos) return;
    rewrite(1 + to.size() / from.size(), [&](size_t i, char32_t*& out) {
      const bool is_found = view_.substr(i).starts_with(from);
      write(is_found ? to : view_.substr(i, 1), out);
      return is_found ? from.size() : 1;
    });
  }

  template <class Test>
  void erase_if(const Test& test) {
    rewrite(1, [&, text = view_](size_t i, char32_t*& out) {
      *out = text[i];
      out += test(text[i]) ? 0 : 1;
      return 1;
    });
  }

  /// Puts a space on both sides of each code point that passes the test.
  template <class Test>
  void isolate(const Test& test) {
    rewrite(3, [&, text = view_](size_t i, char32_t*& out) {
      test(text[i]) ? write_isolated(text[i], out) : void(*out++ = text[i]);
      return 1;
    });
  }

  /// Does so to one of two neighbours that pass their tests. As in a regular expression, no two pairs overlap.
  template <bool kIsolatesFirst, class First, class Second>
  void isolate_in_pairs(const First& first, const Second& second) {
    rewrite(2, [&, text = view_](size_t i, char32_t*& out) {
      // The one to isolate is the rarer, so it is tested first.
      const bool is_pair = i + 1 < text.size() && (kIsolatesFirst ? first(text[i]) && second(text[i + 1])
                                                                  : second(text[i + 1]) && first(text[i]));
      if (!is_pair || !kIsolatesFirst) *out++ = text[i];
      if (!is_pair) return 1;
      write_isolated(text[kIsolatesFirst ? i : i + 1], out);
      if (kIsolatesFirst) *out++ = text[i + 1];
      return 2;
    });
  }

  /// Replaces each run of at least so many white spaces with one space.
  void join_spaces(size_t least) {
    rewrite(1, [&, text = view_](size_t i, char32_t*& out) {
      size_t run = 0;
      while (i + run < text.size() && is_space(text[i + run])) ++run;
      *out++ = run >= least ? ' ' : text[i];
      return std::max<size_t>(run, 1);
    });
  }

  /// Applies Unicode's full lower case mapping, which differs from the simple one for two letters.
  void lower() {
    rewrite(2, [&, text = view_](size_t i, char32_t*& out) {
      const char32_t code = text[i];
      if (code < 0x80) {
        *out++ = code - 'A' < 26 ? code + ('a' - 'A') : code;
      } else if (code == U'\u0130') {
        write(U"i\u0307", out);
      } else if (code == U'\u03a3' && has_cased_neighbour(i, -1) && !has_cased_neighbour(i, 1)) {
        *out++ = U'\u03c2';
      } else {
        *out++ = unicode_.lower(static_cast<int32_t>(code));
      }
      return 1;
    });
  }

  std::string_view category(char32_t code) const { return {unicode_.category(static_cast<int32_t>(code)), 2}; }

 private:
  static void write_isolated(char32_t code, char32_t*& out) {
    *out++ = ' ';
    *out++ = code;
    *out++ = ' ';
  }

  /// Tests the nearest code point in one direction that is not `Case_Ignorable`, as the rule for a final sigma asks.
  bool has_cased_neighbour(size_t index, int direction) const {
    constexpr View kInsideWords =
        U"'.:\u00b7\u0387\u055f\u05f4\u2018\u2019\u2024\u2027\ufe13\ufe52\ufe55\uff07\uff0e\uff1a";
    for (size_t i = index + direction; i < view_.size(); i += direction) {
      const auto code = static_cast<int32_t>(view_[i]);
      const std::string_view kind = category(view_[i]);
      if (kind == "Mn" || kind == "Me" || kind == "Cf" || kind == "Lm" || kind == "Sk") continue;
      if (kInsideWords.find(view_[i]) != View::npos) continue;
      // The two ordinal signs and the capitals in squares and circles are cased, although they have no other case.
      const bool is_boxed = code >= 0x1f130 && code < 0x1f18a && (code - 0x1f130) % 32 < 26;
      return kind == "Lu" || kind == "Ll" || kind == "Lt" || unicode_.lower(code) != code ||
             unicode_.upper(code) != code || code == 0xaa || code == 0xba || is_boxed;
    }
    return false;
  }

  Unicode unicode_;
  std::array<std::vector<char32_t>, 2> buffers_;
  unsigned current_ = 0;
  View view_;
};

}  // namespace syncless::detail::text
