// A prediction and its references as small integers, and the working memory of the algorithms that compare them.
#pragma once

#include "syncless/detail/engine/shared_source.hpp"

namespace syncless::detail::text {

/// Hands out parts of one block of memory. A function that takes a copy gives all of its parts back when it returns.
SYNCLESS_SHARED_STRUCT(Arena, {
  char* next;

  // Each part is rounded up to whole words.
  template <class T>
  SYNCLESS_SHARED T* take(long long count) {
    void* const part = next;
    next += (count * sizeof(T) + 7) / 8 * 8;
    return static_cast<T*>(part);
  }

  template <class T>
  SYNCLESS_SHARED T* filled(long long count, T value) {
    T* const part = take<T>(count);
    for (long long i = 0; i < count; ++i) part[i] = value;
    return part;
  }
});

/// Consecutive words or characters.
SYNCLESS_SHARED_STRUCT(Tokens, {
  const int* symbols;
  int size;

  SYNCLESS_SHARED int operator[](int index) const { return symbols[index]; }
});

/// The texts of one sample. Text 0 is the prediction, and the others are its references.
SYNCLESS_SHARED_STRUCT(Sample, {
  int* symbols;  // Two tokens have the same symbol exactly if they are equal.
  int* starts;   // It says where each text starts, and then where the last one ends.
  int texts;
  int alphabet;             // Every symbol is below this.
  int space;                // It is the symbol between words, or -1 if there is none.
  const char* starts_line;  // It marks the first token of each line. It is null if no text has several lines.

  SYNCLESS_SHARED Tokens text(int index) const { return {symbols + starts[index], starts[index + 1] - starts[index]}; }
  SYNCLESS_SHARED int total() const { return starts[texts]; }
});

/// Bounds the sizes of a sample, from which an algorithm finds how many bytes it needs.
struct Extent {
  int64_t preds;
  int64_t target;  ///< It is the length of the longest reference.
  int64_t texts;
  int64_t total;
  int64_t alphabet;
  bool has_lines = false;
};

/// Gives distinct keys the numbers from 1 on. It compares whole keys, so that equal hashes cannot confuse two.
SYNCLESS_SHARED_STRUCT(Numbering, {
  using Key = unsigned long long;

  Key* keys;   // They are in the order of their numbers.
  int* slots;  // Each has a number, or 0. At most a quarter are in use.
  int bits;
  int count;

  SYNCLESS_SHARED static long long bytes(long long most_keys) { return 40 * most_keys + 96; }
  SYNCLESS_SHARED static Key pair(int first, int second) { return Key(first) << 32 | Key(second); }

  SYNCLESS_SHARED Numbering(Arena & arena, long long most_keys)
      : keys(arena.take<Key>(most_keys + 2)), bits(4), count(0) {
    while ((1LL << bits) < 4 * most_keys) ++bits;
    slots = arena.filled(1LL << bits, 0);
  }

  // An empty slot points at a copy of the key, so one comparison ends the search whether or not the key is new.
  SYNCLESS_SHARED int& slot_of(Key key) {
    keys[0] = key;
    Key index = key * 0x9e3779b97f4a7c15ULL >> (64 - bits);
    while (keys[slots[index]] != key) index = (index + 1) & ((Key(1) << bits) - 1);
    return slots[index];
  }

  // Returns 0 for a key that was never added.
  SYNCLESS_SHARED int find(Key key) { return slot_of(key); }

  SYNCLESS_SHARED int add(Key key) {
    int& slot = slot_of(key);
    const int is_new = slot == 0;
    keys[count + 1] = key;
    count += is_new;
    return slot |= count & -is_new;
  }
});

}  // namespace syncless::detail::text
