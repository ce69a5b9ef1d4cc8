#pragma once

#include <string_view>

#include "syncless/core/batch.hpp"
#include "syncless/core/definition.hpp"

namespace syncless::detail {

/// The least or the greatest value that had a weight.
class Extreme : public Statistic {
 public:
  Extreme(std::string_view metric, NanStrategy nan_strategy, Merge merge, int64_t outputs = 1)
      : Statistic(metric, nan_strategy, merge == Merge::min ? "minimum" : "maximum"), extreme_(field(merge)) {
    use_groups(metric, outputs);
  }

  void accumulate(Batch& batch) const override {
    batch.add(extreme_, batch.value(0));
    batch.count(weight_);
  }

  at::Tensor read(const Fields& fields) const { return nan_unless(fields[weight_].gt(0), fields[extreme_]); }

 private:
  FieldId extreme_;
  FieldId weight_ = field(Merge::sum);  // an infinite extreme does not tell whether there was data
};

}  // namespace syncless::detail
