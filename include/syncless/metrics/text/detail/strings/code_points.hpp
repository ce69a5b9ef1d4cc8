// Checks and decodes UTF-8, and names some sets of code points.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "syncless/metrics/text/detail/strings/buffers.hpp"

namespace syncless::detail::text {

inline uint64_t word_at(const char* bytes) {
  uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

inline constexpr uint64_t kEachByte = 0x0101010101010101;

inline int size_in_utf8(char32_t code) { return code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4; }

/// Holds for the white space of Python's `str.split`.
inline bool is_space(char32_t code) {
  if (code < 0x80) return code <= ' ' && (code >= 0x1c || (code >= '\t' && code <= '\r'));
  if (code < 0x2000) return code == 0x85 || code == 0xa0 || code == 0x1680;
  return code <= 0x200a || code == 0x2028 || code == 0x2029 || code == 0x202f || code == 0x205f || code == 0x3000;
}

/// A set of ASCII characters.
class AsciiSet {
 public:
  constexpr explicit AsciiSet(std::string_view members) {
    for (const char member : members) has_[member] = true;
  }

  bool operator()(char32_t code) const { return code < has_.size() && has_[code]; }

 private:
  std::array<bool, 128> has_{};
};

inline constexpr AsciiSet kAsciiPunctuation(R"(!"#$%&'()*+,-./:;<=>?@[\]^_`{|}~)");

/// Decodes UTF-8 without a branch, which would be mispredicted at each space between letters of several bytes.
///
/// A state is a multiple of 6. The word of a byte has the next state at the bit that the current state names.
struct Utf8Automaton {
  enum State : uint8_t {
    kBad = 0,
    kWhole = 6,
    kNeedsOne = 12,
    kNeedsTwo = 18,
    kNeedsThree = 24,
    // These four narrow the next byte, to keep out overlong forms, surrogates and codes above U+10FFFF.
    kAfterE0 = 30,
    kAfterED = 36,
    kAfterF0 = 42,
    kAfterF4 = 48,
  };

  constexpr Utf8Automaton() {
    const auto allow = [&](State from, unsigned first, unsigned last, State to) {
      for (unsigned byte = first; byte <= last; ++byte) {
        next_states[byte] = (next_states[byte] & ~(uint64_t{63} << from)) | uint64_t{to} << from;
        payloads[byte] = byte & 0x7fU >> std::countl_one(static_cast<uint8_t>(byte));
        kept_bits[byte] = from == kWhole ? 0 : UINT32_MAX;
      }
    };
    allow(kWhole, 0x00, 0x7f, kWhole);
    allow(kWhole, 0xc2, 0xdf, kNeedsOne);
    allow(kWhole, 0xe1, 0xef, kNeedsTwo);
    allow(kWhole, 0xf1, 0xf3, kNeedsThree);
    allow(kWhole, 0xe0, 0xe0, kAfterE0);
    allow(kWhole, 0xed, 0xed, kAfterED);
    allow(kWhole, 0xf0, 0xf0, kAfterF0);
    allow(kWhole, 0xf4, 0xf4, kAfterF4);
    allow(kNeedsOne, 0x80, 0xbf, kWhole);
    allow(kNeedsTwo, 0x80, 0xbf, kNeedsOne);
    allow(kNeedsThree, 0x80, 0xbf, kNeedsTwo);
    allow(kAfterE0, 0xa0, 0xbf, kNeedsOne);
    allow(kAfterED, 0x80, 0x9f, kNeedsOne);
    allow(kAfterF0, 0x90, 0xbf, kNeedsTwo);
    allow(kAfterF4, 0x80, 0x8f, kNeedsTwo);
    for (unsigned byte = 0; byte < next_states.size(); ++byte) {
      if (byte < ' ' || byte == 0xc2 || (byte >= 0xe1 && byte <= 0xe3)) next_states[byte] |= kMayStartOddSpace;
    }
  }

  /// This bit is set in the word of each byte with which a white space other than ' ' can start.
  static constexpr uint64_t kMayStartOddSpace = uint64_t{1} << 63U;

  std::array<uint64_t, 256> next_states{};
  std::array<uint32_t, 256> payloads{};
  std::array<uint32_t, 256> kept_bits{};  ///< A byte that starts a character keeps none of the code so far.
};

/// One string of a sample, which is checked once for all tokenizers.
class Text {
 public:
  /// Returns the offset of the first character that is not valid UTF-8, if there is one.
  std::optional<size_t> take(std::string_view bytes) {
    bytes_ = bytes;
    uint64_t flags = 0;  // The high bit of a byte is set for one below 0x20 or above 0x7f.
    const auto look_at = [&](uint64_t word) { flags |= word | (word - 0x20 * kEachByte); };
    for (size_t i = 0; i + 8 <= bytes.size(); i += 8) look_at(word_at(bytes.data() + i));
    if (bytes.size() >= 8) look_at(word_at(bytes.data() + bytes.size() - 8));
    for (size_t i = 0; bytes.size() < 8 && i < bytes.size(); ++i) look_at(static_cast<uint8_t>(bytes[i]) * kEachByte);
    is_plain_ = (flags & 0x80 * kEachByte) == 0;
    may_have_odd_spaces_ = false;
    if (is_plain_ || decode()) return std::nullopt;
    size_t offset = 0;
    for (const char32_t code : codes()) offset += size_in_utf8(code);
    return offset;
  }

  std::string_view bytes() const { return bytes_; }
  /// Returns whether it is ASCII without control characters, so that each byte is a character.
  bool is_plain() const { return is_plain_; }
  /// Returns the code points of a text that is not plain.
  std::u32string_view codes() const { return {codes_.data(), size_}; }
  /// Returns whether it has any white space other than ' '.
  bool has_odd_spaces() const {
    return may_have_odd_spaces_ &&
           std::ranges::any_of(codes(), [](char32_t code) { return code != ' ' && is_space(code); });
  }

 private:
  /// Stores the code points before the first bad one, and returns whether those are all.
  bool decode() {
    static constexpr Utf8Automaton kAutomaton;
    char32_t* const codes = at_least(codes_, bytes_.size());
    size_t size = 0;
    uint64_t state = Utf8Automaton::kWhole;
    uint64_t seen = 0;
    char32_t code = 0;
    for (const uint8_t byte : bytes_) {
      seen |= kAutomaton.next_states[byte];
      state = kAutomaton.next_states[byte] >> state & 63U;
      codes[size] = code = (code << 6U & kAutomaton.kept_bits[byte]) | kAutomaton.payloads[byte];
      size += static_cast<size_t>(state == Utf8Automaton::kWhole);
    }
    size_ = size;
    may_have_odd_spaces_ = (seen & Utf8Automaton::kMayStartOddSpace) != 0;
    return state == Utf8Automaton::kWhole;
  }

  std::string_view bytes_;
  bool is_plain_ = true;
  bool may_have_odd_spaces_ = false;
  std::vector<char32_t> codes_;
  size_t size_ = 0;
};

}  // namespace syncless::detail::text
