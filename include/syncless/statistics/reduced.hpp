// Statistics of one number for each sample: their sum and weight, or each of them.
#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

#include "syncless/statistics/kept_values.hpp"

namespace syncless {

enum class Reduction : uint8_t {
  sum,
  mean,
  none,  ///< A number for each sample. Memory grows with the samples.
  elementwise_mean = mean,
};

namespace detail {

class ReducedStatistic : public Statistic {
 public:
  Reduction reduction() const { return reduction_; }

  Parts read(const Fields& fields) const {
    return keeps_samples() ? each_.read(fields) : Parts{{"sum", fields[first_]}, {"weight", fields[second_]}};
  }

 protected:
  ReducedStatistic(std::string_view metric, NanStrategy nan_strategy, std::string_view kind, Reduction reduction)
      : Statistic(metric, nan_strategy, kind), reduction_(reduction) {
    identify("keeps each", keeps_samples());
  }

  /// For a weight that is the samples'.
  void expect_fitting_weight(const Call& call) const {
    if (keeps_samples()) call.expect_mask();
  }

  /// Comes before any other extras.
  void make_room(const Extras& extras, at::IntArrayRef samples) const {
    if (keeps_samples()) each_.extend(extras, at::kDouble, samples);
  }

  /// The index of the first extra after `make_room`.
  int first_own_extra(const Batch& batch) const { return batch.extra(keeps_samples() ? 2 : 0); }

  /// In a sum or mean, the value counts `times` times.
  void add_result(Batch& batch, const Number& value, const Number& times = 1) const {
    if (keeps_samples()) return each_.add(batch, value);
    batch.add(first_, times * value);
    batch.add(second_, times);
  }

 private:
  FieldId declare_one() { return reduction_ == Reduction::none ? kept({}, at::kChar) : field(Merge::sum); }

  Reduction reduction_;
  FieldId first_ = declare_one();
  FieldId second_ = declare_one();
  MaskedValues each_{first_, second_};
};

template <class Concrete>
Definition define_reduced(std::string_view name, Concrete statistic) {
  if (statistic.keeps_samples()) return define_values(name, std::move(statistic));
  const bool is_mean = statistic.reduction() == Reduction::mean;
  return define(name, std::move(statistic),
                [=](const Parts& sums) { return is_mean ? sums[0].second / sums[1].second : sums[0].second; });
}

}  // namespace detail
}  // namespace syncless
