// The weighted sum of a formula of the inputs, and the sum of the weights.
#pragma once

#include <concepts>
#include <string_view>
#include <vector>

#include "syncless/core/batch.hpp"
#include "syncless/core/statistic.hpp"
#include "syncless/formula/steps.hpp"

namespace syncless::detail {

template <class Function>
concept ValueFormula = requires(Function function, Number value) { function(value); };

template <class Function>
concept PairFormula = requires(Function function, Number value) { function(value, value); };

/// A function of one or two numbers, run once and kept as steps, so that nothing it refers to must live on.
class Formula {
 public:
  /// A user's formula has no name, and is known by its steps.
  template <class Function>
    requires ValueFormula<Function> || PairFormula<Function>
  explicit Formula(Function function, std::string_view name = "") : arity_(PairFormula<Function> ? 2 : 1), name_(name) {
    const Number first(leaf(Op::input, 0));
    if constexpr (PairFormula<Function>) {
      steps_.add(Number(function(first, Number(leaf(Op::input, 1)))).node);
    } else {
      steps_.add(Number(function(first)).node);
    }
  }

  std::string name() const { return name_.empty() ? spelled(checksum(steps_.fingerprint())) : name_; }

  Number of(Batch& batch) const {
    std::vector<NodePtr> inputs(arity_);
    for (int i = 0; i < arity_; ++i) inputs[i] = batch.value(i).node;
    return Number(substitute(steps_.steps(), inputs));
  }

 private:
  int arity_;
  std::string name_;
  StepList steps_;
};

struct Sums {
  at::Tensor sum;
  at::Tensor weight;
};

inline at::Tensor sum_result(const Sums& sums) { return sums.sum; }
inline at::Tensor mean_result(const Sums& sums) { return sums.sum / sums.weight; }

/// The base of statistics that add one term at each position.
class SumStatistic : public Statistic {
 public:
  Sums read(const Fields& fields) const { return {fields[sum_], fields[weight_]}; }

 protected:
  using Statistic::Statistic;

  void add_term(Batch& batch, const Number& term, const Mask& counts = Mask(true)) const {
    batch.add(sum_, term, counts);
    batch.count(weight_, counts);
  }

 private:
  FieldId sum_ = field(Merge::sum);
  FieldId weight_ = field(Merge::sum);
};

class WeightedSum : public SumStatistic {
 public:
  WeightedSum(std::string_view metric, NanStrategy nan_strategy, const Formula& formula, int64_t outputs = 1,
              const char* option = "num_outputs")
      : SumStatistic(metric, nan_strategy, "weighted sum"), formula_(formula) {
    identify("formula", formula.name());
    use_groups(metric, outputs, option);
  }

  void accumulate(Batch& batch) const override { add_term(batch, formula_.of(batch)); }

 private:
  Formula formula_;
};

}  // namespace syncless::detail
