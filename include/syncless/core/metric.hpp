#pragma once

#include <functional>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "syncless/core/metric_set.hpp"

namespace syncless {
namespace detail {

/// `Result` is a tensor, `Results`, or a struct whose `from` takes the tensors in order.
template <class Result>
Result result_as(Results all) {  // NOLINT(performance-unnecessary-value-param): one branch returns it
  if constexpr (std::is_same_v<Result, Results>) {
    return all;
  } else if constexpr (std::is_same_v<Result, at::Tensor>) {
    TORCH_CHECK(all.size() == 1, "Metric: compute on a plain Metric gives one tensor, got ", all.size(), " (",
                c10::Join(", ", all.names()), "): call results()");
    return all.begin()->second;
  } else {
    std::vector<at::Tensor> parts;
    for (const Results::Entry& entry : all) parts.push_back(entry.second);
    return Result::from(parts);
  }
}

/// For wrappers that derive from what they wrap. It makes the first error a readable one.
template <class Base>
struct ExpectWrappable {
  static_assert(std::is_convertible_v<Base*, MetricSet*>,
                "syncless: a wrapper takes a metric or a collection; MinMaxMetric and MetricTracker must come last");
};

/// The calls that give a result, for each type of it.
template <class Result, class Base>
class Giving : public Base {
 public:
  using Base::Base;

  /// New float64 host tensors. Waits once, or twice with kept samples, and reports bad values.
  Result compute() const { return (*convert_)(this->results()); }

  /// Starts to copy the state to the host. Only `get()` of what this returns can wait.
  Pending<Result> compute_async() const { return this->results_async().then(*convert_); }

  /// The same result on the state's device, without waiting. It is NaN where `compute()` would throw.
  Result compute_on_device() const { return (*convert_)(this->results_on_device()); }

  /// Like `update`, and gives the result of this batch alone as `compute_on_device` would.
  Result forward(const Input& first, const Input& second = {}, const Input& third = {}, const Input& fourth = {}) {
    return this->forward_results(this->used({&first, &second, &third, &fourth}), *convert_);
  }

 protected:
  void convert_by(std::function<Result(Results)> convert) {
    convert_ = std::make_shared<const Convert>(std::move(convert));
  }

 private:
  using Convert = std::function<Result(Results)>;
  CopiedOnMove<std::shared_ptr<const Convert>> convert_ = std::make_shared<const Convert>(result_as<Result>);
};

}  // namespace detail

/// Holds any metric, collection or wrapper by value, except `MinMaxMetric` and `MetricTracker`. It gives `results()`.
using AnyMetric = detail::MetricSet;

/// Any metric. A `Metric` holds any of its subclasses by value. A copy is independent.
class Metric : public detail::Giving<at::Tensor, detail::MetricSet> {
 public:
  explicit Metric(detail::Recipe recipe) : Giving(std::move(recipe)) {}

  /// `inputs` names the arguments of `update` before the weight.
  Metric(const detail::Definition& definition, std::vector<std::string> inputs)
      : Metric(detail::Recipe(definition, std::move(inputs))) {}
};

/// A metric of one input.
class ValueMetric : public Metric {
 public:
  explicit ValueMetric(const detail::Definition& definition) : Metric(definition, {"value"}) {}

  void update(const Input& value, const Weight& weight = std::nullopt) { Metric::update(value, weight); }
};

/// A metric of predictions and their targets.
class PairMetric : public Metric {
 public:
  explicit PairMetric(const detail::Definition& definition) : Metric(definition, {"preds", "target"}) {}

  void update(const Input& preds, const Input& target, const Weight& weight = std::nullopt) {
    Metric::update(preds, target, weight);
  }
};

}  // namespace syncless
