#pragma once

#include <ATen/ops/fmax.h>
#include <ATen/ops/fmin.h>

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "syncless/statistics/extreme.hpp"
#include "syncless/wrappers/parts.hpp"

namespace syncless {
namespace detail {

/// The highest and lowest of each of a metric's results so far.
class ResultExtremes {
 public:
  explicit ResultExtremes(const MetricSet& base) : extremes_(recipe_of(base.recipe_for(kName))) {}

  MetricSet& state() { return extremes_; }
  const MetricSet& state() const { return extremes_; }

  void add(const Results& values, at::Device device) {
    const PlainMode plain;
    if (extremes_.device() != device) extremes_.to(device);
    const at::Tensor all = moved(numbers_of(values), device);
    extremes_.update(values.size() > 1 ? all.unsqueeze(0) : all);
  }

  /// `earlier` is a result of `state()`, on the device of `values`.
  static Results shown(const Results& values, const Results& earlier, bool has_names) {
    const PlainMode plain;
    const at::Tensor now = numbers_of(values);
    const at::Tensor highest = at::fmax(earlier["max"], now);
    const at::Tensor lowest = at::fmin(earlier["min"], now);
    Parts parts;
    for (const auto& [name, value] : values) {
      const auto i = static_cast<int64_t>(parts.size() / 3);
      for (const auto& [part, tensor] :
           {std::pair{"raw", value}, {"max", highest[i].clone()}, {"min", lowest[i].clone()}})
        parts.emplace_back(joined(has_names ? name : "", part), tensor);
    }
    return Results(std::move(parts));
  }

 private:
  static constexpr const char* kName = "MinMaxMetric";

  static at::Tensor numbers_of(const Results& values) {
    std::vector<at::Tensor> numbers;
    for (const auto& [name, value] : values) {
      TORCH_CHECK_VALUE(value.numel() == 1, kName, ": base_metric must give single numbers, got the shape ",
                        value.sizes(), " for ", name);
      numbers.push_back(value.squeeze());
    }
    return at::stack(numbers);
  }

  static Recipe recipe_of(const Recipe& base) {
    TORCH_CHECK_VALUE(!base.members.empty(), kName, ": base_metric must have a member, got none: call add first");
    const int64_t count = numbers_of(results_without_data(base)).numel();
    Recipe recipe(kName, {"value", "weight"});
    for (const auto& [name, merge] : {std::pair{"max", Merge::max}, {"min", Merge::min}})
      recipe.include(name,
                     {define(kName, Extreme(kName, NanStrategy::ignore, merge, count), std::identity()), {"value"}});
    return recipe;
  }

  MetricSet extremes_;
};

}  // namespace detail

/// A metric or collection of single numbers, and the extremes of all that its `compute` calls gave. The results are
/// "raw", "max" and "min", after each name if there are several. A NaN is no extreme.
template <class Base>
class MinMaxMetric : detail::ExpectWrappable<Base>, private Base {
 public:
  explicit MinMaxMetric(const Base& base_metric) : Base(base_metric), extremes_(base_metric) {}

  using Base::backend;
  using Base::device;
  using Base::prepare;
  using Base::reserve;
  using Base::update;

  /// Gives what the base gives, and leaves the extremes alone.
  using Base::forward;

  /// Forgets the data and keeps the extremes, as between epochs.
  using Base::reset;

  void reset_all() {
    reset();
    extremes_.state().reset();
  }

  void to(at::Device device) {
    Base::to(device);
    extremes_.state().to(device);
  }

  /// Adds the data of a base metric, such as one reduced over ranks.
  void merge(const Base& other) { Base::merge(other); }

  Results compute() {
    // Being earlier on the stream, this copy has arrived when the base's has.
    const Pending<Results> earlier = extremes_.state().results_async();
    const Results values = Base::results();
    extremes_.add(values, device());
    return detail::ResultExtremes::shown(values, earlier.get(), has_names(values, Base::class_name()));
  }

  Results compute_on_device() {
    const Results values = Base::results_on_device();
    extremes_.add(values, device());
    return detail::ResultExtremes::shown(values, extremes_.state().results_on_device(),
                                         has_names(values, Base::class_name()));
  }

  /// For state of a fixed size, like `compute_on_device`.
  Pending<Results> compute_async() {
    extremes_.add(Base::results_on_device(), device());
    const Pending<Results> extremes = extremes_.state().results_async();
    return Base::results_async().then([extremes, name = Base::class_name()](const Results& values) {
      return detail::ResultExtremes::shown(values, extremes.get(), has_names(values, name));
    });
  }

  // For checkpoints.

  std::string class_name() const { return extremes_.state().class_name(); }
  std::string description() const { return extremes_.state().description() + Base::description(); }

  std::vector<at::Tensor> stored_tensors() const {
    std::vector<at::Tensor> tensors = Base::stored_tensors();
    tensors.push_back(extremes_.state().stored_tensors()[0]);
    return tensors;
  }

  void load_stored_tensors(std::span<const at::Tensor> tensors) {
    const std::span<const at::Tensor> last = tensors.last(tensors.empty() ? 0 : 1);
    detail::expect_stored_state(extremes_.state().blueprint(), last);
    Base::load_stored_tensors(tensors.first(tensors.size() - 1));
    extremes_.state().load_stored_tensors(last);
  }

 private:
  static bool has_names(const Results& values, const std::string& class_name) { return !values.contains(class_name); }

  detail::ResultExtremes extremes_;
};

}  // namespace syncless
