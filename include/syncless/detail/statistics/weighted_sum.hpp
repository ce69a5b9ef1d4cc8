// These statistics keep the weighted sum of a formula of the inputs, and the sum of the weights.
#pragma once

#include "syncless/detail/runtime/definition.hpp"
#include "syncless/formula/detail/steps.hpp"
#include "syncless/formula/detail/trace.hpp"

namespace syncless::detail {

/// A function of one or two numbers. It is run once and kept as steps, so what it refers to need not stay alive.
class Formula {
 public:
  /// A user's formula has no name, so a checksum of its steps identifies it.
  Formula(const Number& traced, int arity, std::string_view name = "") : arity_(arity), name_(name) {
    steps_.add(traced.node);
  }

  template <class Function>
  Formula(Function function, std::string_view name) : Formula(trace(function), PairFormula<Function> ? 2 : 1, name) {}

  bool needs_rows() const { return steps_.uses(detail::needs_rows); }
  std::string name() const { return name_.empty() ? spelled(checksum(steps_.fingerprint())) : name_; }

  Number of(Pass& pass) const {
    std::vector<NodePtr> inputs(arity_);
    for (int i = 0; i < arity_; ++i) inputs[i] = pass.value(i).node;
    return Number(substitute(steps_.steps(), inputs));
  }

 private:
  int arity_;
  std::string name_;
  StepList steps_;
};

template <class T>
struct SumsOf {
  T sum;
  T weight;
};
using Sums = SumsOf<at::Tensor>;

inline constexpr auto sum_result = [](const auto& sums) { return sums.sum; };
inline constexpr auto mean_result = [](const auto& sums) { return sums.sum / sums.weight; };

/// The base of statistics that add one term at each position.
class SumStatistic : public Statistic {
 public:
  template <class Fields>
  SumsOf<ValueIn<Fields>> read(const Fields& fields) const {
    return {fields[sum_], fields[weight_]};
  }

 protected:
  using Statistic::Statistic;

  void add_term(Pass& pass, const Number& term, const Mask& counts = Mask(true)) const {
    pass.add(sum_, term, counts);
    pass.count(weight_, counts);
  }

 private:
  Field sum_ = sum("sum");
  Field weight_ = sum("weight");
};

class WeightedSum : public SumStatistic {
 public:
  WeightedSum(std::string_view metric, NanStrategy nan_strategy, const Formula& formula, int64_t outputs = 1,
              const char* option = "num_outputs")
      : SumStatistic(metric, nan_strategy, "weighted sum"), formula_(formula) {
    identify("formula", formula.name());
    use_outputs(outputs, option);
  }

  void accumulate(Pass& pass) const override { add_term(pass, formula_.of(pass)); }

 private:
  Formula formula_;
};

inline Formula value_formula() { return Formula(std::identity(), "value"); }

inline MetricDefinition define_sum(std::string_view name, NanStrategy nan_strategy, const Formula& formula,
                                   bool is_mean) {
  return define(name, WeightedSum(name, nan_strategy, formula),
                [=](const auto& sums) { return is_mean ? mean_result(sums) : sum_result(sums); });
}

}  // namespace syncless::detail
