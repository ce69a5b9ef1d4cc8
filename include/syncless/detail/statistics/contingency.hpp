// Clustering and nominal metrics compare two labellings through a table that counts each pair of labels.
#pragma once

#include <ATen/ops/xlogy.h>

#include "syncless/detail/runtime/definition.hpp"
#include "syncless/detail/statistics/multiclass_counts.hpp"

namespace syncless::detail {

/// A table of counts, with a row for each target and a column for each prediction, and its sums.
struct Contingency {
  explicit Contingency(const at::Tensor& counts)
      : cells(counts), rows(counts.sum(1)), columns(counts.sum(0)), total(rows.sum()) {}

  /// Returns the entropy in nats. It is exactly 0 for one class.
  static at::Tensor entropy_of(const at::Tensor& counts) {
    const at::Tensor shares = counts / counts.sum();
    return 0 - at::xlogy(shares, shares).sum();
  }

  /// Returns the counts that independent labellings would have.
  at::Tensor expected() const { return (rows / total).outer(columns); }
  at::Tensor mutual_information() const {
    return (at::xlogy(cells, cells / expected()).nansum() / total).clamp_min_(0);
  }

  at::Tensor cells;
  at::Tensor rows;
  at::Tensor columns;
  at::Tensor total;
};

/// Defines a metric whose `score` takes a `Contingency` and the options. Without data the result is NaN.
template <class Options, class Score>
MetricDefinition define_contingency(std::string_view name, const Options& options, Score score) {
  if constexpr (requires { options.beta; }) expect_positive(name, "beta", options.beta);
  return define(name, ClassPairs(name, options), [=](const at::Tensor& counts) {
    const Contingency table(counts);
    return nan_unless(table.total.gt(0), score(table, options));
  });
}

}  // namespace syncless::detail
