// These statistics count how many values fall into each of a set of ranges.
#pragma once

#include "syncless/detail/runtime/definition.hpp"
#include "syncless/detail/statistics/threshold_search.hpp"

namespace syncless::detail {

/// Counts the values below the first edge, in each bin, and above the last edge. The last bin includes its upper edge.
class BinCounts : public Statistic {
 public:
  BinCounts(std::string_view metric, NanStrategy nan_strategy, ThresholdSearch edges)
      : Statistic(metric, nan_strategy, "bin counts"), edges_(std::move(edges)) {
    identify("edges", edges_.thresholds());
  }

  void accumulate(Pass& pass) const override {
    const Number value = pass.value(0);
    const Scale scale = scale_of(pass.input(0), false);
    pass.add_to_cell(
        counts_, 0,
        edges_.reached_by(value, scale, /*is_inside=*/false) - (value == scale.of(edges_.thresholds().back())));
  }

  at::Tensor read(const FieldValues& fields) const { return fields[counts_][0]; }

 private:
  ThresholdSearch edges_;
  Field counts_ = table("counts", 1, edges_.size() + 1);
};

/// Counts values by their leading bits as float32. The middle of a bucket is within 1/128 of every value that it holds.
class BucketCounts : public Statistic {
 public:
  static constexpr int64_t kBuckets = int64_t{1} << (31 - kBucketShift);

  struct Summary {
    at::Tensor counts;  ///< They ascend, with `kBuckets` for negative values and as many for the others.
    at::Tensor least;
    at::Tensor greatest;
  };

  BucketCounts(std::string_view metric, NanStrategy nan_strategy) : Statistic(metric, nan_strategy, "bucket counts") {}

  void accumulate(Pass& pass) const override {
    const Number value = pass.value(0);
    if (pass.input(0).dtype() == at::kDouble) pass.flag(too_large_, isfinite(value) && abs(value) > 3.4e38);
    pass.add_to_cell(counts_, 0, select(value < 0, kBuckets - 1 - bucket_of(value), kBuckets + bucket_of(value)));
    pass.add(least_, value);
    pass.add(greatest_, value);
  }

  Summary read(const FieldValues& fields) const { return {fields[counts_][0], fields[least_], fields[greatest_]}; }

 private:
  Field counts_ = table("counts", 1, 2 * kBuckets);
  Field least_ = min("least");
  Field greatest_ = max("greatest");
  BadValue too_large_ = bad_value("value must be infinite or at most 3.4e38 in size", "Scale the values down");
};

}  // namespace syncless::detail
