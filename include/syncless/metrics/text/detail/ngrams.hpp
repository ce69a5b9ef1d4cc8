// Counts the n-grams that a prediction shares with its references, for BLEU, chrF, ROUGE and SQuAD.
#pragma once

#include "syncless/metrics/text/detail/sample.hpp"

namespace syncless::detail::text {

/// The matches of each order. An n-gram matches at most as often as each of the two texts has it.
///
/// Each n-gram is named by the pair of its first n - 1 tokens' name and its last token, so an order takes linear time.
/// The name 0 stands for all that the prediction lacks.
SYNCLESS_SHARED_STRUCT(NgramMatches, {
  // In place of a reference, this stands for the one that has each n-gram most often.
  static constexpr int kAny = 0;

  struct Tally {
    int predicted;
    int seen;  // It counts the n-gram in the current reference.
    int most_seen;
  };

  int* matches;
  int texts;

  SYNCLESS_SHARED static long long bytes(long long preds, long long texts, long long total, long long alphabet,
                                         int orders) {
    return 4 * texts * orders + 4 * total + 12 * (alphabet + preds + 1) + Numbering::bytes(preds) + 24;
  }

  // Returns how many n-grams of an order a text has.
  SYNCLESS_SHARED static int count(Tokens text, int order) { return text.size < order ? 0 : text.size - order + 1; }

  SYNCLESS_SHARED int operator()(int order, int reference) const { return matches[(order - 1LL) * texts + reference]; }

  SYNCLESS_SHARED NgramMatches(const Sample& sample, int orders, Arena& arena)
      : matches(arena.filled(1LL * orders * sample.texts, 0)), texts(sample.texts) {
    Arena rest = arena;
    int* const names = rest.take<int>(sample.total());
    for (int i = 0; i < sample.total(); ++i) names[i] = sample.symbols[i] + 1;
    for (int order = 1; order <= orders; ++order) {
      const int last_name = order == 1 ? sample.alphabet : lengthen(sample, order, names, rest);
      if (tally(sample, order, names, Arena(rest).filled(last_name + 1, Tally{0, 0, 0})) == 0) break;
    }
  }

  // Turns the names of the order before into those of this order, and returns the highest.
  SYNCLESS_SHARED static int lengthen(const Sample& sample, int order, int* names, Arena arena) {
    const int predicted = count(sample.text(0), order);
    const int* const lasts = sample.symbols + order - 1;
    Numbering numbers(arena, predicted);
    for (int i = 0; i < predicted; ++i) names[i] = numbers.add(Numbering::pair(names[i], lasts[i]));
    for (int text = 1; text < sample.texts; ++text) {
      const int end = sample.starts[text] + count(sample.text(text), order);
      for (int i = sample.starts[text]; i < end; ++i) names[i] = numbers.find(Numbering::pair(names[i], lasts[i]));
    }
    return numbers.count;
  }

  // Stores the matches of one order, and returns those with any reference.
  SYNCLESS_SHARED int tally(const Sample& sample, int order, const int* names, Tally* tallies) {
    int* const found = matches + (order - 1LL) * texts;
    const int predicted = count(sample.text(0), order);
    for (int i = 0; i < predicted; ++i) ++tallies[names[i]].predicted;
    int with_any = 0;
    for (int text = 1; text < texts; ++text) {
      const int begin = sample.starts[text];
      const int end = begin + count(sample.text(text), order);
      int with_this = 0;
      for (int i = begin; i < end; ++i) {
        Tally& each = tallies[names[i]];
        const int is_match = ++each.seen <= each.predicted;
        const int is_new = is_match & static_cast<int>(each.seen > each.most_seen);
        each.most_seen += is_new;
        with_this += is_match;
        with_any += is_new;
      }
      found[text] = with_this;
      for (int i = begin; text + 1 < texts && i < end; ++i) tallies[names[i]].seen = 0;
    }
    return found[kAny] = with_any;
  }
});

}  // namespace syncless::detail::text
