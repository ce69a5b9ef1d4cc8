// Metrics with a state of their own, written by users.
#pragma once

#include "syncless/core/metric.hpp"
#include "syncless/core/pass.hpp"

namespace syncless {

/// A string literal as a template argument.
template <size_t kSize>
struct MetricName {
  /// Takes the literal.
  constexpr MetricName(const char (&name)[kSize]) { std::copy_n(name, kSize, text); }

  char text[kSize]{};  ///< The name, with its closing zero.
};

namespace detail {

SYNCLESS_API std::shared_ptr<MetricSpec> custom_spec(std::shared_ptr<const Statistic> statistic,
                                                     std::span<const char* const> inputs,
                                                     std::function<Results(const FieldValues&)> result);

template <class Concrete>
using ResultOf = decltype(std::declval<const Concrete&>().result(std::declval<const FieldValues&>()));

/// Returns the spec of a metric whose statistic derives from `StatisticOf`.
template <class Concrete>
std::shared_ptr<MetricSpec> define_custom(std::string_view name, const typename Concrete::Options& options,
                                          std::optional<NanStrategy> nan_strategy = std::nullopt) {
  static_assert(std::is_same_v<ResultOf<Concrete>, at::Tensor> || std::is_same_v<ResultOf<Concrete>, Results>,
                "syncless: result must return an at::Tensor or Results");
  static_assert(
      std::is_constructible_v<Concrete, std::string_view, decltype(options), NanStrategy>,
      "syncless: a statistic needs `using StatisticOf::StatisticOf;`, and `void accumulate(Pass&) const override`");
  if constexpr (requires { options.nan_strategy; }) nan_strategy = nan_strategy.value_or(options.nan_strategy);
  // It is made outside make_shared, so that the compiler's errors about it stay short.
  Concrete made(name, options, nan_strategy.value_or(NanStrategy()));
  const auto statistic = std::make_shared<const Concrete>(std::move(made));
  return custom_spec(statistic, Concrete::inputs, [statistic](const FieldValues& fields) -> Results {
    if constexpr (std::is_same_v<ResultOf<Concrete>, Results>) {
      return statistic->result(fields);
    } else {
      return {{"", statistic->result(fields)}};
    }
  });
}

}  // namespace detail

/// The metric of a statistic of your own, which derives from `StatisticOf`.
///
/// It has all that a built-in metric has: weights, masks, NaN strategies, fusion in a collection, wrappers,
/// checkpoints, the reduction over ranks, and every back end. `compute` returns what the statistic's `result` does: a
/// tensor, or `Results` for several. That function also runs on the device, so it must not read a value with `item()`.
///
/// ```cpp
/// namespace example {
/// struct LargestError : sl::StatisticOf<> {
///   using StatisticOf::StatisticOf;
///   sl::Field largest = max("largest");
///   void accumulate(sl::Pass& pass) const override { pass.add(largest, sl::abs(pass.value(0) - pass.value(1))); }
///   at::Tensor result(const sl::FieldValues& fields) const { return fields[largest]; }
/// };
/// }  // namespace example
/// ```
/// ```cpp
/// sl::CustomMetric<"LargestError", example::LargestError> metric;
/// metric.update(at::tensor({1.0, 2.0}), at::tensor({1.5, 5.0}));
/// metric.compute();  // => 3
/// ```
template <MetricName kName, std::derived_from<Statistic> Concrete>
class CustomMetric : public TypedMetric<detail::ResultOf<Concrete>, Metric> {
 public:
  using Options = typename Concrete::Options;  ///< The type of its options.

  /// Without `nan_strategy`, it takes the option of that name, or else `NanStrategy::propagate`.
  explicit CustomMetric(const Options& options = {}, std::optional<NanStrategy> nan_strategy = std::nullopt)
      : CustomMetric::TypedMetric(detail::define_custom<Concrete>(kName.text, options, nan_strategy)) {}
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/core/custom_metric.ipp")
