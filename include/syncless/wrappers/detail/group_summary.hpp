// Compares the results of groups.
#pragma once

#include "syncless/detail/runtime/metric_spec.hpp"

namespace syncless::detail {

inline constexpr std::array kGroupResults{"overall", "by_group", "min", "max", "gap"};

/// Returns a result overall and by group, and then the least and greatest of the groups' results and their difference.
/// Those three leave out groups that have no data or are NaN, and are NaN wherever `overall` is. The groups lie along
/// dimension 0 of `by_group`, and `has_data` has a bool for each. It does not wait.
inline NamedTensors group_summary(const std::string& name, const at::Tensor& overall, const at::Tensor& by_group,
                                  const at::Tensor& has_data) {
  std::vector<int64_t> along_groups(by_group.dim(), 1);
  along_groups[0] = by_group.size(0);
  const at::Tensor counts = is_number(by_group).logical_and_(has_data.view(along_groups));
  const at::Tensor is_defined = counts.any(0).logical_and_(is_number(overall));
  const at::Tensor least = nan_unless(is_defined, value_or(counts, by_group, kInfinity).amin(0));
  const at::Tensor greatest = nan_unless(is_defined, value_or(counts, by_group, -kInfinity).amax(0));
  NamedTensors parts;
  for (const at::Tensor& part : {overall, by_group, least, greatest, greatest - least})
    parts.emplace_back(joined(name, kGroupResults[parts.size()]), part);
  return parts;
}

}  // namespace syncless::detail
