// These loops score every pair of a predicted and a true source, and find the best matching.
#pragma once

#include "syncless/detail/statistics/assignment.hpp"
#include "syncless/metrics/audio/detail/filter_fit.hpp"

namespace syncless::detail {

/// Finds one product of two signals of a clip: first of each pair of a true and a predicted source, then of each true
/// source with itself, and then of each predicted one. If means are to be subtracted, signals are measured from their
/// first value, and the sums of the signals follow in that order.
SYNCLESS_SHARED_STRUCT(MultiplySources, {
  Reals preds;
  Reals target;
  long long sources;
  long long steps;
  bool zero_mean;
  double* products;

  SYNCLESS_SHARED long long columns() const { return sources * (sources + (zero_mean ? 4 : 2)); }

  SYNCLESS_SHARED void run(long long clip, long long column) const {
    const long long first = clip * sources * steps;
    products[clip * columns() + column] = preds.is_wide
                                              ? multiply(preds.doubles() + first, target.doubles() + first, column)
                                              : multiply(preds.floats() + first, target.floats() + first, column);
  }

  template <class T>
  SYNCLESS_SHARED double multiply(const T* predicted, const T* real, long long column) const {
    const long long row = column / sources;
    const T* const b = (row < sources || (row - sources) % 2 == 1 ? predicted : real) + column % sources * steps;
    const T* const a = row < sources ? real + row * steps : b;
    const double first_a = a[0];
    const double first_b = b[0];
    if (!zero_mean) return Chains::sum(steps, [&](long long i) { return static_cast<double>(a[i]) * b[i]; });
    if (row >= sources + 2) return Chains::sum(steps, [&](long long i) { return b[i] - first_b; });
    return Chains::sum(steps, [&](long long i) { return (a[i] - first_a) * (b[i] - first_b); });
  }

  // Returns the ratio of a predicted source against a true one, once the products are there.
  SYNCLESS_SHARED double ratio(long long clip, long long real, long long predicted, bool is_scaled) const {
    const double* const pairs = products + clip * columns();
    const double* const own = pairs + sources * sources;
    const double sum = zero_mean ? own[2 * sources + real] : 0;
    const double predicted_sum = zero_mean ? own[3 * sources + predicted] : 0;
    const double power = own[real] - sum * sum / steps;
    const double predicted_power = own[sources + predicted] - predicted_sum * predicted_sum / steps;
    const double product = pairs[real * sources + predicted] - sum * predicted_sum / steps;
    if (!is_scaled) return Decibels::of(power, power + predicted_power - 2 * product);
    if (power <= 0 || predicted_power <= 0) return Decibels::of(0, power + predicted_power);
    const double signal = product / power * product;
    return Decibels::of(signal, predicted_power - signal);
  }
});
using MultiplySourcesLoop = SerialLoop<MultiplySources, Reals, Chains, Decibels>;

/// Finds the mean score of one clip's best matching.
SYNCLESS_SHARED_STRUCT(MatchSources, {
  MultiplySources signals;  // Without products, `cells` already holds the scores of the pairs.
  bool is_scaled;
  double sign;
  double* cells;
  double* reals;
  int* indices;
  double* scores;

  SYNCLESS_SHARED void run(long long clip, long long /*column*/) const {
    const long long sources = signals.sources;
    double* const own = cells + clip * sources * sources;
    double all = 0;
    for (long long i = 0; i < sources * sources; ++i) {
      own[i] = sign * (signals.products == nullptr ? own[i] : signals.ratio(clip, i / sources, i % sources, is_scaled));
      all += own[i] < 0 ? -own[i] : own[i];
    }
    const BestAssignment matching{own, sources, reals + clip * sources * BestAssignment::kReals,
                                  indices + clip * sources * BestAssignment::kIndices};
    scores[clip] = is_finite(all) ? sign * matching.sum() / sources : Reals::undefined();
  }
});
using MatchSourcesLoop = SerialLoop<MatchSources, Reals, Chains, Decibels, MultiplySources, BestAssignment>;

}  // namespace syncless::detail
