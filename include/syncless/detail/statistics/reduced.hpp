// Statistics of one number for each sample: their sum and weight, or each of them.
#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

#include "syncless/detail/statistics/kept_values.hpp"
#include "syncless/metrics/choices.hpp"

namespace syncless::detail {

class ReducedStatistic : public Statistic {
 public:
  Reduction reduction() const { return reduction_; }

  NamedTensors read(const FieldValues& fields) const {
    return keeps_samples() ? each_.read(fields) : NamedTensors{{"sum", fields[first_]}, {"weight", fields[second_]}};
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

  /// Comes before any other temporaries.
  void make_room(const Temporaries& temporaries, at::IntArrayRef samples) const {
    if (keeps_samples()) each_.extend(temporaries, at::kDouble, samples);
  }

  /// The index of the first temporary after `make_room`.
  int first_own_temporary(const Pass& pass) const { return pass.temporary(keeps_samples() ? 2 : 0); }

  /// In a sum or mean, the value counts `times` times.
  void add_result(Pass& pass, const Number& value, const Number& times = 1) const {
    if (keeps_samples()) return each_.add(pass, value);
    pass.add(first_, times * value);
    pass.add(second_, times);
  }

 private:
  Field declare_one() { return reduction_ == Reduction::none ? kept({}, at::kChar) : sum("total"); }

  Reduction reduction_;
  Field first_ = declare_one();
  Field second_ = declare_one();
  MaskedValues each_{first_, second_};
};

template <class Concrete>
MetricDefinition define_reduced(std::string_view name, Concrete statistic) {
  if (statistic.keeps_samples()) return define_values(name, std::move(statistic));
  const bool is_mean = statistic.reduction() == Reduction::mean;
  return define(name, std::move(statistic),
                [=](const NamedTensors& sums) { return is_mean ? sums[0].second / sums[1].second : sums[0].second; });
}

}  // namespace syncless::detail
