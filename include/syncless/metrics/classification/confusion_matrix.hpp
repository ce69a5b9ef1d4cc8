// Rows are true classes and columns predicted ones.
#pragma once

#include <cstdint>
#include <optional>

#include "syncless/core/metric.hpp"
#include "syncless/statistics/multiclass_counts.hpp"

namespace syncless {

/// What sums to 1. Python's "true" is `target`.
enum class Normalize : uint8_t { none, target, pred, all };

struct MulticlassConfusionMatrixOptions {
  int64_t num_classes = 0;
  std::optional<int64_t> ignore_index = std::nullopt;
  Normalize normalize = Normalize::none;
  int64_t class_dim = 1;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

namespace detail {

/// An empty row or column stays 0.
inline at::Tensor normalized(const at::Tensor& matrix, Normalize normalize) {
  if (normalize == Normalize::none) return matrix;
  const at::Tensor total = matrix.sum({-2, -1}, true);
  const at::Tensor sums =
      normalize == Normalize::all ? total : matrix.sum(normalize == Normalize::target ? -1 : -2, true);
  return matrix / nan_unless(total.gt(0), sums + sums.eq(0));
}

}  // namespace detail

struct MulticlassConfusionMatrix : PairMetric {
  using Options = MulticlassConfusionMatrixOptions;
  explicit MulticlassConfusionMatrix(const Options& options)
      : PairMetric(
            detail::define("MulticlassConfusionMatrix", detail::ClassPairs("MulticlassConfusionMatrix", options),
                           [=](const at::Tensor& matrix) { return detail::normalized(matrix, options.normalize); })) {}
};

}  // namespace syncless
