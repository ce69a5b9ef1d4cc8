// These statistics find one number for each sample. They keep either the weighted sum of the numbers, or every one.
#pragma once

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

  /// Throws if every sample's number is kept and the weight of the samples is not a bool mask.
  void expect_fitting_weight(const Call& call) const {
    if (keeps_samples()) call.expect_mask();
  }

  /// Adds the temporaries that keep each sample's number. Call it before adding any others.
  void make_room(const Temporaries& temporaries, at::IntArrayRef samples) const {
    if (keeps_samples()) each_.extend(temporaries, at::kDouble, samples);
  }

  /// Returns the index of the first temporary after those of `make_room`.
  int first_own_temporary(const Pass& pass) const { return pass.temporary(keeps_samples() ? 2 : 0); }

  /// Adds the number of a sample. In a sum or mean, it counts `times` times.
  void add_result(Pass& pass, const Number& value, const Number& times = 1) const {
    if (keeps_samples()) return each_.add(pass, value);
    pass.add(first_, times * value);
    pass.add(second_, times);
  }

 private:
  Field declare_one() { return reduction_ == Reduction::none ? kept({}, at::kChar) : sum("total"); }

  Reduction reduction_;
  /// The two fields are the sum and its weight, or else the kept values and their mask.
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
