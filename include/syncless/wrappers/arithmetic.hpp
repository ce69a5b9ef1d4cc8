// Metrics that are functions of other metrics.
#pragma once

#include "syncless/core/metric.hpp"

namespace syncless {

/// A function of other metrics of the same inputs. Arithmetic on metrics makes one.
///
/// It takes copies of its operands, which must hold no data, so update this metric and not them. Like the members of a
/// collection, they are updated in one pass and share equal state.
///
/// ```cpp
/// auto range = sl::MaxMetric() - sl::MinMetric();
/// range.update(at::tensor({1.0, 4.0, 2.0}));
/// range.compute();  // => 3
/// ```
class CompositionalMetric : public Metric {
 public:
  /// Gets the result of each operand, in float64 and on any device. It must not wait.
  using Function = std::function<at::Tensor(const std::vector<at::Tensor>&)>;
  /// \private
  static constexpr const char* kName = "CompositionalMetric";

  /// Makes the metric whose result is `function` of the results of the operands.
  SYNCLESS_API CompositionalMetric(Function function, const std::vector<Metric>& operands);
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

/// Returns the metric whose result is the sum of two metrics, or of a metric and a number.
template <class A, class B>
  requires detail::MetricOperands<A, B>
CompositionalMetric operator+(const A& a, const B& b) {
  return detail::composed(std::plus(), a, b);
}

/// Returns the metric whose result is the difference of two metrics, or of a metric and a number.
template <class A, class B>
  requires detail::MetricOperands<A, B>
CompositionalMetric operator-(const A& a, const B& b) {
  return detail::composed(std::minus(), a, b);
}

/// Returns the metric whose result is the product of two metrics, or of a metric and a number.
template <class A, class B>
  requires detail::MetricOperands<A, B>
CompositionalMetric operator*(const A& a, const B& b) {
  return detail::composed(std::multiplies(), a, b);
}

/// Returns the metric whose result is the quotient of two metrics, or of a metric and a number.
template <class A, class B>
  requires detail::MetricOperands<A, B>
CompositionalMetric operator/(const A& a, const B& b) {
  return detail::composed(std::divides(), a, b);
}

/// Returns the metric whose result is the negative of that of `a`.
inline CompositionalMetric operator-(const Metric& a) { return detail::composed(std::negate(), a); }

/// Returns the metric whose result is the absolute value of that of `a`.
inline CompositionalMetric abs(const Metric& a) {
  return detail::composed([](const at::Tensor& x) { return x.abs(); }, a);
}

/// Returns the metric whose result is that of `base` to this power.
inline CompositionalMetric pow(const Metric& base, double exponent) {
  return detail::composed([=](const at::Tensor& x) { return x.pow(exponent); }, base);
}

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/wrappers/arithmetic.ipp")
