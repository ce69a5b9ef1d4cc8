// Metrics that change their inputs first.
#pragma once

#include "syncless/core/metric.hpp"

namespace syncless {

/// A function that changes an input. It runs on every update, and must neither wait nor write to its argument.
using TensorFunction = std::function<at::Tensor(const at::Tensor&)>;

/// Options of `LambdaInputTransformer`.
struct InputTransformerOptions {
  TensorFunction transform_pred = nullptr;    ///< Changes the first input. By default that stays as it is.
  TensorFunction transform_target = nullptr;  ///< Changes the second input. By default that stays as it is.
};

/// Options of `BinaryTargetTransformer`.
struct BinaryTargetOptions {
  double threshold = 0;  ///< A target above this is positive.
  SYNCLESS_OPTIONS(threshold);
};

namespace detail {
SYNCLESS_API void transform_inputs(AnyMetric& metric, std::string_view wrapper, const InputTransformerOptions& options,
                                   const std::vector<std::string>& settings = {});
SYNCLESS_API void binarise_target(AnyMetric& metric, double threshold);
}  // namespace detail

/// The metric or collection `Base`, of functions of its first two inputs. It has the same calls and results.
///
/// ```cpp
/// sl::LambdaInputTransformer size(sl::MeanMetric(), {.transform_pred = [](const at::Tensor& x) { return x.abs(); }});
/// size.update(at::tensor({-1.0, 3.0}));
/// size.compute();  // => 2
/// ```
template <class Base>
struct LambdaInputTransformer : Base {
  /// Takes a copy of a metric that holds no data.
  LambdaInputTransformer(const Base& wrapped_metric, const InputTransformerOptions& options) : Base(wrapped_metric) {
    detail::transform_inputs(*this, "LambdaInputTransformer", options);
  }
};

/// The metric or collection `Base`, with a target of 1 where the given one is above a threshold, and of 0 elsewhere.
///
/// A NaN stays NaN. It has the same calls and results as `Base`.
///
/// ```cpp
/// sl::BinaryTargetTransformer accuracy(sl::BinaryAccuracy(), {.threshold = 3});
/// accuracy.update(at::tensor({0.9, 0.8}), at::tensor({5.0, 2.0}));
/// accuracy.compute();  // => 0.5
/// ```
template <class Base>
struct BinaryTargetTransformer : Base {
  using Options = BinaryTargetOptions;  ///< The type of its options.

  /// Takes a copy of a metric that holds no data.
  explicit BinaryTargetTransformer(const Base& wrapped_metric, const BinaryTargetOptions& options = {})
      : Base(wrapped_metric) {
    detail::binarise_target(*this, options.threshold);
  }
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/wrappers/transformers.ipp")
