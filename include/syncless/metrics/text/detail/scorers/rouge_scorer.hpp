// Scores a summary by its n-grams and by its longest common subsequences, as the package rouge-score does.
#pragma once

#include "syncless/metrics/text/detail/aligner.hpp"
#include "syncless/metrics/text/detail/scored_by.hpp"
#include "syncless/metrics/text/detail/scorers/ngram_scorers.hpp"

namespace syncless::detail::text {

/// Its row has the entries below for each kind of ROUGE.
SYNCLESS_SHARED_STRUCT(RougeScorer, {
  enum Entry : unsigned char { kFmeasure, kPrecision, kRecall, kEntries };
  // The kinds below these are the orders of n-grams.
  enum Kind : unsigned char { kSubsequence = 10, kSubsequencesOfLines };

  unsigned char kinds[kSubsequencesOfLines];
  int count;
  int orders;  // It is the highest among the kinds.
  bool averages;
  bool aligns_lines;

  // Returns the line that starts at the token `first`, within a text that ends at `end`.
  SYNCLESS_SHARED static Tokens line_at(const Sample& sample, int first, int end) {
    int size = 1;
    while (first + size < end && sample.starts_line[first + size] == 0) ++size;
    return {sample.symbols + first, size};
  }

  // Counts the reference's tokens that lie on the longest common subsequence of their line with any predicted line,
  // but each no more often than it was predicted.
  SYNCLESS_SHARED static int hits_of_lines(const Sample& sample, int text, const Aligner& aligner, Arena arena) {
    const Tokens preds = sample.text(0);
    const Tokens target = sample.text(text);
    char* const is_hit = arena.filled(target.size, char(0));
    int* const unused = arena.filled(sample.alphabet, 0);
    Tokens* const predicted_lines = arena.take<Tokens>(preds.size);
    int lines = 0;
    for (int j = 0; j < preds.size; j += predicted_lines[lines++].size)
      predicted_lines[lines] = line_at(sample, j, preds.size);
    for (int i = 0; i < target.size;) {
      const Tokens line = line_at(sample, sample.starts[text] + i, sample.starts[text + 1]);
      for (int other = 0; other < lines; ++other) aligner.align<false>(line, predicted_lines[other], is_hit + i);
      i += line.size;
    }
    for (int j = 0; j < preds.size; ++j) ++unused[preds[j]];
    int hits = 0;
    for (int i = 0; i < target.size; ++i) hits += is_hit[i] != 0 && --unused[target[i]] >= 0;
    return hits;
  }

  SYNCLESS_SHARED void add(double* entries, int hits, int predicted, int wanted, int references) const {
    if (hits == 0) return;
    const double precision = static_cast<double>(hits) / predicted;
    const double recall = static_cast<double>(hits) / wanted;
    const double found[kEntries] = {2 * precision * recall / (precision + recall), precision, recall};
    if (!averages && found[kFmeasure] <= entries[kFmeasure]) return;
    for (int i = 0; i < kEntries; ++i) entries[i] = averages ? entries[i] + found[i] / references : found[i];
  }

  SYNCLESS_SHARED void score(const Sample* forms, Arena arena, double* row) const {
    const Sample& sample = *forms;
    const Tokens preds = sample.text(0);
    const NgramMatches matches(sample, orders, arena);
    const bool has_lines = aligns_lines && sample.starts_line != nullptr;
    const Arena for_lines{arena.take<char>(has_lines ? 17LL * sample.total() + 4LL * sample.alphabet + 16 : 0)};
    const Aligner aligner(arena, sample.alphabet);
    for (int text = 1; text < sample.texts; ++text) {
      const Tokens target = sample.text(text);
      int longest = -1;
      for (int i = 0; i < count; ++i) {
        const int order = kinds[i] < kSubsequence ? kinds[i] : 1;
        int hits = 0;
        if (kinds[i] < kSubsequence) {
          hits = matches(order, text);
        } else if (kinds[i] == kSubsequencesOfLines && has_lines) {
          hits = hits_of_lines(sample, text, aligner, for_lines);
        } else {
          if (longest < 0) longest = (preds.size + target.size - aligner.distance<false>(target, preds)) / 2;
          hits = longest;
        }
        add(row + 1LL * kEntries * i, hits, NgramMatches::count(preds, order), NgramMatches::count(target, order),
            sample.texts - 1);
      }
    }
  }
});

using RougeSums = ScoredBy<RougeScorer, Column, Band, Alignment, Aligner, NgramMatches>;

inline int64_t bytes_for(const RougeScorer& scorer, const Extent& extent) {
  const int64_t for_lines =
      17 * extent.total + 4 * extent.alphabet + 24 + Aligner::more_bytes_to_align(extent.target, extent.preds);
  return bytes_for_ngrams(extent, scorer.orders) + Aligner::bytes(extent.alphabet, extent.total) +
         (scorer.aligns_lines && extent.has_lines ? for_lines : 0);
}

}  // namespace syncless::detail::text
