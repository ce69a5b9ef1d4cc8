#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "syncless/core/one_or_each.hpp"
#include "syncless/wrappers/parts.hpp"

namespace syncless {

struct MetricTrackerOptions {
  /// Whether higher is better: for all results, or for each in order. Only `best_metric` needs it.
  OneOrEach<bool> maximize = {};
};

struct BestMetric {
  double value;
  /// Counted from 0; the earliest of equals. It is -1, and the value NaN, if no step has a number.
  int64_t step;
};

/// A metric or collection over several steps, such as epochs. Its calls are about the current step, and each earlier
/// one keeps a copy of the state.
template <class Base>
class MetricTracker : detail::ExpectWrappable<Base>, private Base {
 public:
  explicit MetricTracker(const Base& metric, MetricTrackerOptions options = {})
      : Base(metric), options_(std::move(options)) {
    metric.recipe_for(class_name());  // refuses one with data
  }

  using Base::backend;
  using Base::compute;
  using Base::compute_async;
  using Base::compute_on_device;
  using Base::device;
  using Base::forward;
  using Base::prepare;
  using Base::reserve;
  using Base::reset;
  using Base::results;
  using Base::update;

  /// Starts a step without waiting. The first step also starts with its first update.
  void increment() {
    if (n_steps() > 0) earlier_.push_back(*this);
    reset();
    has_started_ = true;
  }

  int64_t n_steps() const {
    return static_cast<int64_t>(earlier_.size()) + (has_started_ || Base::holds_data() ? 1 : 0);
  }

  void reset_all() {
    reset();
    earlier_.clear();
    has_started_ = false;
  }

  void to(at::Device device) {
    for (detail::MetricSet& step : earlier_) step.to(device);
    Base::to(device);
  }

  /// Adds the data of a base metric, such as one reduced over ranks, to the current step.
  void merge(const Base& other) { Base::merge(other); }

  /// Every result, with a first dimension of steps. Waits for each step.
  Results compute_all() const {
    TORCH_CHECK(n_steps() > 0, class_name(), ": compute_all needs a step, got none: call increment or update first");
    const detail::PlainMode plain;
    std::vector<detail::Parts> steps;
    const auto add = [&](const Results& step) { steps.emplace_back(step.begin(), step.end()); };
    for (const detail::MetricSet& step : earlier_) add(step.results());
    add(results());
    return Results(detail::stacked(class_name(), steps));
  }

  /// Of the result with this name, which one that stands alone does not need.
  BestMetric best_metric(std::string_view name = "") const {
    const Results all = compute_all();
    const at::Tensor history = name.empty() && all.size() == 1 ? all.begin()->second : all[name];
    TORCH_CHECK_VALUE(history.numel() == n_steps(), class_name(), ": best_metric needs a single number, got the shape ",
                      history.sizes().slice(1));
    const double sign = maximizes(all, history) ? 1 : -1;
    BestMetric best{detail::kNan, -1};
    for (int64_t step = 0; step < history.numel(); ++step) {
      const double value = history.const_data_ptr<double>()[step];
      if (!detail::is_nan(value) && (best.step < 0 || sign * value > sign * best.value)) best = {value, step};
    }
    return best;
  }

  // For checkpoints.

  std::string class_name() const { return "MetricTracker"; }
  std::string description() const { return class_name() + '\n' + Base::description(); }

  std::vector<at::Tensor> stored_tensors() const {
    std::vector<at::Tensor> tensors;
    const auto add = [&](const std::vector<at::Tensor>& step) {
      tensors.insert(tensors.end(), step.begin(), step.end());
    };
    for (const detail::MetricSet& step : earlier_) add(step.stored_tensors());
    if (n_steps() > 0) add(Base::stored_tensors());
    return tensors;
  }

  void load_stored_tensors(std::span<const at::Tensor> tensors) {
    if (tensors.empty()) return reset_all();
    const size_t for_each = detail::stored_tensor_count(Base::blueprint());
    std::vector<detail::MetricSet> earlier;
    for (; for_each > 0 && tensors.size() > for_each; tensors = tensors.subspan(for_each))
      earlier.emplace_back(Base::blueprint().recipe()).load_stored_tensors(tensors.first(for_each));
    Base::load_stored_tensors(tensors);
    earlier_ = std::move(earlier);
    has_started_ = true;
  }

 private:
  bool maximizes(const Results& all, const at::Tensor& history) const {
    const std::vector<bool>& each = options_.maximize.values;
    TORCH_CHECK_VALUE(each.size() == 1 || each.size() == all.size(), class_name(),
                      ": maximize must be one bool, or one for each of the ", all.size(), " results, got ",
                      each.size());
    const auto is_chosen = [&](const Results::Entry& entry) { return entry.second.is_same(history); };
    return options_.maximize[std::find_if(all.begin(), all.end(), is_chosen) - all.begin()];
  }

  MetricTrackerOptions options_;
  std::vector<detail::MetricSet> earlier_;
  bool has_started_ = false;
};

}  // namespace syncless
