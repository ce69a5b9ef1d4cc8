#pragma once

#include <string_view>

#include "syncless/core/batch.hpp"
#include "syncless/core/definition.hpp"

namespace syncless::detail {

/// The least or the greatest value that had a weight.
class Extreme : public Statistic {
 public:
  Extreme(std::string_view metric, NanStrategy nan_strategy, Merge merge)
      : Statistic(metric, nan_strategy, "Extreme", merge), extreme_(field(merge)) {}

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
