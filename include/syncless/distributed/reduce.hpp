// Reduces a metric, collection or wrapper over the ranks of a c10d group.
#pragma once

#include "syncless/distributed/detail/merge_ranks.hpp"

namespace syncless {

/// Returns a copy of the metric that holds the data of all ranks. `group` is a `c10d::Backend` or `c10d::ProcessGroup`.
///
/// Every rank must call this, and all get the same result. It waits for the other ranks, and leaves `metric` as it is.
/// If the ranks' metrics differ in class or options, they all throw the same error.
///
/// ```cpp
/// #include <syncless/distributed/reduce.hpp>
///
/// sl::MeanMetric loss;
/// loss.update(2.0);
/// sl::reduce(loss, group).compute();  // => 2
/// ```
template <std::derived_from<AnyMetric> T, detail::RankGroup Group>
[[nodiscard]] T reduce(const T& metric, Group& group) {
  const std::vector<at::Tensor> tensors = detail::reduced_tensors(detail::Ranks(group, metric.device()), metric);
  T all = metric;
  all.load_stored_tensors(tensors);
  return all;
}

/// Does the same for a pointer to a group.
template <std::derived_from<AnyMetric> T, detail::RankGroup Group>
[[nodiscard]] T reduce(const T& metric, const c10::intrusive_ptr<Group>& group) {
  return reduce(metric, *group);
}

}  // namespace syncless
