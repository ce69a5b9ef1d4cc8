// A metric for each group of samples, such as each language, hospital or data source.
#pragma once

#include "syncless/core/metric.hpp"

namespace syncless {

/// Options of `Grouped`.
struct GroupedOptions {
  int64_t num_groups = 0;  ///< Required. The number of groups, from 1 to 65,536.
  /// A name for each group. Reports and logs show it for results that are one number for each group.
  std::vector<std::string> labels = {};
  SYNCLESS_OPTIONS(num_groups, labels);
};

/// A metric or collection for each group of the data, from one pass over it. Its state must have a fixed size.
///
/// `update` takes the metric's inputs, then `groups`, and then an optional weight. `groups` holds whole numbers from 0
/// to `num_groups - 1`: one for the batch, one for each sample, or one for each element of a weight.
///
/// Each result of the metric gives five. `overall` is that of all data, and `by_group` has a first dimension of groups.
/// `min` and `max` are the extremes among the groups that have data and are not NaN, and `gap` is their difference. A
/// NaN input makes its own group NaN, and the other four results.
///
/// ```cpp
/// sl::Grouped error(sl::MeanAbsoluteError(), {.num_groups = 2});
/// error.update(at::tensor({1.0, 2.0, 6.0}), at::tensor({0.0, 0.0, 0.0}), at::tensor({0, 0, 1}));
/// error.compute()["by_group"];  // => [1.5, 6]
/// error.compute()["overall"];   // => 3
/// error.compute()["gap"];       // => 4.5
/// ```
class Grouped : public TypedMetric<Results, Metric> {
 public:
  using Options = GroupedOptions;                 ///< The type of its options.
  static constexpr int64_t kMaxGroups = 1 << 16;  ///< The most groups that it takes.
  /// \private
  static constexpr const char* kName = "Grouped";

  /// Takes a copy of a metric or collection that holds no data.
  SYNCLESS_API Grouped(const AnyMetric& base_metric, const Options& options);
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/wrappers/grouped.ipp")
