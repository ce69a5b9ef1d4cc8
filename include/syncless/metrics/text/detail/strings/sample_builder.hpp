// Turns the words or the characters of a sample's texts into symbols.
#pragma once

#include <bit>

#include "syncless/core/detail/unroll.hpp"
#include "syncless/metrics/text/detail/strings/buffers.hpp"
#include "syncless/metrics/text/detail/strings/code_points.hpp"

namespace syncless::detail::text {

/// Takes the texts of one sample in order, either all as words or all as characters. It keeps its memory for the next.
class SampleBuilder {
 public:
  void clear() {
    starts_.assign(1, 0);
    line_starts_.clear();
    size_ = used_bytes_ = 0;
    is_plain_ = true;
  }

  /// Returns room for a line of words with ' ' between them, which `add_line` then reads.
  char* room(size_t bytes) { return at_least(bytes_, used_bytes_ + bytes + kBlock) + used_bytes_; }

  void add_line(size_t bytes) {
    char* const line = bytes_.data() + used_bytes_;
    std::memset(line + bytes, ' ', kBlock);
    if (size_ > static_cast<size_t>(starts_.back())) line_starts_.push_back(size_);
    uint32_t* const first = at_least(edges_, 2 * size_ + bytes + 2);
    uint32_t* edge = first + 2 * size_;
    uint64_t is_in_word = 0;
    for (size_t block = 0; block <= bytes; block += kBlock) {
      const uint64_t letters = bits_of_letters(line + block);
      for (uint64_t edges = letters ^ (letters << 1U | is_in_word); edges != 0; edges &= edges - 1)
        *edge++ = used_bytes_ + block + std::countr_zero(edges);
      is_in_word = letters >> 63U;
    }
    size_ = (edge - first) / 2;
    used_bytes_ += bytes + 1;
  }

  void add_characters(std::string_view plain) {
    int* const out = room_for_characters(plain.size());
    size_t i = 0;
    // The compiler makes vector code of a loop of fixed length over a copy.
    for (std::array<uint8_t, 16> some{}; i + some.size() <= plain.size(); i += some.size()) {
      std::memcpy(some.data(), plain.data() + i, some.size());
      for (size_t k = 0; k < some.size(); ++k) out[i + k] = some[k];
    }
    std::ranges::copy(plain.substr(i), out + i);
  }

  void add_characters(std::u32string_view codes) {
    is_plain_ = false;
    if (!codes.empty()) std::memcpy(room_for_characters(codes.size()), codes.data(), codes.size() * sizeof(int));
  }

  void end_text() { starts_.push_back(static_cast<int>(size_)); }

  /// The result is valid until `clear`.
  Sample finish() {
    const bool has_words = used_bytes_ > 0;
    const int alphabet = has_words ? number_words() : number_characters();
    const int space = has_words ? -1 : is_plain_ ? ' ' : Alphabet::kSpace;
    if (!line_starts_.empty()) {
      starts_line_.assign(size_ + 1, 0);
      for (const size_t start : line_starts_) starts_line_[start] = 1;
    }
    return {at_least(symbols_, size_ + 1),
            starts_.data(),
            static_cast<int>(starts_.size()) - 1,
            alphabet,
            space,
            line_starts_.empty() ? nullptr : starts_line_.data()};
  }

 private:
  static constexpr size_t kBlock = 64;
  static constexpr size_t kShortWord = 16;

  /// A word with its first bytes, which tell most words apart.
  struct Word {
    uint64_t low;
    uint64_t high;
    uint32_t start;
    uint32_t size;
  };

  int* room_for_characters(size_t count) {
    size_ += count;
    return at_least(symbols_, size_) + size_ - count;
  }

  /// Returns a bit for each byte of a block, which is set if that is not a space.
  static uint64_t bits_of_letters(const char* block) {
    uint64_t bits = 0;
    SYNCLESS_UNROLL(8)
    for (size_t i = 0; i < kBlock; i += 8) {
      const uint64_t word = word_at(block + i) ^ ' ' * kEachByte;
      const uint64_t high_bits = (((word & 0x7f * kEachByte) + 0x7f * kEachByte) | word) & 0x80 * kEachByte;
      bits |= (high_bits * 0x0002040810204081 >> 56U) << i;
    }
    return bits;
  }

  static uint64_t hash_of_rest(const char* letters, size_t size) {
    uint64_t hash = word_at(letters + size - 8);
    for (size_t i = kShortWord; i + 8 < size; i += 8)
      hash = std::rotl(hash * 0x94d049bb133111ebU, 29) ^ word_at(letters + i);
    return std::rotl(hash * 0x94d049bb133111ebU, 29);
  }

  /// A word's symbol is one more than the index of the first that equals it. The search works as that of `Numbering`.
  int number_words() {
    static constexpr std::array<char, 2 * kShortWord> kMasks{-1, -1, -1, -1, -1, -1, -1, -1,
                                                             -1, -1, -1, -1, -1, -1, -1, -1};
    const int count = static_cast<int>(size_);
    const int bits = std::bit_width(4 * size_ + 1);
    Arena arena = memory_.with_room((sizeof(int) << bits) + sizeof(Word) * (size_ + 1));
    int* const slots = arena.filled(1LL << bits, 0);
    Word* const words = arena.take<Word>(count + 1);
    int* const symbols = at_least(symbols_, size_);
    const char* const bytes = bytes_.data();
    const uint32_t* edge = edges_.data();
    for (int i = 1; i <= count; ++i, edge += 2) {
      const char* const letters = bytes + edge[0];
      const uint32_t size = edge[1] - edge[0];
      const char* const mask = kMasks.data() + kShortWord - std::min<size_t>(size, kShortWord);
      const Word word{word_at(letters) & word_at(mask), word_at(letters + 8) & word_at(mask + 8), edge[0], size};
      words[0] = words[i] = word;
      uint64_t hash = word.low ^ std::rotl(word.high * 0xbf58476d1ce4e5b9U, 32);
      if (size > kShortWord) hash ^= hash_of_rest(letters, size);
      const auto is_same = [&](const Word& other) {
        return ((other.low ^ word.low) | (other.high ^ word.high) | (other.size ^ size)) == 0 &&
               (size <= kShortWord || std::memcmp(bytes + other.start, letters, size) == 0);
      };
      uint64_t index = hash * 0x9e3779b97f4a7c15U >> (64 - bits);
      while (!is_same(words[slots[index]])) index = (index + 1) & ((uint64_t{1} << bits) - 1);
      symbols[i - 1] = slots[index] |= i & -static_cast<int>(slots[index] == 0);
    }
    return count + 1;
  }

  /// Plain texts are their own symbols.
  int number_characters() {
    if (is_plain_) return 128;
    // It lasts, since filling its table could take longer than a small update.
    static thread_local Alphabet alphabet;
    return alphabet.number(std::span(symbols_).first(size_));
  }

  size_t size_ = 0;  ///< It counts the tokens.
  std::vector<int> symbols_;
  std::vector<int> starts_;
  bool is_plain_ = true;
  size_t used_bytes_ = 0;
  std::vector<char> bytes_;
  std::vector<uint32_t> edges_;  ///< They say where in the bytes each word starts and ends.
  std::vector<size_t> line_starts_;
  std::vector<char> starts_line_;
  ArenaMemory memory_;
};

}  // namespace syncless::detail::text
