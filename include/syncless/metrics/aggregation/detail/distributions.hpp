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

/// The base of statistics that count values by their leading bits as float32. The middle of a bucket is within 1/128 of
/// every value that it holds.
class BucketStatistic : public Statistic {
 public:
  static constexpr int64_t kBuckets = int64_t{1} << (31 - kBucketShift);

  struct Summary {
    at::Tensor counts;  ///< They ascend, with `kBuckets` for negative values and as many for the others.
    at::Tensor least;
    at::Tensor greatest;
  };

  Summary read(const FieldValues& fields) const { return {fields[counts_][0], fields[least_], fields[greatest_]}; }

 protected:
  using Statistic::Statistic;

  /// A negative value goes to the bucket of `negative_size`.
  void add_value(Pass& pass, const Number& value, const Number& negative_size, const Mask& where) const {
    if (pass.input(0).dtype() == at::kDouble) pass.flag(too_large_, isfinite(value) && abs(value) > 3.4e38);
    pass.add_to_cell(counts_, 0,
                     select(value < 0, kBuckets - 1 - bucket_of(negative_size), kBuckets + bucket_of(value)), 1, where);
    pass.add(least_, value, where);
    pass.add(greatest_, value, where);
  }

 private:
  Field counts_ = table("counts", 1, 2 * kBuckets);
  Field least_ = min("least");
  Field greatest_ = max("greatest");
  BadValue too_large_ = bad_value("value must be infinite or at most 3.4e38 in size", "Scale the values down");
};

class BucketCounts : public BucketStatistic {
 public:
  BucketCounts(std::string_view metric, NanStrategy nan_strategy)
      : BucketStatistic(metric, nan_strategy, "bucket counts") {}

  void accumulate(Pass& pass) const override {
    const Number value = pass.value(0);
    add_value(pass, value, value, Mask(true));
  }
};

/// Counts the infinities apart, and makes every bucket include its lower edge, as the bin of a histogram does.
class FiniteBucketCounts : public BucketStatistic {
 public:
  FiniteBucketCounts(std::string_view metric, NanStrategy nan_strategy)
      : BucketStatistic(metric, nan_strategy, "finite bucket counts") {}

  void accumulate(Pass& pass) const override {
    const Number value = pass.value(0);
    add_value(pass, value, value * (1 - 0x1p-24), isfinite(value));  // The product is the next float32 towards 0.
    pass.count(below_, value == -kInfinity);
    pass.count(above_, value == kInfinity);
  }

  std::tuple<Summary, at::Tensor, at::Tensor> read(const FieldValues& fields) const {
    return {BucketStatistic::read(fields), fields[below_], fields[above_]};
  }

 private:
  Field below_ = sum("below");
  Field above_ = sum("above");
};

}  // namespace syncless::detail
