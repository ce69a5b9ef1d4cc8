/// \file
/// The base classes of metrics, and the macros with which a built-in metric is declared and defined.
#pragma once

#include "syncless/core/any_metric.hpp"
#include "syncless/core/detail/copied_on_move.hpp"
#include "syncless/core/nan_strategy.hpp"

/// Declares the name, the options and the constructor of a built-in metric, inside its class.
#define SYNCLESS_METRIC(Name, OptionsType)         \
  static constexpr std::string_view kName = #Name; \
  using Options = OptionsType;                     \
  SYNCLESS_LAZY explicit Name(const Options& options = {})

/// Defines that constructor, in the .ipp file. The expression after the name says what the metric accumulates and
/// computes. It can use `kName`, `options`, and the names in `syncless::detail`.
#define SYNCLESS_DEFINE(Name, ...)                 \
  SYNCLESS_LAZY Name::Name(const Options& options) \
      : Parent([&] {                               \
          using namespace detail;                  \
          return __VA_ARGS__;                      \
        }()) {}                                    \
  static_assert(true)

namespace syncless {
namespace detail {

/// `Result` is a tensor, `Results`, or a struct whose `from` takes the tensors in order.
template <class Result>
Result result_as(Results all) {  // NOLINT(performance-unnecessary-value-param): one branch returns it
  if constexpr (std::is_same_v<Result, Results>) {
    return all;
  } else if constexpr (std::is_same_v<Result, at::Tensor>) {
    return only_tensor(all);
  } else {
    std::vector<at::Tensor> parts;
    for (const Results::Entry& entry : all) parts.push_back(entry.second);
    return Result::from(parts);
  }
}

/// Holds for strings, if the header that declares `input_of_strings` has been included.
template <class Preds, class Target>
concept AreStrings = requires(const AnyMetric& metric, const Preds& preds, const Target& target) {
  input_of_strings(metric, preds, target, Weight());
};

/// A base of the wrappers that derive from what they wrap. It makes the compiler's first error a readable one.
template <class Base>
struct ExpectWrappable {
  static_assert(std::is_convertible_v<Base*, AnyMetric*>,
                "syncless: a wrapper takes a metric or a collection; MinMaxMetric and MetricTracker must come last");
};

}  // namespace detail

/// Adds `compute` and `forward`, which return `Result`, to the class `Base`.
template <class Result, class Base>
class TypedMetric : public Base {
 public:
  using Base::Base;

  /// Returns the result of all data since the last reset, in new float64 tensors on the host.
  ///
  /// It waits for the device once, or twice if the metric keeps samples. It throws if an update had bad values.
  Result compute() const { return convert_(this->results()); }

  /// Starts to copy the state to the host. Only `get()` of what this returns can wait.
  Pending<Result> compute_async() const { return this->results_async().then(std::function<Result(Results)>(convert_)); }

  /// Returns the result on the state's device, without waiting. It is NaN where `compute()` would throw.
  Result compute_on_device() const { return convert_(this->results_on_device()); }

  /// Adds a batch as `update` does, and returns the result of this batch alone as `compute_on_device` would.
  Result forward(const Input& first, const Input& second = {}, const Input& third = {}, const Input& fourth = {},
                 const Input& fifth = {}) {
    Result result;
    this->forward_results({&first, &second, &third, &fourth, &fifth},
                          [&](Results all) { result = convert_(std::move(all)); });
    return result;
  }

  /// Does the same with the strings that a `TextMetric` takes.
  template <class Preds, class Target>
    requires detail::AreStrings<Preds, Target>
  Result forward(const Preds& preds, const Target& target, const Weight& weight = {}) {
    const auto strings = input_of_strings(static_cast<const AnyMetric&>(*this), preds, target, weight);
    return forward(strings.input, strings.input, weight);
  }

 protected:
  using Parent = TypedMetric;  // `SYNCLESS_DEFINE` calls the constructor of this.

  /// \private Replaces the function that makes a `Result` of the named tensors.
  void convert_by(std::function<Result(Results)> convert) { convert_ = std::move(convert); }

 private:
  detail::CopiedOnMove<std::function<Result(Results)>> convert_{detail::result_as<Result>};
};

/// Any single metric. A `Metric` holds any of its subclasses by value.
///
/// Its `compute` returns a tensor. If the metric that it holds has several results, call `results()` instead.
class Metric : public TypedMetric<at::Tensor, AnyMetric> {
 public:
  using TypedMetric::TypedMetric;

 protected:
  using Parent = Metric;
};

/// A metric of one input.
class ValueMetric : public Metric {
 public:
  using Metric::Metric;
  /// \private
  explicit ValueMetric(const detail::MetricDefinition& definition) : Metric(definition, {"value"}) {}

  /// Adds a batch without waiting. See `AnyMetric::update`.
  void update(const Input& value, const Weight& weight = std::nullopt) { Metric::update(value, weight); }

 protected:
  using Parent = ValueMetric;
};

/// A metric of predictions and their targets.
class PairMetric : public Metric {
 public:
  using Metric::Metric;
  /// \private
  explicit PairMetric(const detail::MetricDefinition& definition) : Metric(definition, {"preds", "target"}) {}

  /// Adds a batch without waiting. See `AnyMetric::update`.
  void update(const Input& preds, const Input& target, const Weight& weight = std::nullopt) {
    Metric::update(preds, target, weight);
  }

 protected:
  using Parent = PairMetric;
};

}  // namespace syncless
