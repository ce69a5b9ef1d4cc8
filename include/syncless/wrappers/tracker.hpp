#pragma once

#include <ATen/ops/full_like.h>

#include <algorithm>
#include <cstdint>
#include <map>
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
    forget_results();
    has_started_ = false;
  }

  void to(at::Device device) {
    for (detail::MetricSet& step : earlier_) step.to(device);
    Base::to(device);
  }

  /// Adds the data of a base metric, such as one reduced over ranks, to the current step.
  void merge(const Base& other) { Base::merge(other); }

  /// Every result, with a first dimension of steps. It waits for the current step, and once for each earlier one.
  /// Bad values throw if they are in the current step. An earlier step cannot be reset, so there they give NaN and one
  /// warning.
  Results compute_all() const {
    const Results current = current_results();
    std::vector<detail::Parts> steps;
    steps.reserve(finished_.size() + 1);
    for (const Results& step : finished_) steps.emplace_back(step.begin(), step.end());
    steps.emplace_back(current.begin(), current.end());
    const detail::PlainMode plain;
    for (detail::Parts& step : steps) {
      if (!step.empty()) continue;
      for (const auto& [name, tensor] : current) step.emplace_back(name, at::full_like(tensor, detail::kNan));
    }
    return Results(detail::stacked(class_name(), steps), Base::blueprint().class_names());
  }

  /// Of the result with this name, which one that stands alone does not need. It looks at each earlier step only once.
  BestMetric best_metric(std::string_view name = "") const {
    const Results current = current_results();
    const at::Tensor chosen = name.empty() && current.size() == 1 ? current.begin()->second : current[name];
    const auto is_chosen = [&](const Results::Entry& entry) { return entry.second.is_same(chosen); };
    const auto index = std::find_if(current.begin(), current.end(), is_chosen) - current.begin();
    const std::vector<bool>& each = options_.maximize.values;
    const auto improved = [&](const BestMetric& best, const Results& results, size_t step) {
      if (results.size() == 0) return best;
      const at::Tensor& result = results.begin()[index].second;
      TORCH_CHECK_VALUE(result.numel() == 1, class_name(), ": best_metric needs a single number, got the shape ",
                        result.sizes());
      TORCH_CHECK_VALUE(each.size() == 1 || each.size() == results.size(), class_name(),
                        ": maximize must be one bool, or one for each of the ", results.size(), " results, got ",
                        each.size());
      const double value = *result.const_data_ptr<double>();
      const bool is_better = options_.maximize[index] ? value > best.value : value < best.value;
      return !detail::is_nan(value) && (best.step < 0 || is_better) ? BestMetric{value, static_cast<int64_t>(step)}
                                                                    : best;
    };
    auto& [best, steps] = leaders_[index];
    for (; steps < finished_.size(); ++steps) best = improved(best, finished_[steps], steps);
    return improved(best, current, steps);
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
    forget_results();
    has_started_ = true;
  }

 private:
  /// The best of the first so many steps.
  struct Leader {
    BestMetric best{detail::kNan, -1};
    size_t steps = 0;
  };

  /// Also computes the earlier steps that have not been.
  Results current_results() const {
    TORCH_CHECK(n_steps() > 0, class_name(), ": compute_all needs a step, got none: call increment or update first");
    Results current = results();
    while (finished_.size() < earlier_.size()) finished_.push_back(results_of_step(finished_.size()));
    return current;
  }

  /// Empty if its data gives no result at all.
  Results results_of_step(size_t step) const {
    const auto warn = [&](const std::string& metric, const std::string& error) {
      TORCH_WARN(class_name(), ": step ", step, " has the result NaN, because of ", metric, ": ", error);
    };
    try {
      return earlier_[step].results_despite_errors(warn);
    } catch (const c10::ValueError& error) {
      warn("an error", error.msg());
      return {};
    }
  }

  void forget_results() {
    finished_.clear();
    leaders_.clear();
  }

  detail::CopiedOnMove<MetricTrackerOptions> options_;
  std::vector<detail::MetricSet> earlier_;
  mutable std::vector<Results> finished_;      // of the first steps of `earlier_`
  mutable std::map<int64_t, Leader> leaders_;  // by the index of the result
  bool has_started_ = false;
};

}  // namespace syncless
