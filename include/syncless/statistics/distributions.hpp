// Counts of values by range.
#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

#include "syncless/core/batch.hpp"
#include "syncless/statistics/ladder.hpp"

namespace syncless::detail {

/// Counts below the first edge, in each bin, and above the last edge. The last bin includes its upper edge.
class BinCounts : public Statistic {
 public:
  BinCounts(std::string_view metric, NanStrategy nan_strategy, Ladder edges)
      : Statistic(metric, nan_strategy, "bin counts"), edges_(std::move(edges)) {
    identify("edges", edges_.rungs());
  }

  void accumulate(Batch& batch) const override {
    const Number value = batch.value(0);
    const Scale scale = scale_of(batch.input(0), false);
    batch.add_to_cell(
        counts_, 0, edges_.reached_by(value, scale, /*is_inside=*/false) - (value == scale.of(edges_.rungs().back())));
  }

  at::Tensor read(const Fields& fields) const { return fields[counts_][0]; }

 private:
  Ladder edges_;
  FieldId counts_ = table(1, edges_.size() + 1);
};

/// Counts by the leading bits of the value as a float32. A bucket's middle is within 1/128 of all that it holds.
class BucketCounts : public Statistic {
 public:
  static constexpr int64_t kBuckets = int64_t{1} << (31 - kBucketShift);

  struct Summary {
    at::Tensor counts;  // ascending: `kBuckets` for negative values, and as many for the others
    at::Tensor least;
    at::Tensor greatest;
  };

  BucketCounts(std::string_view metric, NanStrategy nan_strategy) : Statistic(metric, nan_strategy, "bucket counts") {}

  void accumulate(Batch& batch) const override {
    const Number value = batch.value(0);
    if (batch.input(0).dtype() == at::kDouble) batch.flag(too_large_, isfinite(value) && abs(value) > 3.4e38);
    batch.add_to_cell(counts_, 0, select(value < 0, kBuckets - 1 - bucket_of(value), kBuckets + bucket_of(value)));
    batch.add(least_, value);
    batch.add(greatest_, value);
  }

  Summary read(const Fields& fields) const { return {fields[counts_][0], fields[least_], fields[greatest_]}; }

 private:
  FieldId counts_ = table(1, 2 * kBuckets);
  FieldId least_ = field(Merge::min);
  FieldId greatest_ = field(Merge::max);
  ProblemId too_large_ = problem("value must be infinite or at most 3.4e38 in size", "Scale the values down");
};

}  // namespace syncless::detail
