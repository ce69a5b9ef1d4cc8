// Several metrics of the same inputs.
#pragma once

#include "syncless/core/metric.hpp"

namespace syncless {

/// Options of `MetricCollection` and `MultitaskWrapper`.
struct CollectionOptions {
  std::string prefix = {};   ///< Comes before the name of every result.
  std::string postfix = {};  ///< Comes after the name of every result.
};

/// Metrics of the same inputs, which are updated in one pass and read in one copy.
///
/// Members that accumulate the same thing share one state. A result has the name of its member, or "member.part" if
/// that has several.
///
/// ```cpp
/// sl::MetricCollection errors;
/// errors.add("mse", sl::MeanSquaredError()).add("mae", sl::MeanAbsoluteError());
/// errors.update(at::tensor({1.0, 2.0}), at::tensor({1.0, 4.0}));
/// errors.compute()["mae"];  // => 1
/// ```
class MetricCollection : public TypedMetric<Results, AnyMetric> {
 public:
  using Options = CollectionOptions;  ///< The type of its options.

  /// Makes an empty collection.
  MetricCollection() : MetricCollection(Options()) {}
  /// Makes an empty collection whose results have a prefix or a postfix.
  SYNCLESS_API explicit MetricCollection(const Options& options);

  /// Adds a copy of a metric, wrapper or collection that holds no data. Call it before the first update.
  SYNCLESS_API MetricCollection& add(const std::string& name, const AnyMetric& metric);

  /// Returns a copy, with the data, whose results have another prefix and postfix.
  SYNCLESS_API MetricCollection clone(const Options& options) const;

 private:
  static constexpr const char* kName = "MetricCollection";
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/core/metric_collection.ipp")
