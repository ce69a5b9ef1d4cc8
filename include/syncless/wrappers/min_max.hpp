// The best and worst results so far.
#pragma once

#include "syncless/wrappers/with_history.hpp"

namespace syncless {

namespace detail {

/// The highest and the lowest value that each of a metric's results has had.
struct ResultExtremes : AnyMetric {
  SYNCLESS_API explicit ResultExtremes(const AnyMetric& base);

  SYNCLESS_API void add(const Results& values, at::Device device);
  /// Returns the values with their extremes. `earlier` is a result of this, on the device of `values`.
  SYNCLESS_API static Results shown(const Results& values, const Results& earlier, const std::string& base_name);
  /// Loads the last tensor into this and the others into `base`. If it throws, neither has changed.
  SYNCLESS_API void load_with(AnyMetric& base, std::span<const at::Tensor> tensors);
};

}  // namespace detail

/// A metric or collection of single numbers, with the extremes of all that its `compute` calls have given.
///
/// The results are "raw", "max" and "min", each after the name of its result if there are several. A NaN is no extreme.
///
/// ```cpp
/// sl::MinMaxMetric loss{sl::MeanMetric()};
/// loss.update(4.0);
/// loss.compute();
/// loss.update(2.0);
/// loss.compute()["max"];  // => 4
/// ```
template <class Base>
class MinMaxMetric : public WithHistory<Base> {
 public:
  /// Takes a copy of a metric that holds no data.
  explicit MinMaxMetric(const Base& base_metric) : WithHistory<Base>(base_metric), extremes_(base_metric) {}

  /// Forgets the data and the extremes. `reset` keeps the extremes, as between epochs.
  void reset_all() {
    this->reset();
    extremes_.reset();
  }

  /// Moves the state and the extremes to a device.
  void to(at::Device device) {
    Base::to(device);
    extremes_.to(device);
  }

  /// Returns the results of the base, and their extremes with this call included. It waits once.
  Results compute() {
    // Being earlier on the stream, this copy has arrived when the base's has.
    const Pending<Results> earlier = extremes_.results_async();
    const Results values = Base::results();
    extremes_.add(values, this->device());
    return detail::ResultExtremes::shown(values, earlier.get(), Base::class_name());
  }

  /// Does what `compute` does on the state's device, without waiting.
  Results compute_on_device() {
    const Results values = Base::results_on_device();
    extremes_.add(values, this->device());
    return detail::ResultExtremes::shown(values, extremes_.results_on_device(), Base::class_name());
  }

  /// Starts what `compute` does, without waiting. The state must have a fixed size.
  Pending<Results> compute_async() {
    extremes_.add(Base::results_on_device(), this->device());
    const Pending<Results> extremes = extremes_.results_async();
    return Base::results_async().then([extremes, name = Base::class_name()](const Results& values) {
      return detail::ResultExtremes::shown(values, extremes.get(), name);
    });
  }

  /// Returns the name of the class, as errors show it.
  std::string class_name() const { return extremes_.class_name(); }
  /// \private
  std::string description() const { return extremes_.description() + Base::description(); }
  /// \private
  void load_stored_tensors(std::span<const at::Tensor> tensors) { extremes_.load_with(*this, tensors); }

  /// \private
  std::vector<at::Tensor> stored_tensors() const {
    std::vector<at::Tensor> tensors = Base::stored_tensors();
    tensors.push_back(extremes_.stored_tensors()[0]);
    return tensors;
  }

 private:
  detail::ResultExtremes extremes_;
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/wrappers/min_max.ipp")
