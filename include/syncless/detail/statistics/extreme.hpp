#pragma once

#include "syncless/detail/runtime/definition.hpp"

namespace syncless::detail {

/// Keeps the least or the greatest value, among those whose weight is not 0.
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
  Field weight_ = sum("weight");  ///< This tells whether there was data, which an infinite extreme cannot.
};

}  // namespace syncless::detail
