// Defines a metric as a statistic and a pure function of it, and has helpers for such functions.
#pragma once

#include <ATen/EmptyTensor.h>
#include <ATen/TensorOperators.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/where.h>

#include "syncless/core/pass.hpp"
#include "syncless/core/results.hpp"
#include "syncless/detail/runtime/call.hpp"
#include "syncless/detail/runtime/chart.hpp"
#include "syncless/detail/runtime/scalar_fields.hpp"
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
  /// Gives the result as a formula, if it follows from sums.
  ResultFormula formula = nullptr;
  /// Makes charts of what `result` returned on the host, if the metric has any.
  std::function<std::vector<Chart>(const NamedTensors&)> charts = nullptr;
};

/// Holds if a statistic's `read` and the result function are templates, which take formulas as they take tensors, and
/// then give a `Result`. Those that give a `Number` also take plain numbers.
template <class Concrete, class Function, class Result = Number>
concept TakesScalars = requires(const Concrete& statistic, const Function& result, const ScalarFields<Number>& fields) {
  { result(statistic.read(fields)) } -> std::same_as<Result>;
};

/// Returns the shape of a result that takes scalars: that of the totals, unless the statistic says in `kIsByClass` that
/// it gives each class its own numbers. It returns nothing if there are other fields.
template <class Concrete>
std::optional<std::vector<int64_t>> shape_of_scalars(const Concrete& statistic) {
  if (requires { Concrete::kIsByClass; }) return std::vector<int64_t>();
  std::vector<int64_t> shape(statistic.outputs() > 1 ? 1 : 0, statistic.outputs());
  const auto is_total = [&](const FieldSpec& field) {
    return field.kind == FieldSpec::Kind::total && field.shape == shape;
  };
  if (statistic.has_temporaries() || !std::ranges::all_of(statistic.fields(), is_total)) return std::nullopt;
  return shape;
}

/// Takes a fraction of the time of `at::scalar_tensor`.
inline at::Tensor tensor_of(double value) {
  at::Tensor tensor = at::detail::empty_cpu({}, at::kDouble);  // This skips the dispatcher.
  *tensor.mutable_data_ptr<double>() = value;
  return tensor;
}

/// Defines a metric. `result` takes what the statistic's `read` returns, and returns a tensor or `NamedTensors`. It
/// must use only operations that never wait, so that it can run on any device.
template <class Concrete, class Function>
MetricDefinition define(std::string_view class_name, Concrete statistic, Function result) {
  auto shared = std::make_shared<const Concrete>(std::move(statistic));
  MetricDefinition definition{std::string(class_name), shared, nullptr};
  [[maybe_unused]] bool is_scalar = false;
  if constexpr (TakesScalars<Concrete, Function>) {
    if (const std::optional<std::vector<int64_t>> shape = shape_of_scalars(*shared)) {
      is_scalar = shape->empty();
      definition.formula = [=, shape = *shape](ScalarFields<Number> fields) {
        if (!shape.empty()) fields.output = class_index();
        return ResultTerms{shape, {result(shared->read(fields))}};
      };
    }
  } else if constexpr (TakesScalars<Concrete, Function, ResultTerms>) {
    definition.formula = [=](const ScalarFields<Number>& fields) { return result(shared->read(fields)); };
  }
  definition.result = [=, result = std::move(result)](const FieldValues& fields) -> NamedTensors {
    if constexpr (TakesScalars<Concrete, Function>) {
      if (is_scalar && uses_host_loops(fields.view.values.device())) {
        const double* const row = static_cast<const double*>(fields.view.values.const_data_ptr()) + fields.first;
        return {{"", tensor_of(result(shared->read(ScalarFields<double>{fields.slots, row})))}};
      }
    }
    using Summary = decltype(shared->read(fields));
    if (!fields.summary.has_value()) fields.summary = shared->read(fields);
    auto value = result(std::any_cast<const Summary&>(fields.summary));
    if constexpr (std::is_same_v<decltype(value), NamedTensors>) {
      return value;
    } else {
      return {{"", std::move(value)}};
    }
  };
  return definition;
}

inline MetricDefinition on_host_only(MetricDefinition definition) {
  definition.needs_host = true;
  return definition;
}

// These serve tensors, formulas and numbers alike, so that a result is written once for all three.

inline at::Tensor value_or(const at::Tensor& holds, const at::Tensor& value, double otherwise) {
  return at::where(holds, value, otherwise);
}
inline Number value_or(const Mask& holds, const Number& value, double otherwise) {
  return select(holds, value, otherwise);
}
inline double value_or(bool holds, double value, double otherwise) { return holds ? value : otherwise; }

inline bool is_number(double value) { return !is_nan(value); }
inline Mask is_number(const Number& value) { return !isnan(value); }
inline at::Tensor is_number(const at::Tensor& value) { return value.eq(value); }

inline double at_least_zero(double value) { return std::max(value, 0.0); }
inline Number at_least_zero(const Number& value) { return maximum(value, 0); }
inline at::Tensor at_least_zero(const at::Tensor& value) { return value.clamp_min(0); }

template <class T>
T divide_or(const T& numerator, const T& denominator, double if_zero) {
  return value_or(denominator != 0, numerator / denominator, if_zero);
}

template <class Condition, class T>
T nan_unless(const Condition& is_defined, const T& value) {
  return value_or(is_defined, value, kNan);
}

/// Returns the sample standard deviation along dimension 0, skipping NaN. `mean` must be `values.nanmean(0)`.
inline at::Tensor spread_of_defined(const at::Tensor& values, const at::Tensor& mean) {
  const at::Tensor freedom = values.isnan().logical_not_().sum(0).sub_(1);
  return nan_unless(freedom.gt(0), (values - mean).square_().nansum(0) / freedom).sqrt_();
}

}  // namespace syncless::detail
