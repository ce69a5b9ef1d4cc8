// Working memory that the host keeps from one sample to the next.
#pragma once

#include <memory>
#include <vector>

#include "syncless/metrics/text/detail/sample.hpp"

namespace syncless::detail::text {

/// Returns the start of a buffer that has at least this size. A buffer never shrinks, so that it is rarely filled.
template <class T>
T* at_least(std::vector<T>& buffer, size_t size) {
  if (buffer.size() < size) buffer.resize(size + size / 2);
  return buffer.data();
}

/// Memory for an `Arena`, which is not filled, so that the pages that an algorithm skips cost nothing.
class ArenaMemory {
 public:
  Arena with_room(size_t bytes) {
    if (bytes > size_) {
      memory_ = std::make_unique_for_overwrite<char[]>(bytes + bytes / 2);
      size_ = bytes + bytes / 2;
    }
    return {memory_.get()};
  }

 private:
  std::unique_ptr<char[]> memory_;
  size_t size_ = 0;
};

/// Gives code points small symbols. It remembers them between samples while they are few, so that most are not new.
class Alphabet {
 public:
  static constexpr int kSpace = 1;

  /// Replaces each code point with its symbol, and returns a number above all symbols.
  int number(std::span<int> tokens) {
    constexpr size_t kMostRemembered = 200;
    if (codes_.size() > kMostRemembered) {
      for (const int code : codes_) symbols_[code] = 0;
      codes_.clear();
    }
    if (codes_.empty()) add(' ');
    std::span<const int> known = symbols_;
    for (int& token : tokens) {
      if (static_cast<size_t>(token) >= known.size() || known[token] == 0) [[unlikely]] {
        add(token);
        known = symbols_;
      }
      token = known[token];
    }
    return static_cast<int>(codes_.size()) + 1;
  }

 private:
  void add(int code) {
    int& symbol = at_least(symbols_, code + 1)[code];
    codes_.push_back(code);
    symbol = static_cast<int>(codes_.size());
  }

  std::vector<int> symbols_;  ///< It has an entry for each code point, which is 0 for a new one.
  std::vector<int> codes_;
};

}  // namespace syncless::detail::text
