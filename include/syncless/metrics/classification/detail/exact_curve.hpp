// These functions make exact curves from kept scores and weights, which are both [classes, samples]. The sign of a
// weight says whether the target is positive.
#pragma once

#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/searchsorted.h>
#include <ATen/ops/where.h>

#include <atomic>

#include "syncless/detail/engine/backends.hpp"
#include "syncless/detail/engine/cpu/threads.hpp"
#include "syncless/detail/statistics/portable_ops.hpp"
#include "syncless/detail/statistics/radix_sort.hpp"
#include "syncless/metrics/classification/detail/curve.hpp"

namespace syncless::detail {

inline Curve exact_curve(const at::Tensor& tp, const at::Tensor& fp, const at::Tensor& thresholds, bool has_logits) {
  return {tp, fp, thresholds, tp.slice(1, -1), fp.slice(1, -1), /*is_exact=*/true, has_logits};
}

/// Sorts without waiting for the device. So tied scores, and those that were left out, repeat a point instead of being
/// dropped.
inline Curve sort_on_device(const at::Tensor& scores, const at::Tensor& weights, bool has_logits) {
  const auto [ascending, order] = at::where(weights.eq(0) | scores.isnan(), kInfinity, -scores).sort(1);
  const at::Tensor last_equal = at::searchsorted(ascending, ascending, /*out_int32=*/false, /*right=*/true) - 1;
  const at::Tensor sorted = weights.gather(1, order);
  const auto running = [&](const at::Tensor& x) {
    return at::constant_pad_nd(running_sum(x.clamp_min(0)).gather(1, last_equal), {1, 0});
  };
  return exact_curve(running(sorted), running(-sorted), at::constant_pad_nd(-ascending, {1, 0}, kInfinity), has_logits);
}

template <class Real, class Signed>
struct SortedScore {
  KeyOf<Real> key;
  Signed weight;
};

/// Without weights an item is only its key. Its place tells the target, since positives and negatives are sorted apart.
template <class Real>
struct SortedScore<Real, int8_t> {
  KeyOf<Real> key;
  static constexpr int8_t weight = 1;
};

/// Writes one class's points and returns how many there are.
template <class Real, class Signed>
int64_t trace_curve(const Real* scores, const Signed* weights, int64_t count, double* tp, double* fp,
                    Real* thresholds) {
  using Item = SortedScore<Real, Signed>;
  // Positives fill the items from the front and negatives from the back, without branches.
  const auto items = std::make_unique_for_overwrite<Item[]>(count + 2);
  Item* front = items.get();
  Item* back = items.get() + count + 1;
  for (int64_t i = 0; i < count; ++i) {
    Item item{};
    item.key = ~key_of(scores[i]);
    if constexpr (std::is_floating_point_v<Signed>) item.weight = std::abs(weights[i]);
    *front = *back = item;
    front += weights[i] > 0;
    back -= weights[i] < 0;
  }
  const std::span<Item> positives(items.get(), front);
  const std::span<Item> negatives(back + 1, items.get() + count + 2);
  {
    const auto spare = std::make_unique_for_overwrite<Item[]>(std::max(positives.size(), negatives.size()));
    for (const std::span<Item> part : {positives, negatives}) radix_sort<Item>(part, {spare.get(), part.size()});
  }

  tp[0] = fp[0] = 0;
  thresholds[0] = static_cast<Real>(kInfinity);
  int64_t last = 0;
  double positive_sum = 0;
  double negative_sum = 0;
  const Item* positive = positives.data();
  const Item* negative = negatives.data();
  const Item* const negatives_end = negative + negatives.size();
  for (KeyOf<Real> previous = 0; positive != front || negative != negatives_end;) {
    const bool is_positive = negative == negatives_end || (positive != front && positive->key <= negative->key);
    const Item item = *(is_positive ? positive : negative);
    positive += is_positive;
    negative += !is_positive;
    positive_sum += static_cast<double>(is_positive) * item.weight;
    negative_sum += static_cast<double>(!is_positive) * item.weight;
    last += last == 0 || item.key != previous;
    previous = item.key;
    tp[last] = positive_sum;
    fp[last] = negative_sum;
    thresholds[last] = real_of<Real>(~item.key);
  }
  return last + 1;
}

template <class Real, class Signed>
Curve sort_on_host(const at::Tensor& scores, const at::Tensor& weights, bool has_logits) {
  const int64_t classes = scores.size(0);
  const int64_t count = scores.size(1);
  const at::Tensor tp = at::empty({classes, count + 1}, at::kDouble);
  const at::Tensor fp = at::empty({classes, count + 1}, at::kDouble);
  const at::Tensor thresholds = at::empty({classes, count + 1}, scores.options());
  const auto row = []<class T>(const at::Tensor& matrix, int64_t index, T /*type*/) {
    return matrix.data_ptr<T>() + index * matrix.size(1);
  };
  std::vector<int64_t> lengths(classes);
  std::atomic<int64_t> next = 0;
  cpu::on_threads(scores.numel() < 8192 ? 1 : std::min(classes, cpu::kMaxThreads), [&] {
    for (int64_t c = 0; (c = next++) < classes;) {
      lengths[c] = trace_curve(row(scores, c, Real()), row(weights, c, Signed()), count, row(tp, c, 0.0),
                               row(fp, c, 0.0), row(thresholds, c, Real()));
    }
  });
  const int64_t longest = *std::max_element(lengths.begin(), lengths.end());
  for (int64_t c = 0; c < classes; ++c) {
    const auto repeat_last = [&](auto* points) {
      std::fill(points + lengths[c], points + longest, points[lengths[c] - 1]);
    };
    repeat_last(row(tp, c, 0.0));
    repeat_last(row(fp, c, 0.0));
    repeat_last(row(thresholds, c, Real()));
  }
  return exact_curve(tp.narrow(1, 0, longest), fp.narrow(1, 0, longest), thresholds.narrow(1, 0, longest), has_logits);
}

template <class Real>
Curve sort_on_host(const at::Tensor& scores, const at::Tensor& weights, bool has_logits) {
  if (weights.scalar_type() == at::kChar) return sort_on_host<Real, int8_t>(scores, weights, has_logits);
  return sort_on_host<Real, Real>(scores, weights.to(scores.dtype()), has_logits);
}

inline Curve sort_scores(const at::Tensor& given_scores, const at::Tensor& given_weights, bool has_logits) {
  const at::Tensor scores = given_scores.contiguous();
  const at::Tensor weights = given_weights.contiguous();
  if (!uses_host_loops(scores.device())) return sort_on_device(scores, weights, has_logits);
  if (scores.scalar_type() == at::kFloat && weights.scalar_type() != at::kDouble)
    return sort_on_host<float>(scores, weights, has_logits);
  return sort_on_host<double>(scores.to(at::kDouble), weights, has_logits);
}

}  // namespace syncless::detail
