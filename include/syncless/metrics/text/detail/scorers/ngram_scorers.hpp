// The scorers that need only n-grams: those of BLEU, chrF and SQuAD.
#pragma once

#include "syncless/metrics/text/detail/ngrams.hpp"
#include "syncless/metrics/text/detail/scored_by.hpp"

namespace syncless::detail::text {

inline int64_t bytes_for_ngrams(const Extent& extent, int orders) {
  return NgramMatches::bytes(extent.preds, extent.texts, extent.total, extent.alphabet, orders);
}

/// Its row has the entries below, then the matches of each order, and then the predicted n-grams of each order.
SYNCLESS_SHARED_STRUCT(BleuScorer, {
  enum Entry : unsigned char { kTargetLength, kReferences, kSquaredReferences, kMatches };

  int orders;

  SYNCLESS_SHARED void score(const Sample* forms, Arena arena, double* row) const {
    const Tokens preds = forms->text(0);
    const NgramMatches matches(*forms, orders, arena);
    for (int order = 1; order <= orders; ++order) {
      row[kMatches + order - 1] = matches(order, NgramMatches::kAny);
      row[kMatches + orders + order - 1] = NgramMatches::count(preds, order);
    }
    // The length is that of the closest reference, and of the shorter one on a tie.
    int least = 0;
    for (int text = 1; text < forms->texts; ++text) {
      const int size = forms->text(text).size;
      const int gap = size > preds.size ? 2 * (size - preds.size) + 1 : 2 * (preds.size - size);
      if (text > 1 && gap >= least) continue;
      least = gap;
      row[kTargetLength] = size;
    }
    row[kReferences] = forms->texts - 1;
    row[kSquaredReferences] = row[kReferences] * row[kReferences];
  }
});

using BleuSums = ScoredBy<BleuScorer, NgramMatches>;

inline int64_t bytes_for(const BleuScorer& scorer, const Extent& extent) {
  return bytes_for_ngrams(extent, scorer.orders);
}

/// Its row has the entries below for each order, against the best reference, and then the sample's own score. It takes
/// the characters of a sample, and then its words if it has orders of those.
SYNCLESS_SHARED_STRUCT(ChrfScorer, {
  enum Entry : unsigned char { kPredicted, kWanted, kMatches, kEntries };

  int character_orders;
  int word_orders;
  double beta_squared;

  SYNCLESS_SHARED int entries() const { return kEntries * (character_orders + word_orders); }

  // Returns the F-score of the mean precision and the mean recall, over the orders that both sides have.
  SYNCLESS_SHARED double percent_of(const double* counts) const {
    double precision = 0;
    double recall = 0;
    int orders = 0;
    for (const double* each = counts; each != counts + entries(); each += kEntries) {
      if (each[kPredicted] == 0 || each[kWanted] == 0) continue;
      precision += each[kMatches] / each[kPredicted];
      recall += each[kMatches] / each[kWanted];
      ++orders;
    }
    if (precision == 0) return 0;
    precision /= orders;
    recall /= orders;
    // References tie as in sacrebleu only if this rounds as it does there.
    return 100 * ((1 + beta_squared) * precision * recall / (rounded_product(beta_squared, precision) + recall));
  }

  SYNCLESS_SHARED static void count(const Sample& form, const NgramMatches& matches, int orders, int text,
                                    double* counts) {
    for (int order = 1; order <= orders; ++order, counts += kEntries) {
      counts[kWanted] = NgramMatches::count(form.text(text), order);
      counts[kPredicted] = counts[kWanted] > 0 ? NgramMatches::count(form.text(0), order) : 0;
      counts[kMatches] = matches(order, text);
    }
  }

  SYNCLESS_SHARED void score(const Sample* forms, Arena arena, double* row) const {
    double* const counts = arena.take<double>(entries());
    const NgramMatches of_characters(forms[0], character_orders, arena);
    const NgramMatches of_words = word_orders > 0 ? NgramMatches(forms[1], word_orders, arena) : of_characters;
    double best = -1;
    for (int text = 1; text < forms->texts; ++text) {
      count(forms[0], of_characters, character_orders, text, counts);
      if (word_orders > 0) count(forms[1], of_words, word_orders, text, counts + 1LL * kEntries * character_orders);
      const double percent = percent_of(counts);
      if (percent <= best) continue;
      best = percent;
      memcpy(row, counts, entries() * sizeof(double));
    }
    row[entries()] = best / 100;
  }
});

using ChrfSums = ScoredBy<ChrfScorer, NgramMatches>;

inline int64_t bytes_for(const ChrfScorer& scorer, const Extent& extent) {
  return 8 * scorer.entries() + bytes_for_ngrams(extent, scorer.character_orders + scorer.word_orders) + 8;
}

/// Its row has the best exact match and the best F1 score among the answers.
SYNCLESS_SHARED_STRUCT(AnswerScorer, {
  enum Entry : unsigned char { kExactMatch, kF1, kEntries };

  SYNCLESS_SHARED void score(const Sample* forms, Arena arena, double* row) const {
    const Tokens preds = forms->text(0);
    const NgramMatches matches(*forms, 1, arena);
    for (int text = 1; text < forms->texts; ++text) {
      const Tokens answer = forms->text(text);
      bool is_same = answer.size == preds.size;
      for (int i = 0; is_same && i < preds.size; ++i) is_same = preds[i] == answer[i];
      const double f1 = is_same ? 1 : 2.0 * matches(1, text) / (preds.size + answer.size);
      if (is_same) row[kExactMatch] = 1;
      if (f1 > row[kF1]) row[kF1] = f1;
    }
  }
});

using AnswerSums = ScoredBy<AnswerScorer, NgramMatches>;

inline int64_t bytes_for(const AnswerScorer& /*scorer*/, const Extent& extent) { return bytes_for_ngrams(extent, 1); }

}  // namespace syncless::detail::text
