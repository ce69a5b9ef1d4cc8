#include <ATen/ops/stack.h>

#include "syncless/metrics/classification/detail/decisions.hpp"
#include "syncless/metrics/classification/fairness.hpp"

namespace syncless {
namespace detail {

template <class Options>
MetricDefinition define_group_rates(std::string_view name, const Options& options) {
  return define(name, GroupCounts(name, options, options.threshold, options.num_groups, true),
                [](const Outcomes& o) { return at::stack({o.tp, o.fp, o.tn, o.fn}, 1) / o.total().unsqueeze(1); });
}

/// Adds the lowest rate over the highest, and their two groups. A group whose rate is undefined is left out. The
/// results are NaN unless two groups remain and some rate is above 0.
inline void add_disparity(NamedTensors& parts, const std::string& name, const at::Tensor& rates) {
  const auto [lowest, lowest_group] = rates.nan_to_num(2).min(0);
  const auto [highest, highest_group] = rates.nan_to_num(-1).max(0);
  const at::Tensor is_defined = rates.ge(0).sum().ge(2) & highest.gt(0);
  parts.emplace_back(name, nan_unless(is_defined, lowest / highest));
  parts.emplace_back(name + "_groups",
                     nan_unless(is_defined, at::stack({lowest_group, highest_group}).to(at::kDouble)));
}

template <class Options>
MetricDefinition define_fairness(std::string_view name, const Options& options) {
  const FairnessTask task = options.task;
  const bool needs_target = task != FairnessTask::demographic_parity;
  return define(name, GroupCounts(name, options, options.threshold, options.num_groups, needs_target),
                [=](const Outcomes& o) {
                  NamedTensors parts;
                  if (task != FairnessTask::equal_opportunity)
                    add_disparity(parts, "demographic_parity", (o.tp + o.fp) / o.total());
                  if (needs_target) add_disparity(parts, "equal_opportunity", o.tp / o.support());
                  return parts;
                });
}

}  // namespace detail

SYNCLESS_DEFINE(BinaryGroupStatRates, define_group_rates(kName, options));
SYNCLESS_DEFINE(BinaryFairness, define_fairness(kName, options));

}  // namespace syncless
