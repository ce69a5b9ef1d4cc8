// What is known of two labellings from their table of counts, with a row for each target and a column for each
// prediction.
#pragma once

#include <ATen/ops/xlogy.h>

#include <cstdint>
#include <optional>
#include <string_view>

#include "syncless/core/metric.hpp"
#include "syncless/statistics/multiclass_counts.hpp"

namespace syncless {

struct ContingencyOptions {
  /// Above every label of either input.
  int64_t num_classes = 0;
  std::optional<int64_t> ignore_index = std::nullopt;
  int64_t class_dim = 1;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

namespace detail {

struct Contingency {
  explicit Contingency(const at::Tensor& counts)
      : cells(counts), rows(counts.sum(1)), columns(counts.sum(0)), total(rows.sum()) {}

  /// In nats, and exactly 0 for one class.
  static at::Tensor entropy_of(const at::Tensor& counts) {
    const at::Tensor shares = counts / counts.sum();
    return 0 - at::xlogy(shares, shares).sum();
  }

  /// The counts that independent labellings would have.
  at::Tensor expected() const { return (rows / total).outer(columns); }
  at::Tensor mutual_information() const {
    return (at::xlogy(cells, cells / expected()).nansum() / total).clamp_min_(0);
  }

  at::Tensor cells;
  at::Tensor rows;
  at::Tensor columns;
  at::Tensor total;
};

/// `kScore` takes a `Contingency` and the options. Without data the result is NaN.
template <ClassName kName, class OptionsType, auto kScore, bool kNeedsHost = false>
struct ContingencyMetric : PairMetric {
  using Options = OptionsType;
  explicit ContingencyMetric(const Options& options = {}) : PairMetric(definition_of(options)) {}

 private:
  static Definition definition_of(const Options& options) {
    if constexpr (requires { options.beta; }) expect_positive(kName, "beta", options.beta);
    Definition definition = define(kName, ClassPairs(kName, options), [=](const at::Tensor& counts) {
      const Contingency table(counts);
      return nan_unless(table.total.gt(0), kScore(table, options));
    });
    definition.needs_host = kNeedsHost;
    return definition;
  }
};

}  // namespace detail
}  // namespace syncless
