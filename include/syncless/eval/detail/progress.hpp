// Shows on one line how far a run is, its rate, the time left, and its results so far. It never waits.
#pragma once

#include <chrono>

#include "syncless/core/any_metric.hpp"
#include "syncless/detail/text/table.hpp"

namespace syncless::detail {

inline std::string format_duration(double seconds) {
  const int64_t whole = std::llround(seconds);
  const auto two_digits = [](int64_t n) { return (n < 10 ? "0" : "") + std::to_string(n); };
  return (whole >= 3600 ? std::to_string(whole / 3600) + ':' : "") + two_digits(whole / 60 % 60) + ':' +
         two_digits(whole % 60);
}

/// Returns the text of the bar. It shows only those of `values` that are single numbers.
inline std::string progress_line(int64_t done, std::optional<int64_t> total, double seconds, const Results& values) {
  constexpr int64_t kBarWidth = 20;
  const double rate = static_cast<double>(done) / seconds;
  std::string line = std::to_string(done);
  if (total >= done) {
    const int64_t filled = kBarWidth * done / *total;
    line = '[' + std::string(filled, '=') + std::string(kBarWidth - filled, ' ') + "] " + line + '/' +
           std::to_string(*total);
  }
  line += "  " + format_fixed(rate, rate < 10 ? 2 : 0) + " batches/s";
  if (total >= done) line += "  " + format_duration(static_cast<double>(*total - done) / rate) + " left";
  for (const auto& [name, value] : values) {
    if (value.numel() == 1) line += "  " + printable(name) + ' ' + format_number(*value.const_data_ptr<double>(), 4);
  }
  return line;
}

class ProgressBar {
 public:
  /// If `out` is null, the bar does nothing.
  ProgressBar(std::ostream* out, std::optional<int64_t> total) : out_(out), total_(total) {}
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  ~ProgressBar() {
    if (out_ != nullptr && done_ > 0) *out_ << "\r\33[K" << std::flush;
  }

  /// Counts a batch, and redraws the line at most ten times a second.
  void advance(const AnyMetric& metrics) {
    ++done_;
    if (out_ == nullptr || seconds() < next_line_) return;
    next_line_ = seconds() + 0.1;
    refresh_values(metrics);
    // Wrapping is turned off meanwhile, so that the terminal cuts a long line.
    *out_ << "\r\33[?7l" << progress_line(done_, total_, seconds(), values_) << "\33[K\33[?7h" << std::flush;
  }

 private:
  /// Drops warnings, because the final result repeats them.
  struct Silence : c10::WarningHandler {
    void process(const c10::Warning& /*warning*/) override {}
  };

  double seconds() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

  /// Spends at most half a percent of the time on the values, because a result of many kept samples is slow to find.
  void refresh_values(const AnyMetric& metrics) {
    const double before = seconds();
    try {
      if (!snapshot_ && before >= 200 * spent_) snapshot_ = metrics.results_async();
      if (snapshot_ && snapshot_->ready()) {
        Silence silence;
        const c10::WarningUtils::WarningHandlerGuard guard(&silence);
        values_ = std::exchange(snapshot_, std::nullopt)->get();
      }
    } catch (const std::exception&) {
      // Part of the data may have no result where the whole has one. If the error lasts, the final result throws it.
      values_ = {};
    }
    spent_ += seconds() - before;
  }

  std::ostream* out_;
  std::optional<int64_t> total_;
  int64_t done_ = 0;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  double next_line_ = 0;
  double spent_ = 0;
  std::optional<Pending<Results>> snapshot_;
  Results values_;
};

}  // namespace syncless::detail
