#include <ATen/ops/where.h>

#include "syncless/wrappers/detail/specs.hpp"
#include "syncless/wrappers/transformers.hpp"

namespace syncless {
namespace detail {

SYNCLESS_API void transform_inputs(AnyMetric& metric, std::string_view wrapper, const InputTransformerOptions& options,
                                   const std::vector<std::string>& settings) {
  MetricSpec base = metric.impl().spec_for(wrapper);
  MetricSpec spec = around(base, wrapper, settings);
  TORCH_CHECK_VALUE(!options.transform_target || base.arguments().size() > 2, wrapper,
                    ": wrapped_metric must take a target, got one that takes (", c10::Join(", ", base.arguments()),
                    ")");
  spec.prefix = std::exchange(base.prefix, "");
  spec.postfix = std::exchange(base.postfix, "");
  spec.transforms.push_back(
      {spec.class_name, [options](const Call& call, const at::Tensor& /*counter*/, InputTransform::Emit emit) {
         Arguments arguments = arguments_of(call);
         const auto transform = [&](int input, const TensorFunction& function) {
           if (function && !call[input].is_absent()) arguments[input] = function(as_tensor(call[input]));
         };
         transform(kPreds, options.transform_pred);
         transform(kTarget, options.transform_target);
         emit(std::move(arguments));
       }});
  spec.include("", base, spec.add_input_sets(base.arguments()));
  metric.impl().wrap(std::move(spec));
}

SYNCLESS_API void binarise_target(AnyMetric& metric, double threshold) {
  const char* const name = "BinaryTargetTransformer";
  TORCH_CHECK_VALUE(!is_nan(threshold), name, ": threshold must be a number, got NaN");
  const auto binarise = [threshold](const at::Tensor& target) {
    // Without this conversion, ATen would round the threshold to half precision, or integer targets to float32.
    const at::Tensor exact = target.to(exact_real_dtype(target.scalar_type()));
    return target.is_floating_point() ? at::where(exact.isnan(), exact, exact.gt(threshold)) : exact.gt(threshold);
  };
  transform_inputs(metric, name, {.transform_target = binarise}, {setting("threshold", threshold)});
}

}  // namespace detail

}  // namespace syncless
