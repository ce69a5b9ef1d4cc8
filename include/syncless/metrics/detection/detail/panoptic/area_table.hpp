// Counts the pixels of an image's segments and of their overlaps, in a hash table that many threads may fill at once.
#pragma once

#include "syncless/detail/engine/shared_source.hpp"

namespace syncless::detail::panoptic {

/// Changes a word that other threads of a GPU may change at the same time. On the host, one thread has each table.
struct SharedWord {
  /// Stores `wanted` if the word is `expected`, and returns what it was.
  static unsigned long long replace(unsigned long long* word, unsigned long long expected, unsigned long long wanted) {
    const unsigned long long before = *word;
    if (before == expected) *word = wanted;
    return before;
  }
};

constexpr std::string_view source_of(const SharedWord* /*tag*/) {
  return R"cuda(
struct SharedWord {
  __device__ static unsigned long long replace(unsigned long long* word, unsigned long long expected, unsigned long long wanted) {
    return atomicCAS(word, expected, wanted);
  }
};
)cuda";
}

/// The table of one image. It starts as zeros, and uses open addressing.
///
/// A key packs a kind, an owner and an instance. The owner of a segment is its class, and the owner of an overlap is
/// the slot of its predicted segment. Overlaps are counted only within a class.
SYNCLESS_SHARED_STRUCT(AreaTable, {
  using Word = unsigned long long;

  enum Kind : unsigned char {
    kEmpty,
    kPredicted,
    kTrue,
    kOnTrue,     // It counts the pixels of a predicted segment on the true segment with this instance.
    kOnCrowd,    // It counts those on the crowd with this instance.
    kOnVoid,     // It counts those on void.
    kLastCrowd,  // Its value is not an area, but the highest instance among the crowds of a class.
  };

  static constexpr int kInstanceBits = 40;
  static constexpr int kOwnerBits = 17;
  static constexpr int kMostSlots = 1 << kOwnerBits;

  Word* words;  // They are the key and the value of each slot, and then the number of keys.
  int slots;    // It is a power of two.

  SYNCLESS_SHARED static Word key(Kind kind, Word owner, Word instance = 0) {
    return (Word(kind) << kOwnerBits | owner) << kInstanceBits | instance;
  }
  SYNCLESS_SHARED static Kind kind_of(Word key) { return Kind(key >> (kOwnerBits + kInstanceBits)); }
  SYNCLESS_SHARED static int owner_of(Word key) { return static_cast<int>(key >> kInstanceBits) % kMostSlots; }
  SYNCLESS_SHARED static Word instance_of(Word key) { return key % (Word(1) << kInstanceBits); }

  SYNCLESS_SHARED long long size() const { return 2LL * slots + 1; }
  // Returns the table that lies so many tables after this one.
  SYNCLESS_SHARED AreaTable after(long long tables) const { return {words + tables * size(), slots}; }

  SYNCLESS_SHARED Word& key_in(int slot) const { return words[2 * slot]; }
  SYNCLESS_SHARED Word& value_in(int slot) const { return words[2 * slot + 1]; }
  SYNCLESS_SHARED Word& keys() const { return words[2 * slots]; }

  // Returns whether more than half of the slots were needed. The table then takes no more keys, and is of no use.
  SYNCLESS_SHARED bool has_overflowed() const { return 2 * static_cast<volatile Word&>(keys()) > Word(slots); }

  SYNCLESS_SHARED int first_slot(Word key) const {
    return static_cast<int>((key ^ key >> 32) * 0x9e3779b97f4a7c15ULL >> 40) & (slots - 1);
  }

  // Returns the slot of a key, and claims one if the key is new. After an overflow it may return any slot.
  SYNCLESS_SHARED int claim(Word key) const {
    int slot = first_slot(key);
    for (; key_in(slot) != key && !has_overflowed(); slot = (slot + 1) & (slots - 1)) {
      const Word before = SharedWord::replace(&key_in(slot), 0, key);
      if (before == 0) add_shared(&keys(), 1);
      if (before == 0 || before == key) break;
    }
    return slot;
  }

  // Adds to the value of a key, and returns its slot.
  SYNCLESS_SHARED int add(Word key, Word pixels) const {
    const int slot = claim(key);
    add_shared(&value_in(slot), pixels);
    return slot;
  }

  // Raises the value of a key to at least `least`.
  SYNCLESS_SHARED void raise(Word key, Word least) const {
    Word* const value = &value_in(claim(key));
    for (Word seen = *value; seen < least;) seen = SharedWord::replace(value, seen, least);
  }

  // Returns the value of a key, or 0 if it is missing. The table must be complete, and must not have overflowed.
  SYNCLESS_SHARED Word value_of(Word key) const {
    int slot = first_slot(key);
    while (key_in(slot) != key && key_in(slot) != 0) slot = (slot + 1) & (slots - 1);
    return value_in(slot);
  }
});

}  // namespace syncless::detail::panoptic
