// The calls that every metric, collection and wrapper has.
#pragma once

#include <c10/util/FunctionRef.h>

#include "syncless/core/input.hpp"
#include "syncless/core/pending.hpp"
#include "syncless/core/results.hpp"

/// Metrics for libtorch whose `update` never waits for the device.
namespace syncless {

namespace detail {
class MetricImpl;
struct MetricDefinition;
struct MetricSpec;
}  // namespace detail

class AnyMetric;

namespace detail {
/// Holds for inputs that are structs of tensors. The header that declares them also declares `feed_structs`.
template <class Preds, class Target>
concept AreStructs = requires(AnyMetric& metric, const Preds& preds, const Target& target) {
  feed_structs(metric, preds, target, Weight(), /*counts=*/true);
};
}  // namespace detail

/// The base of all metrics, collections and wrappers. It holds any of them by value, except `MinMaxMetric` and
/// `MetricTracker`.
///
/// A copy is independent, and one that was moved from is like a new one. Its state adopts the device of the first
/// tensor that it gets. Use a metric from one thread at a time.
class AnyMetric {
 public:
  /// \private
  SYNCLESS_API explicit AnyMetric(detail::MetricSpec&& spec);
  /// \private Thin templates hold a spec by a pointer, since they do not know its type.
  explicit AnyMetric(const std::shared_ptr<detail::MetricSpec>& spec) : AnyMetric(std::move(*spec)) {}
  /// \private `inputs` names the arguments of `update` before the weight.
  SYNCLESS_API AnyMetric(const detail::MetricDefinition& definition, std::initializer_list<const char*> inputs);
  /// \private Lets a derived class hold any metric.
  AnyMetric(std::in_place_t /*tag*/, AnyMetric other) : AnyMetric(std::move(other)) {}
  /// Copies the metric and its data, without waiting.
  SYNCLESS_API AnyMetric(const AnyMetric& other);
  /// Takes the data of `other`, and leaves it without any.
  SYNCLESS_API AnyMetric(AnyMetric&& other) noexcept;
  /// Replaces this with a copy of `other`, or with `other` itself if that is moved.
  AnyMetric& operator=(AnyMetric other) noexcept {
    impl_.swap(other.impl_);
    return *this;
  }
  SYNCLESS_API ~AnyMetric();

  /// Adds a batch without waiting. It takes the metric's inputs, and then an optional `Weight`.
  ///
  /// Wrong shapes, dtypes and devices throw at once, and leave the state as it was. Wrong values, such as a label that
  /// is no class, are counted on the device, and `compute()` reports them.
  SYNCLESS_API void update(const Input& first, const Input& second = {}, const Input& third = {},
                           const Input& fourth = {}, const Input& fifth = {});

  /// Compiles and allocates what `update` needs for such inputs, and counts nothing.
  SYNCLESS_API void prepare(const Input& first, const Input& second = {}, const Input& third = {},
                            const Input& fourth = {}, const Input& fifth = {});

  /// Adds a batch that is not tensors: the `Detections` and `GroundTruth` of `MeanAveragePrecision`, or the strings of
  /// a `TextMetric`.
  template <class Preds, class Target>
    requires detail::AreStructs<Preds, Target>
  void update(const Preds& preds, const Target& target, const Weight& weight = {}) {
    feed_structs(*this, preds, target, weight, /*counts=*/true);
  }

  /// Prepares for an update with such a batch.
  template <class Preds, class Target>
    requires detail::AreStructs<Preds, Target>
  void prepare(const Preds& preds, const Target& target, const Weight& weight = {}) {
    feed_structs(*this, preds, target, weight, /*counts=*/false);
  }

  /// Forgets all data without waiting. The state keeps its device and its address.
  SYNCLESS_API void reset();

  /// Moves the state to a device. A move from a GPU to the host waits.
  SYNCLESS_API void to(at::Device device);

  /// Returns the device of the state. That is the CPU until a tensor or `to` names another.
  SYNCLESS_API at::Device device() const;

  /// Returns what runs updates on `device()`: "cuda", "avx512" or "avx2" for fused kernels, or "aten" for libtorch.
  SYNCLESS_API std::string_view backend() const;

  /// Adds the data of `other`, which must have the same class and options, without waiting.
  SYNCLESS_API void merge(const AnyMetric& other);

  /// Makes room for this many samples at the next update, so that a metric that keeps them need not grow again.
  SYNCLESS_API void reserve(int64_t samples);

  /// Returns whether the state grows with the data.
  SYNCLESS_API bool keeps_samples() const;

  /// Returns whether `forward` and `compute_on_device` work. They need state of a fixed size, and results that a device
  /// can find by itself.
  SYNCLESS_API bool computes_on_device() const;

  /// Returns every result by name, and reports bad values. It waits once, or twice if the metric keeps samples.
  SYNCLESS_API Results results() const;

  /// Starts to copy the state to the host, without waiting. What this returns gives `results()` later.
  SYNCLESS_API Pending<Results> results_async() const;

  /// Returns every result on the state's device, without waiting. It is NaN where `results()` would throw.
  SYNCLESS_API Results results_on_device() const;

  /// Returns the name of the class, as errors show it.
  SYNCLESS_API const std::string& class_name() const;

  /// Returns the names of the arguments of `update`. The last is "weight".
  SYNCLESS_API const std::vector<std::string>& argument_names() const;

  /// Returns whether the metric has been updated, merged with data or loaded since the last reset.
  SYNCLESS_API bool holds_data() const;

  /// \private Updates with one input for each of `argument_names()`, or only prepares to.
  SYNCLESS_API void update_all(detail::Inputs inputs, bool counts);
  /// \private Updates likewise, and returns the results of this batch alone.
  SYNCLESS_API Results forward_all(detail::Inputs inputs);
  /// \private Returns the classes and the options that shape the state, as checkpoints store them.
  SYNCLESS_API const std::string& description() const;
  /// \private Returns the whole state as flat tensors. The resamples of a bootstrap are in an order set by `shuffle`.
  SYNCLESS_API std::vector<at::Tensor> stored_tensors(uint64_t shuffle = 0) const;
  /// \private
  SYNCLESS_API void load_stored_tensors(std::span<const at::Tensor> tensors);
  /// \private
  detail::MetricImpl& impl() const { return *impl_; }

 protected:
  /// \private Updates, and gives `take` the results of this batch alone.
  SYNCLESS_API void forward_results(const std::array<const Input*, 5>& given, c10::function_ref<void(Results)> take);

 private:
  // Only any_metric.ipp knows the type, so that code which uses a metric need not compile the runtime.
  std::unique_ptr<detail::MetricImpl> impl_;
};

namespace detail {
/// Returns the result of a plain `Metric`, which must have just one.
SYNCLESS_API at::Tensor only_tensor(const Results& results);
}  // namespace detail

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/core/any_metric.ipp")
