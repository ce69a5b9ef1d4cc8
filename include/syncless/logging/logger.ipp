#include <cstdlib>

#include "syncless/detail/runtime/metric_impl.hpp"
#include "syncless/logging/detail/event_file.hpp"
#include "syncless/logging/detail/log_queue.hpp"
#include "syncless/logging/detail/text_outputs.hpp"
#include "syncless/logging/logger.hpp"

namespace syncless {
namespace detail {

inline int64_t rank_from_environment() {
  const char* const variable = std::getenv("RANK");
  const std::string_view text = variable == nullptr || *variable == '\0' ? "0" : variable;
  int64_t rank = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), rank);
  TORCH_CHECK_VALUE(error == std::errc() && end == text.data() + text.size(),
                    "Logger: the environment variable RANK must be a whole number, got \"", printable(text), "\"");
  return rank;
}

/// Returns no outputs on a rank that does not write.
inline std::vector<std::unique_ptr<LogOutput>> outputs_of(const LoggerOptions& options) {
  const auto& [terminal, json_lines, csv, tensorboard, given_rank, max_pending] = options;
  TORCH_CHECK_VALUE(terminal != nullptr || !json_lines.empty() || !csv.empty() || !tensorboard.empty(),
                    "Logger: one of terminal, json_lines, csv and tensorboard must be set, got none");
  expect_count("Logger", "max_pending", max_pending, 1, 1 << 20);
  const int64_t rank = given_rank ? *given_rank : rank_from_environment();
  // Some launchers give a lone process the rank -1.
  expect_count("Logger", "rank", rank, -1, INT32_MAX);
  std::vector<std::unique_ptr<LogOutput>> outputs;
  if (rank > 0) return outputs;
  if (terminal != nullptr) outputs.push_back(std::make_unique<TerminalOutput>(*terminal));
  if (!json_lines.empty()) outputs.push_back(std::make_unique<JsonLinesOutput>(json_lines));
  if (!csv.empty()) outputs.push_back(std::make_unique<CsvOutput>(csv));
  if (!tensorboard.empty()) outputs.push_back(std::make_unique<EventFile>(tensorboard));
  return outputs;
}

/// Gives results and charts the names that the options ask for. `class_name` is what an unnamed result is called.
inline Logged named(const Results& results, std::vector<Chart> charts, const LogOptions& options,
                    const std::string& class_name = "") {
  const auto full_name = [&](const std::string& name) {
    const bool is_replaced = !options.name.empty() && name == class_name;
    return options.prefix + (is_replaced ? options.name : joined(options.name, name));
  };
  Logged logged;
  for (const auto& [name, tensor] : results) {
    const std::span<const std::string> classes = results.class_names(name);
    logged.values.push_back({full_name(name), tensor, {classes.begin(), classes.end()}});
  }
  for (Chart& chart : charts) {
    chart.name = full_name(chart.name);
    for (std::string& result : chart.results) result = full_name(result);
  }
  logged.charts = std::move(charts);
  return logged;
}

}  // namespace detail

SYNCLESS_API Logger::Logger(const Options& options)
    : queue_(std::make_unique<detail::LogQueue>(detail::outputs_of(options), options.max_pending)) {}
SYNCLESS_API Logger::Logger(Logger&& other) noexcept = default;
SYNCLESS_API Logger& Logger::operator=(Logger&& other) noexcept = default;
SYNCLESS_API Logger::~Logger() = default;

SYNCLESS_API detail::LogQueue& Logger::queue() {
  TORCH_CHECK(queue_ != nullptr,
              "Logger: it must be assigned a new one before it is used, got one that was moved from");
  return *queue_;
}

SYNCLESS_API void Logger::add_metric(int64_t step, const AnyMetric& metric, const LogOptions& options) {
  queue().add(step, [&]() -> Pending<detail::Logged> {
    const detail::MetricImpl::Snapshot snapshot = metric.impl().snapshot("log");
    return {[download = snapshot.download] { return download.is_done(); },
            [snapshot, options] {
              std::string error;
              const Results results = snapshot.results([&](const std::string& member, const std::string& text) {
                if (error.empty()) error = member + ": " + text;
              });
              detail::Logged logged = detail::named(results, snapshot.layout->charts(snapshot.views), options,
                                                    snapshot.layout->spec().class_name);
              logged.error = std::move(error);
              return logged;
            }};
  });
}

SYNCLESS_API void Logger::add_pending(int64_t step, const Pending<Results>& results, const LogOptions& options) {
  queue().add(step, [&] {
    return results.then([options](const Results& found) {
      return detail::named(found, {}, options, found.size() == 1 ? found.begin()->first : "");
    });
  });
}

SYNCLESS_API void Logger::log(int64_t step, const Results& results, const LogOptions& options) {
  TORCH_CHECK_VALUE(!options.reset, "Logger: reset needs a metric or a timer, got results");
  queue().add(step, [&]() -> Pending<detail::Logged> {
    const detail::PlainMode plain;
    std::vector<detail::Download> downloads(results.size());  // The tensors may be on different devices.
    detail::Logged logged;
    for (const auto& [name, tensor] : results) {
      TORCH_CHECK_TYPE(tensor.defined() && Input(tensor).is_readable(),
                       "Logger: ", detail::in_quotes(detail::printable(name)),
                       " must be a dense tensor of reals, integers or bools, got ", tensor.toString());
      TORCH_CHECK(!detail::is_capturing(tensor.device()), "Logger: log must come outside the capture of a CUDA graph");
      detail::keep_until_stream_is_done(tensor);
      const std::span<const std::string> classes = results.class_names(name);
      logged.values.push_back({options.prefix + detail::joined(options.name, name),
                               downloads[logged.values.size()].start(tensor.detach()),
                               {classes.begin(), classes.end()}});
    }
    return {[downloads] { return std::ranges::all_of(downloads, &detail::Download::is_done); },
            [downloads, logged] {
              for (const detail::Download& download : downloads) download.wait();
              return logged;
            }};
  });
  report_error();
}

SYNCLESS_API void Logger::log(int64_t step, const std::string& name, const Input& value) {
  TORCH_CHECK_VALUE(!value.is_absent(), "Logger: value must be a tensor or a number, got none or an undefined tensor");
  log(step, Results{{name, value.is_number() ? detail::tensor_of(value.number()) : value.tensor()}});
}

SYNCLESS_API void Logger::log(int64_t step, const std::string& name, std::string_view text) {
  queue().add(step, [&]() -> Pending<detail::Logged> {
    return {[] { return true; }, [logged = detail::Logged{{{name, {}, {}, std::string(text)}}}] { return logged; }};
  });
  report_error();
}

SYNCLESS_API void Logger::flush() {
  queue().flush();
  report_error();
}

SYNCLESS_API void Logger::report_error() { queue().report_error(); }

}  // namespace syncless
