// Metrics that are functions of other metrics of the same inputs. Like a collection's members, the operands are
// updated in one pass and share equal state.
#pragma once

#include <ATen/TensorOperators.h>

#include <concepts>
#include <functional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "syncless/wrappers/parts.hpp"

namespace syncless {

/// Takes copies of its operands, which must hold no data. Update this metric, not them.
class CompositionalMetric : public Metric {
 public:
  using Function = std::function<at::Tensor(const std::vector<at::Tensor>&)>;

  /// `function` gets the result of each operand, in float64 and on any device. It must not wait.
  CompositionalMetric(Function function, const std::vector<Metric>& operands)
      : Metric(recipe_of(std::move(function), operands)) {}

 private:
  static constexpr const char* kName = "CompositionalMetric";

  static detail::Recipe recipe_of(Function function, const std::vector<Metric>& operands) {
    TORCH_CHECK_VALUE(!operands.empty(), kName, ": operands must have a metric, got none");
    detail::Recipe recipe(kName, operands[0].blueprint().recipe().arguments());
    for (const Metric& metric : operands) {
      const detail::Recipe operand = metric.recipe_for(kName);
      recipe.expect_same_arguments(operand);
      recipe.include("", operand);
      recipe.describe("", operand);
    }
    recipe.combine([function = std::move(function)](const std::vector<detail::Parts>& found) {
      std::vector<at::Tensor> values;
      values.reserve(found.size());
      // Copies, which the function may change.
      for (const detail::Parts& parts : found)
        values.push_back(detail::only_part(kName, parts).to(at::kDouble, false, /*copy=*/true));
      return detail::Parts{{"", function(values)}};
    });
    return recipe;
  }
};

namespace detail {

template <class Operation>
CompositionalMetric composed(Operation operation, const Metric& a) {
  return {[=](const std::vector<at::Tensor>& x) { return operation(x[0]); }, {a}};
}

template <class Operation>
CompositionalMetric composed(Operation operation, const Metric& a, const Metric& b) {
  return {[=](const std::vector<at::Tensor>& x) { return operation(x[0], x[1]); }, {a, b}};
}

template <class Operation>
CompositionalMetric composed(Operation operation, const Metric& a, double b) {
  return composed([=](const at::Tensor& x) { return operation(x, b); }, a);
}

template <class Operation>
CompositionalMetric composed(Operation operation, double a, const Metric& b) {
  return composed([=](const at::Tensor& x) { return operation(a, x); }, b);
}

template <class T>
concept MetricOrNumber = std::derived_from<T, Metric> || std::is_arithmetic_v<T>;

template <class A, class B>
concept MetricOperands =
    MetricOrNumber<A> && MetricOrNumber<B> && (std::derived_from<A, Metric> || std::derived_from<B, Metric>);

}  // namespace detail

template <class A, class B>
  requires detail::MetricOperands<A, B>
CompositionalMetric operator+(const A& a, const B& b) {
  return detail::composed(std::plus(), a, b);
}

template <class A, class B>
  requires detail::MetricOperands<A, B>
CompositionalMetric operator-(const A& a, const B& b) {
  return detail::composed(std::minus(), a, b);
}

template <class A, class B>
  requires detail::MetricOperands<A, B>
CompositionalMetric operator*(const A& a, const B& b) {
  return detail::composed(std::multiplies(), a, b);
}

template <class A, class B>
  requires detail::MetricOperands<A, B>
CompositionalMetric operator/(const A& a, const B& b) {
  return detail::composed(std::divides(), a, b);
}

inline CompositionalMetric operator-(const Metric& a) { return detail::composed(std::negate(), a); }

inline CompositionalMetric abs(const Metric& a) {
  return detail::composed([](const at::Tensor& x) { return x.abs(); }, a);
}

inline CompositionalMetric pow(const Metric& base, double exponent) {
  return detail::composed([=](const at::Tensor& x) { return x.pow(exponent); }, base);
}

}  // namespace syncless
