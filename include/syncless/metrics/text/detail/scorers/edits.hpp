// Counts the edits between a prediction and its reference, for the error rates.
#pragma once

#include "syncless/metrics/text/detail/aligner.hpp"
#include "syncless/metrics/text/detail/scored_by.hpp"

namespace syncless::detail::text {

/// A scorer fills a row of numbers for one sample, which starts as zeros. `bytes_for` bounds its working memory.
SYNCLESS_SHARED_STRUCT(EditScorer, {
  enum Entry : unsigned char { kPredsLength, kTargetLength, kHits, kEdits, kEntries };

  int substitution_cost;  // It is 0, 1 or 2, since a deletion and an insertion can stand in for a dearer one.
  bool counts_hits;

  SYNCLESS_SHARED void score(const Sample* forms, Arena arena, double* row) const {
    Tokens preds = forms->text(0);
    Tokens target = forms->text(1);
    row[kPredsLength] = preds.size;
    row[kTargetLength] = target.size;
    const Aligner aligner(arena, forms->alphabet);
    if (counts_hits) {
      const int common = Aligner::trim(target, preds);
      const Alignment found = aligner.align<true>(target, preds, nullptr);
      row[kHits] = common + found.hits;
      row[kEdits] = preds.size + target.size - found.pairs - found.hits;
    } else if (substitution_cost == 0) {
      row[kEdits] = preds.size > target.size ? preds.size - target.size : target.size - preds.size;
    } else {
      row[kEdits] =
          substitution_cost == 1 ? aligner.distance<true>(target, preds) : aligner.distance<false>(target, preds);
    }
  }
});

using Edits = ScoredBy<EditScorer, Column, Band, Alignment, Aligner>;

inline int64_t bytes_for(const EditScorer& scorer, const Extent& extent) {
  return Aligner::bytes(extent.alphabet, extent.total) +
         (scorer.counts_hits ? Aligner::more_bytes_to_align(extent.target, extent.preds) : 0);
}

}  // namespace syncless::detail::text
