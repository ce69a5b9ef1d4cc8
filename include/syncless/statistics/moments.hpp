#pragma once

#include <string_view>

#include "syncless/core/batch.hpp"
#include "syncless/core/statistic.hpp"

namespace syncless::detail {

/// A field that merges as `Merge::moments`.
struct Moments {
  explicit Moments(const at::Tensor& field)
      : weight(field.select(-1, kWeight)), mean(field.select(-1, kMeanX)), comoment(field.select(-1, kComoment)) {}

  at::Tensor weight;
  at::Tensor mean;
  at::Tensor comoment;
};

class ValueMoments : public Statistic {
 public:
  ValueMoments(std::string_view metric, NanStrategy nan_strategy) : Statistic(metric, nan_strategy, "ValueMoments") {}

  void accumulate(Batch& batch) const override {
    const Number value = batch.value(0);
    batch.add_moments(moments_, value, value);
  }

  Moments read(const Fields& fields) const { return Moments(fields[moments_]); }

 private:
  FieldId moments_ = field(Merge::moments);
};

}  // namespace syncless::detail
