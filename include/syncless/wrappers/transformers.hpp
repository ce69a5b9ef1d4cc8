// Metrics that change their inputs first.
#pragma once

#include <ATen/ops/where.h>

#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "syncless/wrappers/parts.hpp"

namespace syncless {

using TensorFunction = std::function<at::Tensor(const at::Tensor&)>;

/// Each function runs on every update, and must not wait or write to its argument. None leaves the input as it is.
struct InputTransformerOptions {
  TensorFunction transform_pred = nullptr;
  TensorFunction transform_target = nullptr;
};

struct BinaryTargetOptions {
  double threshold = 0;
};

namespace detail {

inline Recipe transforming(const MetricSet& metric, std::string_view wrapper, const InputTransformerOptions& options,
                           const std::vector<std::string>& settings = {}) {
  Recipe base = metric.recipe_for(wrapper);
  Recipe recipe = around(base, wrapper, settings);
  TORCH_CHECK_VALUE(!options.transform_target || base.arguments().size() > 2, wrapper,
                    ": wrapped_metric must take a target, got one that takes (", c10::Join(", ", base.arguments()),
                    ")");
  recipe.prefix = std::exchange(base.prefix, "");
  recipe.postfix = std::exchange(base.postfix, "");
  recipe.junctions.push_back(
      {recipe.class_name, [options](const Call& call, const at::Tensor& /*counter*/, Junction::Emit emit) {
         Arguments arguments = arguments_of(call);
         const auto transform = [&](int input, const TensorFunction& function) {
           if (function && !call[input].is_absent()) arguments[input] = function(as_tensor(call[input]));
         };
         transform(kPreds, options.transform_pred);
         transform(kTarget, options.transform_target);
         emit(std::move(arguments));
       }});
  recipe.include("", base, recipe.add_feeds(base.arguments()));
  return recipe;
}

}  // namespace detail

/// `Base` of functions of its first two inputs. It is a `Base`, with the same calls and results.
template <class Base>
struct LambdaInputTransformer : Base {
  LambdaInputTransformer(const Base& wrapped_metric, const InputTransformerOptions& options) : Base(wrapped_metric) {
    this->wrap(detail::transforming(wrapped_metric, "LambdaInputTransformer", options));
  }
};

/// `Base` with the target 1 where it is above the threshold, and otherwise 0. A NaN stays. It is a `Base`.
template <class Base>
struct BinaryTargetTransformer : Base {
  explicit BinaryTargetTransformer(const Base& wrapped_metric, const BinaryTargetOptions& options = {})
      : Base(wrapped_metric) {
    const char* const name = "BinaryTargetTransformer";
    const double threshold = options.threshold;
    TORCH_CHECK_VALUE(!detail::is_nan(threshold), name, ": threshold must be a number, got NaN");
    const auto binarise = [threshold](const at::Tensor& target) {
      // ATen would round the threshold to a half, or integers to float32.
      const at::Tensor exact = target.to(detail::exact_real_dtype(target.scalar_type()));
      return target.is_floating_point() ? at::where(exact.isnan(), exact, exact.gt(threshold)) : exact.gt(threshold);
    };
    this->wrap(detail::transforming(wrapped_metric, name, {.transform_target = binarise},
                                    {detail::setting("threshold", threshold)}));
  }
};

}  // namespace syncless
