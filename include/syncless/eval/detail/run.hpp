// Defines `evaluate`.
#pragma once

#include <c10/core/DeviceGuard.h>

#include <cstdlib>

#include "syncless/detail/runtime/metric_impl.hpp"
#include "syncless/eval/detail/models.hpp"
#include "syncless/eval/detail/progress.hpp"
#include "syncless/eval/detail/uploader.hpp"
#include "syncless/eval/evaluate.hpp"
#include "syncless/timing/detail/durations.hpp"
#include "syncless/timing/detail/stopwatch.hpp"
#include "syncless/timing/throughput.hpp"

namespace syncless {
namespace detail {

/// Does the part of an evaluation that does not depend on the types of the model and the batches.
class EvaluationRun {
 public:
  EvaluationRun(const AnyMetric& metrics, const EvaluateOptions& options, std::optional<at::Device> device)
      : options_(options), metrics_(metrics.impl().spec()), progress_(options.progress, options.num_batches) {
    expect_count("evaluate", "warmup", options.warmup, 0, std::numeric_limits<int64_t>::max());
    expect_count("evaluate", "max_in_flight", options.max_in_flight, 1, 1 << 16);
    if (device) start(with_index(*device));
  }

  bool has_started() const { return timers_ != nullptr; }

  void start(at::Device device) {
    if (has_streams(device)) on_device_.reset_device(device);
    uploader_.emplace(device);
    has_queue_ = has_streams(device) || options_.clock;
    timers_ = std::make_unique<Timers>(TimerOptions{options_.warmup, device, options_.clock});
    timers_->samples.start();
  }

  Uploader& uploader() { return *uploader_; }

  /// Waits only if the device is `max_in_flight` batches behind, so the device never runs out of work.
  std::optional<TimedScope> begin_batch() {
    if (!has_queue_) return std::nullopt;
    timers_->queue.limit_in_flight(options_.max_in_flight - 1);
    return std::optional<TimedScope>(std::in_place, timers_->queue);
  }

  TimedScope time_model() { return TimedScope(timers_->model); }

  void score(const TensorGroup& outputs, const std::array<at::Tensor, 3>& rest) {
    const at::Tensor output = chosen_output(outputs, options_.output.name);
    // A metric of one input, such as the mean of a loss, does not take the target as a weight.
    if (metrics_.impl().arguments().size() == 2) {
      metrics_.update(output, rest[1]);
    } else {
      metrics_.update(output, rest[0], rest[1], rest[2]);
    }
    progress_.advance(metrics_);
  }

  void count_samples(const at::Tensor& first_input) {
    const int64_t samples = first_input.defined() && first_input.dim() > 0 ? first_input.size(0) : 1;
    if (++batches_ > options_.warmup) timed_samples_ += samples;
    if (batches_ == options_.warmup) timers_->samples.start();
    ends_short_ = samples < fewest_samples_;
    fewest_samples_ = std::min(samples, fewest_samples_.value_or(samples));
  }

  Evaluation finish() {
    if (!has_started()) start(at::kCPU);
    if (batches_ > options_.warmup) timers_->samples.update(timed_samples_);
    Results results = metrics_.results();  // This is the only wait, because all timed work comes before it.
    timers_->model.finish();
    if (ends_short_) timers_->latest_ms.reset();
    timers_->take_latency(std::nullopt);
    const Results latency = timers_->latencies.compute();
    NamedTensors timings(latency.begin(), latency.end());
    timings.emplace_back("samples_per_second", timers_->samples.compute()["per_second"]);
    return {std::move(results), Results(std::move(timings)), std::move(metrics_)};
  }

 private:
  struct Timers {
    explicit Timers(const TimerOptions& options)
        : model("evaluate", options, [this](double ms) { take_latency(ms); }),
          samples({0, options.device, options.clock}),
          queue("evaluate", {0, options.device, options.clock}, [](double /*ms*/) {}) {}

    /// A latency counts only once the next has come, since that of the last batch may be left out.
    void take_latency(std::optional<double> ms) {
      if (const std::optional<double> earlier = std::exchange(latest_ms, ms)) latencies.add(*earlier);
    }

    Durations latencies;
    std::optional<double> latest_ms;
    Stopwatch model;
    Throughput samples;
    Stopwatch queue;
  };

  const EvaluateOptions& options_;
  std::optional<Uploader> uploader_;
  c10::OptionalDeviceGuard on_device_;
  AnyMetric metrics_;
  std::unique_ptr<Timers> timers_;
  ProgressBar progress_;
  std::optional<int64_t> fewest_samples_;  // This is the size of the smallest batch so far.
  bool ends_short_ = false;
  bool has_queue_ = false;  // Without it, a batch is done when its calls return.
  int64_t batches_ = 0;
  int64_t timed_samples_ = 0;
};

}  // namespace detail

// GCC 16 guesses that the end of a data loader may be an ordinary iterator, and then warns of its own guess.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Warray-bounds"

template <class Model, class Batches>
// NOLINTNEXTLINE(performance-unnecessary-value-param): The options are changed if the batches have a size.
Evaluation evaluate(Model&& model, Batches&& batches, const AnyMetric& metrics, EvaluateOptions options) {
  if constexpr (detail::ModelPointer<Model>) {
    return evaluate(*model.operator->(), batches, metrics, std::move(options));
  } else if constexpr (requires { batches->begin(); }) {
    return evaluate(model, *batches, metrics, std::move(options));
  } else {
    if constexpr (requires { std::size(batches); }) options.num_batches = std::size(batches);
    // Without this variable, a package reads a batch of another shape or dtype out of bounds.
    if (detail::AotiPackage<Model> && options.set_environment)
      setenv("AOTI_RUNTIME_CHECK_INPUTS", "1", /*overwrite=*/0);
    detail::Runner<std::remove_reference_t<Model>> runner(model);
    detail::EvaluationRun run(metrics, options, options.device ? options.device : runner.device());
    // Loading stays outside InferenceMode, because a data set may keep what it makes for training.
    for (auto&& given : batches) {
      const c10::InferenceMode inference;
      const auto batch = detail::split_batch(given);
      const at::Tensor first_input = detail::first_tensor_of(batch.inputs);
      if (!run.has_started()) run.start(first_input.defined() ? first_input.device() : at::kCPU);
      const std::optional<TimedScope> in_flight = run.begin_batch();
      const auto upload = [&](const at::Tensor& tensor) { return run.uploader().upload(tensor); };
      auto inputs = with_each_tensor(batch.inputs, upload);
      TimedScope latency = run.time_model();
      const detail::TensorGroup outputs = runner.run(inputs);
      latency.stop();
      run.score(outputs, with_each_tensor(batch.rest, upload));
      run.count_samples(first_input);
      run.uploader().release_sources();
    }
    return run.finish();
  }
}

#pragma GCC diagnostic pop

}  // namespace syncless
