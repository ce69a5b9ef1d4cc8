// Results over the steps of a run.
#pragma once

#include "syncless/core/one_or_each.hpp"
#include "syncless/wrappers/with_history.hpp"

namespace syncless {

/// Options of `MetricTracker`.
struct MetricTrackerOptions {
  /// Whether higher is better: for all results, or for each in their order. Only `best_metric` needs it.
  OneOrEach<bool> maximize = {};
};

/// The best value of a result, as `MetricTracker::best_metric` returns it.
struct BestMetric {
  double value;  ///< The best value. It is NaN if no step has a number.
  int64_t step;  ///< The earliest step with that value, counted from 0. It is -1 if no step has a number.
};

namespace detail {

/// The finished steps of a tracker. Each call takes the metric that holds the current step.
class StepHistory {
 public:
  static constexpr const char* kName = "MetricTracker";

  SYNCLESS_API StepHistory(const AnyMetric& metric, OneOrEach<bool> maximize);

  SYNCLESS_API int64_t n_steps(const AnyMetric& metric) const;
  SYNCLESS_API Results compute_all(const AnyMetric& metric) const;
  SYNCLESS_API BestMetric best(const AnyMetric& metric, std::string_view name) const;
  SYNCLESS_API std::vector<at::Tensor> stored_tensors(const AnyMetric& metric) const;
  SYNCLESS_API void load(AnyMetric& metric, std::span<const at::Tensor> tensors);

  void increment(AnyMetric& metric) {
    if (n_steps(metric) > 0) earlier_.push_back(metric);
    metric.reset();
    has_started_ = true;
  }

  void clear(AnyMetric& metric) {
    metric.reset();
    *this = StepHistory(metric, maximize_);
  }

  void to(at::Device device) {
    for (AnyMetric& step : earlier_) step.to(device);
  }

 private:
  /// The best of the first `steps` steps.
  struct Leader {
    BestMetric best{std::numeric_limits<double>::quiet_NaN(), -1};
    size_t steps = 0;
  };

  /// It also computes the earlier steps that have not been computed yet.
  SYNCLESS_API Results current_results(const AnyMetric& metric) const;
  /// Returns empty results if the step's data gives none at all.
  SYNCLESS_API Results results_of_step(size_t step) const;

  CopiedOnMove<OneOrEach<bool>> maximize_;
  std::vector<AnyMetric> earlier_;
  mutable std::vector<Results> finished_;      ///< The results of the first steps of `earlier_`.
  mutable std::map<int64_t, Leader> leaders_;  ///< The key is the index of a result.
  bool has_started_ = false;
};

}  // namespace detail

/// A metric or collection over several steps, such as epochs.
///
/// `update`, `compute` and `reset` are about the current step. Each earlier step keeps a copy of the state.
///
/// ```cpp
/// sl::MetricTracker losses(sl::MeanMetric(), {.maximize = false});
/// for (const double loss : {3.0, 1.0, 2.0}) {
///   losses.increment();
///   losses.update(loss);
/// }
/// losses.compute_all()["MeanMetric"];  // => [3, 1, 2]
/// ```
template <class Base>
class MetricTracker : public WithHistory<Base> {
 public:
  /// Takes a copy of a metric that holds no data.
  explicit MetricTracker(const Base& metric, MetricTrackerOptions options = {})
      : WithHistory<Base>(metric), history_(metric, std::move(options.maximize)) {}

  using Base::compute;
  using Base::compute_async;
  using Base::compute_on_device;
  using Base::results;
  using Base::results_async;

  /// Starts a step without waiting. The first step also starts with its first update.
  void increment() { history_.increment(*this); }
  /// Returns the number of steps, with the current one.
  int64_t n_steps() const { return history_.n_steps(*this); }
  /// Forgets all steps.
  void reset_all() { history_.clear(*this); }

  /// Moves the state of every step to a device.
  void to(at::Device device) {
    history_.to(device);
    Base::to(device);
  }

  /// Returns every result, with a first dimension of steps. It waits for the current step, and once for each earlier
  /// one.
  ///
  /// Bad values throw if they are in the current step. An earlier step cannot be reset, so there they give NaN and one
  /// warning.
  Results compute_all() const { return history_.compute_all(*this); }

  /// Returns the best value of the result with this name, and its step. A lone result needs no name.
  BestMetric best_metric(std::string_view name = "") const { return history_.best(*this, name); }

  /// Returns the name of the class, as errors show it.
  std::string class_name() const { return detail::StepHistory::kName; }
  /// \private
  std::string description() const { return class_name() + '\n' + Base::description(); }
  /// \private
  std::vector<at::Tensor> stored_tensors() const { return history_.stored_tensors(*this); }
  /// \private
  void load_stored_tensors(std::span<const at::Tensor> tensors) { history_.load(*this, tensors); }

 private:
  detail::StepHistory history_;
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/wrappers/tracker.ipp")
