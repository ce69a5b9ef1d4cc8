// Finds the extended edit distance of Stanchev, Wang and Ney (2019), whose alignment may jump at the end of a word.
#pragma once

#include "syncless/metrics/text/detail/scored_by.hpp"

namespace syncless::detail::text {

/// Names the doubles that one instruction works on. They are two with SSE2, and otherwise one, as in a thread of a GPU.
#if defined(__SSE2__) && !defined(__CUDACC__)
struct Lanes {
  using Type = double __attribute__((vector_size(16)));
};
inline Lanes::Type least(Lanes::Type a, Lanes::Type b) { return __builtin_ia32_minpd(a, b); }
#else
struct Lanes {
  using Type = double;
};
#endif
inline double least(double a, double b) { return a < b ? a : b; }

constexpr std::string_view source_of(const Lanes*) {
  return R"cuda(
struct Lanes { using Type = double; };
__device__ double least(double a, double b) { return a < b ? a : b; }
)cuda";
}

/// Its row has one entry, which is the least distance from any reference.
SYNCLESS_SHARED_STRUCT(JumpScorer, {
  double jump;
  double coverage;
  double deletion;
  double insertion;

  static constexpr double kHuge = 1e308;
  static constexpr int kShortText = 64;  // Below this length, joining parts costs more than they save.

  template <class T>
  SYNCLESS_SHARED static T load(const double* address) {
    T value;
    memcpy(&value, address, sizeof value);
    return value;
  }

  // Holds the costs of consecutive predicted places in equal parts, one for each lane of `kCount` values of `T`. The
  // parts are interleaved, and advance together, so that a cost need not wait for the one before it.
  template <class T, int kCount>
  struct Stretch {
    static constexpr int kWidth = sizeof(T) / 8;
    static constexpr int kParts = kCount * kWidth;

    int first;
    int size;
    double* costs;
    double* symbols;

    SYNCLESS_SHARED Stretch(Tokens preds, int start, int end, Arena& arena)
        : first(start),
          size((end - start) / kParts * kParts),
          costs(arena.filled(size, 1.0)),
          symbols(arena.take<double>(size)) {
      for (int i = 0; i < size; ++i) symbols[i] = preds[place_of(i)];
    }

    SYNCLESS_SHARED int place_of(int i) const { return first + i % kParts * (size / kParts) + i / kParts; }

    SYNCLESS_SHARED void limit(double most) const {
      for (int i = 0; i < size; i += kWidth) {
        const T cost = least(load<T>(costs + i), T{} + most);
        memcpy(costs + i, &cost, sizeof cost);
      }
    }
  };

  // Describes a row as far as it has been found.
  template <class T>
  struct Front {
    T corner;  // It is the last cost in the row before.
    T left;    // It is the last cost in this row.
    T lowest;
  };

  // Finds the next cost of each part.
  template <int kCount, class T>
  SYNCLESS_SHARED void step(double* costs, const double* symbols, double wanted, Front<T>* front) const {
    constexpr int kWidth = sizeof(T) / 8;
    const T top = load<T>(costs);
    const T gap = load<T>(symbols) - wanted;
    const T paired = front->corner + least(gap * gap, T{} + 1);  // Unlike a comparison, this never branches.
    const T cost = least(least(paired, top + insertion), front->left + deletion);
    memcpy(costs, &cost, sizeof cost);
    *front = {top, cost, least(front->lowest, cost)};
    if constexpr (kCount > 1) step<kCount - 1>(costs + kWidth, symbols + kWidth, wanted, front + 1);
  }

  // Moves a stretch to the next row. Each part first ignores the deletions that begin before it, which are applied
  // afterwards. That gives the very same costs, because rounding keeps the order of sums.
  template <class T, int kCount>
  SYNCLESS_SHARED void advance(Stretch<T, kCount> stretch, double wanted, Front<double>& front, int& visited) const {
    constexpr int kWidth = Stretch<T, kCount>::kWidth;
    constexpr int kParts = Stretch<T, kCount>::kParts;
    if (stretch.size == 0) return;
    double* const costs = stretch.costs;
    const double* const ends = costs + stretch.size - kParts;
    double corners[kParts + 1] = {front.corner};
    memcpy(corners + 1, ends, kParts * sizeof(double));
    front.corner = corners[kParts];
    Front<T> parts[kCount];
    for (int i = 0; i < kCount; ++i) parts[i] = {load<T>(corners + i * kWidth), T{} + kHuge, T{} + kHuge};
    const JumpScorer own = *this;  // The stores cannot change a copy, so its members can stay in registers.
    for (int i = 0; i < stretch.size; i += kParts) own.step<kCount>(costs + i, stretch.symbols + i, wanted, parts);
    double lowest[kParts];
    for (int i = 0; i < kCount; ++i) memcpy(lowest + i * kWidth, &parts[i].lowest, sizeof(T));
    int best = -1;
    for (int part = 0; part < kParts; ++part) {
      for (int i = part; i < stretch.size && front.left + own.deletion < costs[i]; i += kParts)
        costs[i] = front.left += own.deletion;
      front.left = ends[part];
      best = lowest[part] < front.lowest ? part : best;
      front.lowest = least(lowest[part], front.lowest);
    }
    if (best < 0) return;
    while (costs[best] > front.lowest) best += kParts;
    visited = 1 + stretch.place_of(best);
  }

  // Each character of the reference visits the first predicted place that is cheapest for it. Which one that is
  // depends on rounding, so the costs are added one at a time, as in the authors' program.
  SYNCLESS_SHARED double distance(Tokens preds, Tokens target, int space, Arena arena) const {
    int* const visits = arena.filled(preds.size + 1, 0);
    const Stretch<Lanes::Type, 2> most(preds, 0, preds.size < kShortText ? 0 : preds.size, arena);
    const Stretch<double, 1> rest(preds, most.size, preds.size, arena);
    double start = 0;  // It is the cost before the first predicted character.
    double end = preds.size == 0 ? 0 : 1;
    for (int j = 0; j < target.size; ++j) {
      Front<double> front{start, start + 1, start + 1};
      int visited = 0;
      advance(most, target[j], front, visited);
      advance(rest, target[j], front, visited);
      ++visits[visited];
      start += 1;
      end = front.left;
      if (target[j] != space) continue;
      const double jumped = jump + front.lowest;
      most.limit(jumped);
      rest.limit(jumped);
      start = least(start, jumped);
      end = least(end, jumped);
    }
    int misses = 0;
    for (int i = 0; i <= preds.size; ++i) misses += visits[i] == 0 ? 1 : visits[i] - 1;
    const double penalty = rounded_product(coverage, misses);
    const double cost = end + penalty;
    return cost == 0 ? 0 : cost >= target.size + penalty ? 1 : cost / (target.size + penalty);
  }

  SYNCLESS_SHARED void score(const Sample* forms, Arena arena, double* row) const {
    *row = 1;
    for (int text = 1; text < forms->texts; ++text)
      *row = least(*row, distance(forms->text(0), forms->text(text), forms->space, arena));
  }
});

using Jumps = ScoredBy<JumpScorer, Lanes>;

inline int64_t bytes_for(const JumpScorer& /*scorer*/, const Extent& extent) { return 20 * extent.preds + 24; }

}  // namespace syncless::detail::text
