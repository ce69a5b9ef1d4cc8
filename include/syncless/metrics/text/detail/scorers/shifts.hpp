// Finds the translation edit rate of Snover and others (2006), by the greedy search of Tercom and sacrebleu.
#pragma once

#include "syncless/metrics/text/detail/scored_by.hpp"

namespace syncless::detail::text {

/// The table of edit distances within a beam around the diagonal. Its rows are predicted words, and both texts have
/// some.
SYNCLESS_SHARED_STRUCT(BeamTable, {
  static constexpr int kBeam = 25;
  static constexpr int kUnreached = 1 << 29;

  // The cells of one row from the column `begin` up to `end`. The first row of the table has no cells in memory.
  struct Row {
    int* cells;
    int begin;
    int end;

    SYNCLESS_SHARED int operator[](int column) const {
      return cells == nullptr ? column : column >= begin && column < end ? cells[column - begin] : kUnreached;
    }
  };

  Tokens target;
  int rows;
  double slope;
  int beam;
  int* cells;  // After the table's own rows come two for trials.

  SYNCLESS_SHARED BeamTable(int predicted, Tokens reference, Arena& arena)
      : target(reference), rows(predicted), slope(static_cast<double>(target.size) / rows), beam(kBeam) {
    while (slope / 2 > kBeam && beam < slope / 2 + kBeam) ++beam;
    cells = arena.take<int>((rows + 2LL) * 2 * beam);
  }

  // Returns the row with this index, whose cells lie in the given place.
  SYNCLESS_SHARED Row row(int index, int place) const {
    if (index == 0) return {nullptr, 0, 0};
    const int middle = static_cast<int>(index * slope);
    return {cells + (place - 1LL) * 2 * beam, middle > beam ? middle - beam : 0,
            middle + beam <= target.size ? middle + beam : target.size + 1};
  }
  SYNCLESS_SHARED Row row(int index) const { return row(index, index); }

  // Returns the distance of words whose first `known` are those of the table. A trial leaves the table as it is.
  SYNCLESS_SHARED int distance(const int* words, int known, bool is_trial) const {
    Row above = row(known);
    for (int i = known + 1; i <= rows; ++i) {
      const Row here = row(i, is_trial ? rows + 1 + i % 2 : i);
      int left = kUnreached;
      int corner = here.begin == 0 ? kUnreached : above[here.begin - 1];
      for (int j = here.begin; j < here.end; ++j) {
        const int top = above[j];
        const int paired = corner + static_cast<int>(j == 0 || words[i - 1] != target[j - 1]);
        const int from_above = paired <= top ? paired : top + 1;
        here.cells[j - here.begin] = left = from_above <= left ? from_above : left + 1;
        corner = top;
      }
      above = here;
    }
    return above[target.size];
  }
});

/// Moves some consecutive words, so that they come before the word that has the index `place`.
SYNCLESS_SHARED_STRUCT(Shift, {
  int start;
  int length;
  int place;

  // Of two shifts that gain the same, the longer wins, then the one from earlier, and then the one to earlier.
  SYNCLESS_SHARED bool ranks_before(const Shift& other) const {
    return length != other.length ? length > other.length
           : start != other.start ? start < other.start
                                  : place < other.place;
  }

  // Writes the shifted words, and returns how many at the front have stayed.
  SYNCLESS_SHARED int apply(const int* words, int size, int* shifted) const {
    const int wanted = place > start + length ? place - length : place;
    const int first = wanted < size - length ? wanted : size - length;
    for (int i = 0; i < size; ++i) {
      const int among_others = i < first ? i : i - length;
      const bool is_moved = i >= first && i < first + length;
      shifted[i] = words[is_moved ? start + i - first : among_others < start ? among_others : among_others + length];
    }
    return first < start ? first : start;
  }
});

/// Its row has the entries below, of which the last is the sample's own rate.
SYNCLESS_SHARED_STRUCT(ShiftScorer, {
  enum Entry : unsigned char { kEdits, kTargetLength, kRate, kEntries };

  static constexpr int kLongestShift = 10;
  static constexpr int kFarthestShift = 50;
  static constexpr int kMostTrials = 1000;

  // A cheapest alignment of the current words with the reference.
  struct Links {
    char* is_wrong;   // It has an entry for each predicted word.
    char* is_missed;  // It has one for each word of the reference.
    int* consumed;    // It says how many predicted words the first so many of the reference have used up.
  };

  // Ties prefer a pair, and then dropping a predicted word.
  SYNCLESS_SHARED static void link(const BeamTable& table, const int* words, const Links& links) {
    links.consumed[0] = 0;
    for (int i = table.rows, j = table.target.size; i > 0 || j > 0;) {
      const int cost = table.row(i)[j];
      const bool differs = i == 0 || j == 0 || words[i - 1] != table.target[j - 1];
      const bool pairs = i > 0 && j > 0 && table.row(i - 1)[j - 1] + static_cast<int>(differs) == cost;
      const bool drops = !pairs && i > 0 && table.row(i - 1)[j] + 1 == cost;
      if (!drops) {
        links.consumed[j] = i;
        links.is_missed[--j] = static_cast<char>(differs || !pairs);
      }
      if (pairs || drops) links.is_wrong[--i] = static_cast<char>(differs || !pairs);
    }
  }

  // Lists the shifts that move a wrong phrase to where the reference misses it. It stops once it has `most`.
  SYNCLESS_SHARED static int list(Tokens words, Tokens target, const Links& links, Shift* shifts, int most) {
    int count = 0;
    for (int i = 0; i < words.size; ++i) {
      for (int j = i > kFarthestShift ? i - kFarthestShift : 0; j < target.size && j <= i + kFarthestShift; ++j) {
        bool has_wrong = false;
        bool has_missed = false;
        for (int last = 0; last < kLongestShift && i + last < words.size && j + last < target.size; ++last) {
          if (words[i + last] != target[j + last]) break;
          has_wrong |= links.is_wrong[i + last] != 0;
          has_missed |= links.is_missed[j + last] != 0;
          const int partner = links.consumed[j + 1] - 1;
          if (!has_wrong || !has_missed || (partner >= i && partner <= i + last)) continue;
          for (int k = j; k <= j + last + 1; ++k) {
            if (k == j || links.consumed[k] != links.consumed[k - 1])
              shifts[count++] = {i, last + 1, links.consumed[k]};
            if (count == most) return count;
          }
        }
      }
    }
    return count;
  }

  // Applies the best shift while one saves edits. A round that would use up the trials is not taken.
  SYNCLESS_SHARED static int edits(Tokens preds, Tokens target, Arena arena) {
    if (preds.size == 0 || target.size == 0) return preds.size + target.size;
    const BeamTable table(preds.size, target, arena);
    const Links links{arena.take<char>(preds.size), arena.take<char>(target.size), arena.take<int>(target.size + 1)};
    Shift* const shifts = arena.take<Shift>(kMostTrials);
    int* const words = arena.take<int>(preds.size);
    int* const shifted = arena.take<int>(preds.size);
    memcpy(words, preds.symbols, preds.size * sizeof(int));
    for (int taken = 0, known = 0, trials_left = kMostTrials;; ++taken) {
      const int cost = table.distance(words, known, false);
      link(table, words, links);
      const int count = list({words, preds.size}, target, links, shifts, trials_left);
      trials_left -= count;
      int least = cost;
      const Shift* best = nullptr;
      for (const Shift* shift = shifts; trials_left > 0 && shift != shifts + count; ++shift) {
        const int found = table.distance(shifted, shift->apply(words, preds.size, shifted), true);
        if (found > least || (found == least && (best == nullptr || !shift->ranks_before(*best)))) continue;
        least = found;
        best = shift;
      }
      if (best == nullptr) return taken + cost;
      known = best->apply(words, preds.size, shifted);
      memcpy(words, shifted, preds.size * sizeof(int));
    }
  }

  SYNCLESS_SHARED void score(const Sample* forms, Arena arena, double* row) const {
    for (int text = 1; text < forms->texts; ++text) {
      const int found = edits(forms->text(0), forms->text(text), arena);
      if (text == 1 || found < row[kEdits]) row[kEdits] = found;
    }
    row[kTargetLength] = static_cast<double>(forms->total() - forms->starts[1]) / (forms->texts - 1);
    row[kRate] = row[kTargetLength] > 0 ? row[kEdits] / row[kTargetLength] : static_cast<double>(row[kEdits] > 0);
  }
});

using Shifts = ScoredBy<ShiftScorer, BeamTable, Shift>;

/// A row of the table has at most `target / preds + 52` cells.
inline int64_t bytes_for(const ShiftScorer& /*scorer*/, const Extent& extent) {
  return 4 * (3 * extent.target + (2 * BeamTable::kBeam + 2) * (extent.preds + 2)) + 9 * extent.preds +
         5 * extent.target + 12 * ShiftScorer::kMostTrials + 64;
}

}  // namespace syncless::detail::text
