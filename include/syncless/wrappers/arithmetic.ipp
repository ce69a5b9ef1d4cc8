#include "syncless/wrappers/arithmetic.hpp"
#include "syncless/wrappers/detail/specs.hpp"

namespace syncless {
namespace detail {

inline MetricSpec composed_spec(CompositionalMetric::Function function, const std::vector<Metric>& operands) {
  TORCH_CHECK_VALUE(!operands.empty(), CompositionalMetric::kName, ": operands must have a metric, got none");
  MetricSpec spec(CompositionalMetric::kName, operands[0].impl().arguments());
  for (const Metric& metric : operands) {
    const MetricSpec operand = metric.impl().spec_for(CompositionalMetric::kName);
    spec.expect_same_arguments(operand);
    spec.include("", operand);
    spec.describe("", operand);
  }
  spec.combine([function = std::move(function)](const std::vector<NamedTensors>& found) {
    std::vector<at::Tensor> values;
    values.reserve(found.size());
    // The function gets copies, because it may change them.
    for (const NamedTensors& parts : found)
      values.push_back(only_part(CompositionalMetric::kName, parts).to(at::kDouble, false, /*copy=*/true));
    return NamedTensors{{"", function(values)}};
  });
  return spec;
}

}  // namespace detail

SYNCLESS_API CompositionalMetric::CompositionalMetric(Function function, const std::vector<Metric>& operands)
    : Metric(detail::composed_spec(std::move(function), operands)) {}

}  // namespace syncless
