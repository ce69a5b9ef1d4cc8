// Edit distances and alignments, for 64 cells of the table at a time. The steps are those of Myers (1999) as Hyyrö
// (2003) gives them, and of Hyyrö (2004) for the longest common subsequence.
#pragma once

#include "syncless/metrics/text/detail/sample.hpp"

namespace syncless::detail::text {

/// Holds 64 rows of one column of the table of distances, as the differences between each cell and the one above it.
SYNCLESS_SHARED_STRUCT(Column, {
  using Word = unsigned long long;

  Word rises = ~Word(0);
  Word falls = 0;

  // Moves to the next column, where `matches` marks the rows that have its token. `up` and `down` say how the cell
  // above these rows differs from its left neighbour, and afterwards say so for the last row.
  template <bool kSubstitutes>
  SYNCLESS_SHARED void advance(Word matches, Word & up, Word & down) {
    if constexpr (kSubstitutes) {
      const Word starts = matches | down;
      const Word same = (((starts & rises) + rises) ^ rises) | starts | falls;
      const Word ups = falls | ~(same | rises);
      const Word downs = same & rises;
      const Word moved_ups = ups << 1 | up;
      rises = (downs << 1 | down) | ~(same | moved_ups);
      falls = moved_ups & same;
      up = ups >> 63;
      down = downs >> 63;
    } else {
      const Word used = rises & matches;
      const Word sum = rises + used + down;
      down = (used | (rises & ~sum)) >> 63;
      up = down ^ 1;
      rises = sum | (rises - used);
      falls = ~rises;
    }
  }

  SYNCLESS_SHARED static int ones(Word x) {
    x -= x >> 1 & 0x5555555555555555;
    x = (x & 0x3333333333333333) + (x >> 2 & 0x3333333333333333);
    return static_cast<int>(((x + (x >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56);
  }

  // Returns the sum of the differences in the first rows, of which there must be at least one.
  SYNCLESS_SHARED int change(int rows) const {
    const int unused = rows < 64 ? 64 - rows : 0;
    return ones(rises << unused) - ones(falls << unused);
  }
});

/// The diagonals of the table that a path can reach if it costs at most `2 * slack` more than the lengths differ.
SYNCLESS_SHARED_STRUCT(Band, {
  int columns;
  int lowest;
  int highest;

  SYNCLESS_SHARED Band(int rows, int all_columns, int slack)
      : columns(all_columns),
        lowest((columns < rows ? columns - rows : 0) - slack),
        highest((columns > rows ? columns - rows : 0) + slack) {}

  SYNCLESS_SHARED int begin(int row) const { return row + lowest > 0 ? row + lowest : 0; }
  SYNCLESS_SHARED int end(int row) const { return row + highest < columns ? row + highest : columns; }
});

/// Counts the pairs of tokens in an alignment, and the equal ones among them.
SYNCLESS_SHARED_STRUCT(Alignment, {
  int pairs;
  int hits;
});

/// Compares the texts of one sample. It sweeps the table in strips of rows, so a distance needs only linear memory.
///
/// Without `kSubstitutes`, the only edits are insertions and deletions. A carry says how a cell at the edge of a strip
/// differs from its left neighbour: 1 stands for one more, and 2 for one less.
SYNCLESS_SHARED_STRUCT(Aligner, {
  using Word = Column::Word;
  using Carry = unsigned char;

  Word* masks;  // Two words for each symbol mark its rows in the current strip. They are 0 between sweeps.
  Arena spare;

  SYNCLESS_SHARED static long long bytes(long long alphabet, long long longest) { return 16 * alphabet + longest + 8; }
  SYNCLESS_SHARED static long long more_bytes_to_align(long long rows, long long columns) {
    return (16 + rows / 64) * (columns + 1) + 8;
  }

  SYNCLESS_SHARED Aligner(Arena arena, int alphabet) : masks(arena.filled(2LL * alphabet, Word(0))), spare(arena) {}

  // Removes what both texts start with, and then what both end with. Returns the number of tokens that each lost.
  SYNCLESS_SHARED static int trim(Tokens & a, Tokens & b) {
    const int shorter = a.size < b.size ? a.size : b.size;
    int first = 0;
    int last = 0;
    while (first < shorter && a[first] == b[first]) ++first;
    while (first + last < shorter && a[a.size - 1 - last] == b[b.size - 1 - last]) ++last;
    a = {a.symbols + first, a.size - first - last};
    b = {b.symbols + first, b.size - first - last};
    return first + last;
  }

  // Sweeps up to 64 rows for each of `kWords` across some columns, and returns how much the last column grows in them.
  // It replaces the carries from above with those for below, unless the strip `kIsAlone`.
  template <bool kSubstitutes, int kWords, bool kIsAlone, bool kRecords = false>
  SYNCLESS_SHARED int sweep(Tokens rows, Tokens columns, int begin, int end, Carry* carries, Column* record = nullptr)
      const {
    Word* const table = masks;
    for (int i = 0; i < rows.size; ++i) table[2LL * rows[i] + (i >> 6)] |= Word(1) << (i & 63);
    Column upper;
    Column lower;
    if constexpr (kRecords) record[begin] = upper;
    for (int j = begin; j < end; ++j) {
      const Word* const matches = table + 2LL * columns[j];
      Word up = kIsAlone ? 1 : carries[j] & 1;
      Word down = kIsAlone ? 0 : carries[j] >> 1;
      upper.advance<kSubstitutes>(matches[0], up, down);
      if constexpr (kWords == 2) lower.advance<kSubstitutes>(matches[1], up, down);
      if constexpr (!kIsAlone) carries[j] = Carry(up + 2 * down);
      if constexpr (kRecords) record[j + 1] = upper;
    }
    for (int i = 0; i < rows.size; ++i) table[2LL * rows[i]] = table[2LL * rows[i] + 1] = 0;
    return upper.change(rows.size) + (kWords == 2 ? lower.change(rows.size - 64) : 0);
  }

  // Returns the cost of a path that is at least as cheap as any within the band.
  template <bool kSubstitutes>
  SYNCLESS_SHARED int distance_within(Tokens rows, Tokens columns, int slack) const {
    const Band band(rows.size, columns.size, slack);
    Carry* const carries = Arena(spare).filled(columns.size, Carry(1));
    int cost = 0;
    int summed = 0;  // The cost is that of the cell in this column, above the strip.
    for (int first = 0; first < rows.size; first += 128) {
      const bool is_last = rows.size - first <= 128;
      const Tokens strip{rows.symbols + first, is_last ? rows.size - first : 128};
      const int begin = band.begin(first);
      const int end = band.end(first + strip.size);
      for (; summed < (is_last ? end : begin); ++summed) cost += (carries[summed] & 1) - (carries[summed] >> 1);
      const int change = strip.size > 64 ? sweep<kSubstitutes, 2, false>(strip, columns, begin, end, carries)
                                         : sweep<kSubstitutes, 1, false>(strip, columns, begin, end, carries);
      cost += is_last ? change : 128;
    }
    return cost;
  }

  // Returns a slack whose band holds every cheapest path. For long texts, a narrow band first bounds the cost.
  template <bool kSubstitutes>
  SYNCLESS_SHARED int enough_slack(Tokens rows, Tokens columns) const {
    if (rows.size <= 1024) return rows.size;
    const int gap = rows.size > columns.size ? rows.size - columns.size : columns.size - rows.size;
    return (distance_within<kSubstitutes>(rows, columns, 64 + rows.size / 128) - gap) / 2;
  }

  template <bool kSubstitutes>
  SYNCLESS_SHARED int distance(Tokens a, Tokens b) const {
    trim(a, b);
    const bool turns = (a.size + 63LL) / 64 * b.size > (b.size + 63LL) / 64 * a.size;
    const Tokens rows = turns ? b : a;
    const Tokens columns = turns ? a : b;
    if (rows.size == 0 || columns.size == 0) return rows.size + columns.size;
    if (rows.size <= 64) return columns.size + sweep<kSubstitutes, 1, true>(rows, columns, 0, columns.size, nullptr);
    if (rows.size <= 128) return columns.size + sweep<kSubstitutes, 2, true>(rows, columns, 0, columns.size, nullptr);
    return distance_within<kSubstitutes>(rows, columns, enough_slack<kSubstitutes>(rows, columns));
  }

  // Walks back along a cheapest path, and marks the rows that have a hit in `is_hit`, unless that is null. It keeps
  // only the carries into each strip, and sweeps a strip again when the path gets there.
  //
  // Ties go as in jiwer: it drops a row, or else a column, before it pairs them. Without `kSubstitutes` they go as in
  // rouge-score, where a hit comes first.
  template <bool kSubstitutes>
  SYNCLESS_SHARED Alignment align(Tokens rows, Tokens columns, char* is_hit) const {
    const Band band(rows.size, columns.size, enough_slack<kSubstitutes>(rows, columns));
    const int last = (rows.size - 1) / 64;
    Arena arena = spare;
    Column* const record = arena.take<Column>(columns.size + 1);
    Carry* const carries = arena.filled(columns.size, Carry(1));
    Carry* const saved = arena.take<Carry>(1LL * last * columns.size);
    for (int strip = 0; strip < last; ++strip) {
      const int begin = band.begin(64 * strip);
      const int end = band.end(64 * strip + 64);
      memcpy(saved + 1LL * strip * columns.size + begin, carries + begin, end - begin);
      sweep<kSubstitutes, 1, false>({rows.symbols + 64LL * strip, 64}, columns, begin, end, carries);
    }
    Alignment found{0, 0};
    for (int i = rows.size, j = columns.size; i > 0 && j > 0;) {
      const int strip = (i - 1) / 64;
      const int first = 64 * strip;
      sweep<kSubstitutes, 1, false, true>({rows.symbols + first, i - first}, columns, band.begin(first), j,
                                          strip == last ? carries : saved + 1LL * strip * columns.size, record);
      while (i > first && j > 0) {
        const Word row = Word(1) << (i - 1 - first);
        const bool are_equal = rows[i - 1] == columns[j - 1];
        const bool may_drop = kSubstitutes || !are_equal;
        if (may_drop && (record[j].rises & row) != 0) {
          --i;
        } else if (may_drop && (!kSubstitutes || (record[j - 1].falls & row) != 0)) {
          --j;
        } else {
          --i;
          --j;
          ++found.pairs;
          found.hits += are_equal;
          if (is_hit != nullptr && are_equal) is_hit[i] = 1;
        }
      }
    }
    return found;
  }
});

}  // namespace syncless::detail::text
