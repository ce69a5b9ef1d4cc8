// Finds the extended edit distance of Stanchev, Wang and Ney (2019), whose alignment may jump at the end of a word.
#pragma once

#include "syncless/metrics/text/detail/scored_by.hpp"

namespace syncless::detail::text {

/// Its row has one entry, which is the least distance from any reference.
SYNCLESS_SHARED_STRUCT(JumpScorer, {
  double jump;
  double coverage;
  double deletion;
  double insertion;

  SYNCLESS_SHARED static double least(double a, double b) { return a < b ? a : b; }

  // Each character of the reference visits the first predicted place that is cheapest for it. Which one that is
  // depends on rounding, so the costs are added one at a time, as in the authors' program.
  SYNCLESS_SHARED double distance(Tokens preds, Tokens target, int space, Arena arena) const {
    double* const costs = arena.filled(preds.size + 1, 1.0);
    int* const visits = arena.filled(preds.size + 1, 0);
    const double to_delete = deletion;
    const double to_insert = insertion;
    const double to_pair[2] = {0, 1};
    costs[0] = 0;
    for (int j = 0; j < target.size; ++j) {
      const int wanted = target[j];
      double corner = costs[0];
      double left = costs[0] += 1;
      double lowest = left;
      int visited = 0;
      for (int i = 1; i <= preds.size; ++i) {
        const double top = costs[i];
        costs[i] = left = least(least(corner + to_pair[preds[i - 1] != wanted], top + to_insert), left + to_delete);
        corner = top;
        visited = left < lowest ? i : visited;
        lowest = least(left, lowest);
      }
      ++visits[visited];
      for (int i = 0; wanted == space && i <= preds.size; ++i) costs[i] = least(costs[i], jump + lowest);
    }
    int misses = 0;
    for (int i = 0; i <= preds.size; ++i) misses += visits[i] == 0 ? 1 : visits[i] - 1;
    const double penalty = rounded_product(coverage, misses);
    const double cost = costs[preds.size] + penalty;
    return cost == 0 ? 0 : cost >= target.size + penalty ? 1 : cost / (target.size + penalty);
  }

  SYNCLESS_SHARED void score(const Sample* forms, Arena arena, double* row) const {
    *row = 1;
    for (int text = 1; text < forms->texts; ++text)
      *row = least(*row, distance(forms->text(0), forms->text(text), forms->space, arena));
  }
});

using Jumps = ScoredBy<JumpScorer>;

inline int64_t bytes_for(const JumpScorer& /*scorer*/, const Extent& extent) { return 12 * extent.preds + 24; }

}  // namespace syncless::detail::text
