#pragma once

#include <string_view>

#include "syncless/detail/runtime/definition.hpp"

namespace syncless::detail {

/// The least or the greatest value that had a weight.
class Extreme : public Statistic {
 public:
  Extreme(std::string_view metric, NanStrategy nan_strategy, Merge merge, int64_t outputs = 1)
      : Statistic(metric, nan_strategy, merge == Merge::min ? "minimum" : "maximum"),
        extreme_(merge == Merge::min ? min("extreme") : max("extreme")) {
    use_outputs(outputs);
  }

  void accumulate(Pass& pass) const override {
    pass.add(extreme_, pass.value(0));
    pass.count(weight_);
  }

  at::Tensor read(const FieldValues& fields) const { return nan_unless(fields[weight_].gt(0), fields[extreme_]); }

 private:
  Field extreme_;
  Field weight_ = sum("weight");  // an infinite extreme does not tell whether there was data
};

}  // namespace syncless::detail
