// What the wrappers that remember earlier results have in common.
#pragma once

#include "syncless/core/metric.hpp"

namespace syncless {

/// The base of `MinMaxMetric` and `MetricTracker`. It passes these calls on to the metric or collection `Base`.
///
/// It does not convert to `Base`, which would drop the history, so such a wrapper must be the outermost one.
template <class Base>
class WithHistory : detail::ExpectWrappable<Base>, protected Base {
 public:
  using Base::backend;
  using Base::device;
  using Base::forward;
  using Base::prepare;
  using Base::reserve;
  using Base::reset;
  using Base::update;

  /// Adds the data of a base metric, such as one that was reduced over ranks.
  void merge(const Base& other) { Base::merge(other); }

 protected:
  /// \private
  explicit WithHistory(const Base& metric) : Base(metric) {}
};

}  // namespace syncless
