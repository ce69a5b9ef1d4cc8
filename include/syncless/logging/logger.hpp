// Writes the results of a run to the terminal, JSON Lines, CSV and TensorBoard, without stalling it.
#pragma once

#include <filesystem>

#include "syncless/core/any_metric.hpp"

namespace syncless {

namespace detail {
class LogQueue;
}  // namespace detail

/// Options of `Logger`. At least one of the first four must be set. Missing folders are created.
struct LoggerOptions {
  /// A stream, such as `&std::cout`, that gets a line for each step. The logger's own thread writes to it.
  std::ostream* terminal = nullptr;
  std::filesystem::path json_lines = {};   ///< A file that gets a JSON object for each step.
  std::filesystem::path csv = {};          ///< A file that gets a row for each step, and a column for each number.
  std::filesystem::path tensorboard = {};  ///< The folder of a TensorBoard run.
  /// The rank of this process. Only rank 0 writes. The default is the environment variable `RANK`, or 0 without it.
  std::optional<int64_t> rank = std::nullopt;
  /// How many calls of `log` may be unwritten, from 1 to 2^20. A further call waits until there is room.
  int64_t max_pending = 256;
};

/// Options of `Logger::log`.
struct LogOptions {
  std::string prefix = {};  ///< Comes before the name of every result, as in "train/".
  /// The name of a lone result, in place of that of its class. Several results become "name.part".
  std::string name = {};
  /// Whether to forget the data that was logged, so that the next row covers only what follows.
  bool reset = false;
};

/// Takes snapshots without waiting, and writes each on a thread of its own once the device has delivered it.
///
/// All that is logged with one step joins in one row, and steps must not decrease. If the outputs already hold the
/// first step or later ones, as when a run resumes, the new rows replace those. An error that the thread meets, such as
/// a full disk or a metric's bad values, is thrown by the next call. Use a logger from one thread at a time.
///
/// ```cpp
/// #include <syncless/logging/logger.hpp>
///
/// sl::Logger logger({.terminal = &std::cout, .tensorboard = "runs/first"});
/// sl::MeanMetric loss;
/// loss.update(0.25);
/// logger.log(50, loss, {.prefix = "train/", .name = "loss", .reset = true});
/// logger.log(50, "lr", 0.001);
/// logger.flush();  // step 50  train/loss 0.25  lr 0.001
/// ```
class Logger {
 public:
  using Options = LoggerOptions;  ///< The type of its options.

  /// Opens the outputs. It throws if one cannot be written, is not a log, or is open in another logger.
  SYNCLESS_API explicit Logger(const Options& options);
  /// Takes over the outputs of `other`, which must not be used again.
  SYNCLESS_API Logger(Logger&& other) noexcept;
  /// Closes these outputs, and takes over those of `other`.
  SYNCLESS_API Logger& operator=(Logger&& other) noexcept;
  /// Writes all that is left, also while an exception passes. It shows an error as a warning, so call `flush` first.
  SYNCLESS_API ~Logger();

  /// Logs a metric, collection, wrapper or timer as it is now. A result that bad values have spoilt is logged as NaN.
  template <class Source>
    requires requires(Source& source) { source.compute_async(); } || std::is_convertible_v<Source&, const AnyMetric&>
  void log(int64_t step, Source&& source, const LogOptions& options = {}) {
    constexpr bool kIsConst = std::is_const_v<std::remove_reference_t<Source>>;
    TORCH_CHECK_VALUE(!kIsConst || !options.reset, "Logger: reset needs a metric that can change, got a const one");
    if constexpr (std::is_convertible_v<Source&, const AnyMetric&>) {
      add_metric(step, source, options);
    } else if constexpr (requires { source.results_async(); }) {
      add_pending(step, source.results_async(), options);
    } else if constexpr (requires { source.compute_async().get().results(); }) {
      add_pending(step, source.compute_async().then([](const auto& result) { return result.results(); }), options);
    } else {
      add_pending(step, source.compute_async(), options);
    }
    if constexpr (requires { source.reset_results(); }) {
      if (options.reset) source.reset_results();
    } else if constexpr (!kIsConst) {
      if (options.reset) source.reset();
    }
    report_error();
  }

  /// Logs results, which may be on a device, such as those of `forward`. `options.reset` must not be set.
  SYNCLESS_API void log(int64_t step, const Results& results, const LogOptions& options = {});

  /// Logs a number, or a tensor on any device.
  SYNCLESS_API void log(int64_t step, const std::string& name, const Input& value);

  /// Logs a text.
  SYNCLESS_API void log(int64_t step, const std::string& name, std::string_view text);

  /// Waits until all that was logged is in the outputs, and throws if something could not be written.
  SYNCLESS_API void flush();

 private:
  SYNCLESS_API void add_metric(int64_t step, const AnyMetric& metric, const LogOptions& options);
  SYNCLESS_API void add_pending(int64_t step, const Pending<Results>& results, const LogOptions& options);
  SYNCLESS_API void report_error();
  SYNCLESS_API detail::LogQueue& queue();

  std::unique_ptr<detail::LogQueue> queue_;
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/logging/logger.ipp")
