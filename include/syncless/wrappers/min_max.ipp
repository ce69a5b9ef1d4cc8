#include <ATen/ops/fmax.h>
#include <ATen/ops/fmin.h>

#include "syncless/detail/statistics/extreme.hpp"
#include "syncless/wrappers/detail/specs.hpp"
#include "syncless/wrappers/min_max.hpp"

namespace syncless {
namespace detail {

inline constexpr const char* kMinMaxName = "MinMaxMetric";

/// Stacks the results into a vector. It throws unless each is a single number.
inline at::Tensor numbers_of(const Results& values) {
  std::vector<at::Tensor> numbers;
  for (const auto& [name, value] : values) {
    TORCH_CHECK_VALUE(value.numel() == 1, kMinMaxName, ": base_metric must give single numbers, got the shape ",
                      value.sizes(), " for ", name);
    numbers.push_back(value.squeeze());
  }
  return at::stack(numbers);
}

inline MetricSpec extremes_spec(const MetricSpec& base) {
  TORCH_CHECK_VALUE(!base.members.empty(), kMinMaxName, ": base_metric must have a member, got none: call add first");
  const int64_t count = numbers_of(results_without_data(base)).numel();
  MetricSpec spec(kMinMaxName, {"value", "weight"});
  for (const auto& [name, merge] : {std::pair{"max", Merge::max}, {"min", Merge::min}})
    spec.include(name, {define(kMinMaxName, Extreme(kMinMaxName, NanStrategy::ignore, merge, count), std::identity()),
                        {"value"}});
  return spec;
}

SYNCLESS_API ResultExtremes::ResultExtremes(const AnyMetric& base)
    : AnyMetric(extremes_spec(base.impl().spec_for(kMinMaxName))) {}

SYNCLESS_API void ResultExtremes::add(const Results& values, at::Device device) {
  const PlainMode plain;
  if (this->device() != device) to(device);
  const at::Tensor all = moved(numbers_of(values), device);
  update(values.size() > 1 ? all.unsqueeze(0) : all);
}

SYNCLESS_API Results ResultExtremes::shown(const Results& values, const Results& earlier,
                                           const std::string& base_name) {
  const bool has_names = !values.contains(base_name);
  const PlainMode plain;
  const at::Tensor now = numbers_of(values);
  const at::Tensor highest = at::fmax(earlier["max"], now);
  const at::Tensor lowest = at::fmin(earlier["min"], now);
  NamedTensors parts;
  for (const auto& [name, value] : values) {
    const auto i = static_cast<int64_t>(parts.size() / 3);
    for (const auto& [part, tensor] :
         {std::pair{"raw", value}, {"max", highest[i].clone()}, {"min", lowest[i].clone()}})
      parts.emplace_back(joined(has_names ? name : "", part), tensor);
  }
  return Results(std::move(parts));
}

SYNCLESS_API void ResultExtremes::load_with(AnyMetric& base, std::span<const at::Tensor> tensors) {
  const std::span<const at::Tensor> last = tensors.last(tensors.empty() ? 0 : 1);
  expect_stored_state(impl().metric_layout(), last);
  base.load_stored_tensors(tensors.first(tensors.size() - 1));
  load_stored_tensors(last);
}

}  // namespace detail

}  // namespace syncless
