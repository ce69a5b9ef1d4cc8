// Rows are true classes and columns predicted ones.
#pragma once

#include <ATen/ops/stack.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "syncless/metrics/classification/counts.hpp"

namespace syncless {

/// What sums to 1. Python's "true" is `target`.
enum class Normalize : uint8_t { none, target, pred, all };

struct BinaryConfusionMatrixOptions {
  double threshold = 0.5;
  std::optional<int64_t> ignore_index = std::nullopt;
  Normalize normalize = Normalize::none;
  bool from_logits = false;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct MulticlassConfusionMatrixOptions {
  int64_t num_classes = 0;
  std::optional<int64_t> ignore_index = std::nullopt;
  Normalize normalize = Normalize::none;
  int64_t class_dim = 1;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct MultilabelConfusionMatrixOptions {
  int64_t num_labels = 0;
  LabelThresholds threshold = 0.5;
  std::optional<int64_t> ignore_index = std::nullopt;
  Normalize normalize = Normalize::none;
  bool from_logits = false;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

namespace detail {

/// The result function gets one matrix, or one of 2 x 2 for each label.
template <class Options>
Definition define_from_matrix(std::string_view name, const Options& options,
                              const std::function<at::Tensor(const at::Tensor&)>& result) {
  if constexpr (kTaskOf<Options> == Task::multiclass) {
    return define(name, ClassPairs(name, options), result);
  } else {
    return define_counts(name, options, false, [=](const Outcomes& o) {
      return result(at::stack({o.tn, o.fp, o.fn, o.tp}, -1).unflatten(-1, {2, 2}));
    });
  }
}

/// An empty row or column stays 0.
inline at::Tensor normalized(const at::Tensor& matrix, Normalize normalize) {
  if (normalize == Normalize::none) return matrix;
  const at::Tensor total = matrix.sum({-2, -1}, true);
  const at::Tensor sums =
      normalize == Normalize::all ? total : matrix.sum(normalize == Normalize::target ? -1 : -2, true);
  return matrix / nan_unless(total.sum().gt(0), sums + sums.eq(0));
}

template <ClassName kName, class OptionsType>
struct ConfusionMatrix : PairMetric {
  using Options = OptionsType;
  explicit ConfusionMatrix(const Options& options = {})
      : PairMetric(define_from_matrix(
            kName, options, [=](const at::Tensor& matrix) { return normalized(matrix, options.normalize); })) {}
};

}  // namespace detail

using BinaryConfusionMatrix = detail::ConfusionMatrix<"BinaryConfusionMatrix", BinaryConfusionMatrixOptions>;
using MulticlassConfusionMatrix =
    detail::ConfusionMatrix<"MulticlassConfusionMatrix", MulticlassConfusionMatrixOptions>;
using MultilabelConfusionMatrix =
    detail::ConfusionMatrix<"MultilabelConfusionMatrix", MultilabelConfusionMatrixOptions>;

}  // namespace syncless
