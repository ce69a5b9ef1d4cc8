// Runs a model over batches, and gives its quality and its latency.
#pragma once

#include <unistd.h>

#include <iostream>

#include "syncless/core/any_metric.hpp"
#include "syncless/timing/clock.hpp"

namespace syncless {

/// Says which of a model's outputs to score.
struct OutputChoice {
  /// Chooses the only output.
  OutputChoice() = default;
  /// Chooses an element of a tuple or list.
  OutputChoice(int index) : name(std::to_string(index)) {}
  /// Chooses an entry of a dict, such as "logits", or a nested output, such as "0.boxes".
  OutputChoice(const char* key) : name(key) {}
  /// Chooses an entry of a dict, or a nested output.
  OutputChoice(std::string key) : name(std::move(key)) {}

  std::optional<std::string> name;  ///< The key, or the index as text.
};

/// Options of `evaluate`.
struct EvaluateOptions {
  /// The device to which batches are copied. The default is that of the model's weights or package, or else that of the
  /// first batch. The model is not moved.
  std::optional<at::Device> device = std::nullopt;
  /// The output to score. You must set it if the model gives several tensors.
  OutputChoice output = {};
  /// How many batches the timings leave out. The metrics still count them.
  int64_t warmup = 0;
  /// How many batches the host may run ahead of the device, from 1 to 2^16.
  int64_t max_in_flight = 8;
  /// The stream for the progress bar, or null for none. The default is the standard error, if that is a terminal.
  std::ostream* progress = isatty(STDERR_FILENO) != 0 ? &std::cerr : nullptr;
  /// The total from which the progress bar estimates the time left. Set it for a data loader, which has no `size()`.
  std::optional<int64_t> num_batches = std::nullopt;
  /// A clock to read in place of the device's.
  std::shared_ptr<Clock> clock = nullptr;
  /// Whether to set the environment variable `AOTI_RUNTIME_CHECK_INPUTS` to 1 for an AOTInductor package, unless it is
  /// set already. Without it, a package reads a batch of the wrong shape or dtype out of bounds.
  ///
  /// Setting a variable races with any other thread that uses the environment. If your program has such threads, set
  /// the variable at the start of `main` and make this false.
  bool set_environment = true;
};

/// What `evaluate` returns.
struct Evaluation {
  /// The results of the metrics.
  Results metrics;
  /// A `Timer`'s results for the calls of the model, and the `samples_per_second` of the whole loop, including loading.
  /// The timer leaves out a last batch that is shorter than all the others.
  Results timings;
  /// The updated metrics, which you can reduce over ranks, merge or save.
  AnyMetric state;
};

/// Runs a model over some batches, scores its output with a new copy of `metrics`, and times it.
///
/// `model` is a callable, a `torch::nn` module, a TorchScript module or an `AOTIModelPackageLoader`, or a pointer to
/// one. It runs in eval mode under `InferenceMode`, and all modes are restored afterwards. `batches` is a data loader
/// or any range. Each batch is an `Example` or a vector of them, a bare tensor, or a tuple `(inputs, target, ...)`.
///
/// ```cpp
/// #include <syncless/eval/evaluate.hpp>
///
/// const auto twice = [](const at::Tensor& x) { return 2 * x; };
/// const std::vector data{std::pair(at::tensor({1.0, 2.0}), at::tensor({2.0, 5.0}))};
/// const sl::Evaluation result = sl::evaluate(twice, data, sl::MeanAbsoluteError());
/// result.metrics["MeanAbsoluteError"];  // => 0.5
/// ```
template <class Model, class Batches>
Evaluation evaluate(Model&& model, Batches&& batches, const AnyMetric& metrics, EvaluateOptions options = {});

/// Returns a copy of `value` in which each tensor is replaced by `change(tensor)`.
///
/// `value` is a tensor, or a tuple, vector, map, `c10::Dict` or `IValue` of tensors. They may be nested.
///
/// ```cpp
/// #include <syncless/eval/evaluate.hpp>
///
/// const std::pair both(at::tensor({1, 2, 3}), at::tensor({4, 5, 6}));
/// sl::with_each_tensor(both, [](const at::Tensor& x) { return x.slice(0, 1); }).second;  // => [5, 6]
/// ```
template <class T, class Change>
T with_each_tensor(const T& value, const Change& change);

}  // namespace syncless

#include "syncless/eval/detail/run.hpp"
