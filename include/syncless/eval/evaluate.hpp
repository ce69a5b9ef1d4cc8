// Runs a model over batches, and gives its quality and its latency.
#pragma once

#include <c10/core/DeviceGuard.h>
#include <c10/core/InferenceMode.h>
#include <unistd.h>

#include <cstdint>
#include <iostream>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include "syncless/detail/runtime/metric_impl.hpp"
#include "syncless/eval/models.hpp"
#include "syncless/eval/progress.hpp"
#include "syncless/eval/uploader.hpp"
#include "syncless/timing/throughput.hpp"
#include "syncless/timing/timer.hpp"

namespace syncless {

struct EvaluateOptions {
  /// Where batches go. By default that of the model's weights or package; for a callable, they stay where they are.
  std::optional<at::Device> device = std::nullopt;
  /// Needed if the model gives several tensors.
  OutputChoice output = {};
  /// How many batches the timings leave out. The metrics count them all.
  int64_t warmup = 0;
  /// How many batches the host may run ahead of the device.
  int64_t max_in_flight = 8;
  /// Where the progress bar goes, or null. By default to the standard error, if that is a terminal.
  std::ostream* progress = isatty(STDERR_FILENO) != 0 ? &std::cerr : nullptr;
  /// For the time left, if the batches have no `size()`, as a data loader has not.
  std::optional<int64_t> num_batches = std::nullopt;
  /// In place of the device's.
  std::shared_ptr<Clock> clock = nullptr;
};

struct Evaluation {
  Results metrics;
  /// A `Timer`'s results for the model's calls, and `samples_per_second` of the whole loop, loading included. The
  /// former leave out a last batch that is shorter than all the others.
  Results timings;
  /// The updated metrics, to reduce over ranks, merge or save.
  AnyMetric state;
};

namespace detail {

/// All of an evaluation that does not depend on the types of the model and the batches.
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
    timers_ = std::make_unique<Timers>(TimerOptions{options_.warmup, device, options_.clock});
    timers_->samples.start();
  }

  Uploader& uploader() { return *uploader_; }

  /// Waits only if the device is `max_in_flight` batches behind, so the device never runs out of work.
  TimedScope begin_batch() {
    timers_->queue.limit_in_flight(options_.max_in_flight - 1);
    return TimedScope(timers_->queue);
  }

  TimedScope time_model() { return TimedScope(timers_->model); }

  void score(const TensorGroup& outputs, const std::array<at::Tensor, 3>& rest) {
    const at::Tensor output = chosen_output(outputs, options_.output);
    // A metric of one input, such as the mean of a loss, does not take the target as a weight.
    if (metrics_.impl().arguments().size() == 2) {
      metrics_.update(output, rest[1]);
    } else {
      metrics_.update(output, rest[0], rest[1], rest[2]);
    }
    progress_.advance(metrics_);
  }

  void count_samples(const TensorGroup& inputs) {
    const int64_t samples = inputs.tensors.empty() || inputs.tensors[0].dim() == 0 ? 1 : inputs.tensors[0].size(0);
    timers_->samples.update(samples);
    ends_short_ = samples < fewest_samples_;
    fewest_samples_ = std::min(samples, fewest_samples_.value_or(samples));
  }

  Evaluation finish() {
    if (!has_started()) start(at::kCPU);
    Results results = metrics_.results();  // the one wait: all that was timed comes before it
    timers_->model.finish();
    if (ends_short_) timers_->latest_ms.reset();
    timers_->take_latency(std::nullopt);
    const Results latency = timers_->latencies.compute();
    Parts timings(latency.begin(), latency.end());
    timings.emplace_back("samples_per_second", timers_->samples.compute()["per_second"]);
    return {std::move(results), Results(std::move(timings)), std::move(metrics_)};
  }

 private:
  struct Timers {
    explicit Timers(const TimerOptions& options)
        : model("evaluate", options, [this](double ms) { take_latency(ms); }),
          samples(options),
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
  std::optional<int64_t> fewest_samples_;  // in a batch
  bool ends_short_ = false;
};

}  // namespace detail

// GCC 16 guesses that the end of a data loader may be an ordinary iterator, and then warns of its own guess.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Warray-bounds"

/// `model` is a callable, a `torch::nn` module, a TorchScript module or an `AOTIModelPackageLoader`. `batches` is a
/// data loader or any range. The run uses a new copy of `metrics`, and leaves the model's and the thread's modes as
/// they were.
template <class Model, class Batches>
// NOLINTNEXTLINE(performance-unnecessary-value-param): it is changed if the batches have a size
Evaluation evaluate(Model&& model, Batches&& batches, const AnyMetric& metrics, EvaluateOptions options = {}) {
  if constexpr (detail::ModelPointer<Model>) {
    return evaluate(*model.operator->(), batches, metrics, std::move(options));
  } else if constexpr (requires { batches->begin(); }) {
    return evaluate(model, *batches, metrics, std::move(options));
  } else {
    if constexpr (requires { std::size(batches); }) options.num_batches = std::size(batches);
    detail::Runner<std::remove_reference_t<Model>> runner(model);
    detail::EvaluationRun run(metrics, options, options.device ? options.device : runner.device());
    // Loading stays outside InferenceMode: a data set may keep what it makes for training.
    for (auto&& given : batches) {
      const c10::InferenceMode inference;
      const auto batch = detail::split_batch(given);
      const detail::TensorGroup tensors = detail::group_of(batch.inputs);
      if (!run.has_started()) run.start(tensors.tensors.empty() ? at::kCPU : tensors.tensors[0].device());
      const TimedScope in_flight = run.begin_batch();
      const auto upload = [&](const at::Tensor& tensor) { return run.uploader().upload(tensor); };
      auto inputs = with_each_tensor(batch.inputs, upload);
      TimedScope latency = run.time_model();
      const detail::TensorGroup outputs = runner.run(inputs);
      latency.stop();
      run.score(outputs, with_each_tensor(batch.rest, upload));
      run.count_samples(tensors);
      run.uploader().release_sources();
    }
    return run.finish();
  }
}

#pragma GCC diagnostic pop

}  // namespace syncless
