// One line on a terminal: how far a run is, its rate, the time left, and running values. It never waits.
#pragma once

#include <c10/util/Exception.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <exception>
#include <optional>
#include <ostream>
#include <string>
#include <utility>

#include "syncless/core/any_metric.hpp"
#include "syncless/detail/text/characters.hpp"

namespace syncless::detail {

inline std::string format_duration(double seconds) {
  const int64_t whole = std::llround(seconds);
  const auto two_digits = [](int64_t n) { return (n < 10 ? "0" : "") + std::to_string(n); };
  return (whole >= 3600 ? std::to_string(whole / 3600) + ':' : "") + two_digits(whole / 60 % 60) + ':' +
         two_digits(whole % 60);
}

/// `values` shows only the results that are single numbers.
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
  /// Without `out` it does nothing.
  ProgressBar(std::ostream* out, std::optional<int64_t> total) : out_(out), total_(total) {}
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  ~ProgressBar() {
    if (out_ != nullptr && done_ > 0) *out_ << "\r\33[K" << std::flush;
  }

  /// Comes after each batch.
  void advance(const AnyMetric& metrics) {
    ++done_;
    if (out_ == nullptr || seconds() < next_line_) return;
    next_line_ = seconds() + 0.1;
    refresh_values(metrics);
    // The terminal cuts a long line, while wrapping is off.
    *out_ << "\r\33[?7l" << progress_line(done_, total_, seconds(), values_) << "\33[K\33[?7h" << std::flush;
  }

 private:
  /// The final result repeats any warning.
  struct Silence : c10::WarningHandler {
    void process(const c10::Warning& /*warning*/) override {}
  };

  double seconds() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

  /// A result of many kept samples is slow, so the values get at most half a percent of the time.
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
