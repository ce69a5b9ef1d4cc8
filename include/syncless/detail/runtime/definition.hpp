// Defines a metric as a statistic and a pure function of it, and has helpers for such functions.
#pragma once

#include <ATen/TensorOperators.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/where.h>

#include "syncless/core/pass.hpp"
#include "syncless/core/results.hpp"
#include "syncless/detail/runtime/call.hpp"
#include "syncless/detail/runtime/temporaries.hpp"

namespace syncless::detail {

/// Holds the tensors of one result with their names. If there is only one tensor, its name is empty.
using NamedTensors = std::vector<Results::Entry>;

/// Maps the name of a result to the names of the classes along its last dimension.
using ClassNamesByResult = std::map<std::string, std::shared_ptr<const std::vector<std::string>>, std::less<>>;

/// Pairs a statistic with the functions that turn its fields into a result.
struct MetricDefinition {
  std::string class_name;
  std::shared_ptr<const Statistic> statistic;
  std::function<NamedTensors(const FieldValues&)> result;
  /// Completes what `result` returned. If the statistic keeps samples, it gets host tensors and may read them.
  /// Otherwise it must not wait.
  std::function<NamedTensors(NamedTensors)> finish = nullptr;
  /// Says whether a NaN input shows in its own entry of the result, so that the other entries stay valid.
  bool shows_nan_in_place = false;
  /// Says whether `result` reads fixed-size state on the host, and so cannot run on a device.
  bool needs_host = false;

  /// Names the classes of those parts of the result that have an entry for each class.
  ClassNamesByResult class_names = {};
};

/// Defines a metric. `result` takes what the statistic's `read` returns, and returns a tensor or `NamedTensors`. It
/// must use only operations that never wait, so that it can run on any device.
template <class Concrete, class Function>
MetricDefinition define(std::string_view class_name, Concrete statistic, Function result) {
  auto shared = std::make_shared<const Concrete>(std::move(statistic));
  return {std::string(class_name), shared,
          [shared, result = std::move(result)](const FieldValues& fields) -> NamedTensors {
            using Summary = decltype(shared->read(fields));
            if (!fields.summary.has_value()) fields.summary = shared->read(fields);
            auto value = result(std::any_cast<const Summary&>(fields.summary));
            if constexpr (std::is_same_v<decltype(value), NamedTensors>) {
              return value;
            } else {
              return {{"", std::move(value)}};
            }
          }};
}

inline MetricDefinition on_host_only(MetricDefinition definition) {
  definition.needs_host = true;
  return definition;
}

inline at::Tensor divide_or(const at::Tensor& numerator, const at::Tensor& denominator, double if_zero) {
  return at::where(denominator.eq(0), if_zero, numerator / denominator);
}

inline at::Tensor nan_unless(const at::Tensor& is_defined, const at::Tensor& value) {
  return at::where(is_defined, value, kNan);
}

/// Returns the sample standard deviation along dimension 0, skipping NaN. `mean` must be `values.nanmean(0)`.
inline at::Tensor spread_of_defined(const at::Tensor& values, const at::Tensor& mean) {
  const at::Tensor freedom = values.isnan().logical_not_().sum(0).sub_(1);
  return nan_unless(freedom.gt(0), (values - mean).square_().nansum(0) / freedom).sqrt_();
}

}  // namespace syncless::detail
