// Declares what a logger's thread hands to its outputs.
#pragma once

#include <set>

#include "syncless/detail/runtime/chart.hpp"
#include "syncless/detail/text/formats.hpp"

namespace syncless::detail {

/// A result, a number or a text, with its name.
struct LoggedValue {
  std::string name;
  at::Tensor numbers;  ///< It is undefined for a text. Outputs get it as contiguous float64 on the host.
  std::vector<std::string> class_names = {};
  std::string text = {};

  bool is_text() const { return !numbers.defined(); }
  double number(int64_t index) const { return numbers.const_data_ptr<double>()[index]; }
  /// Returns the name of one of the numbers, such as "f1[2]".
  std::string name_of(int64_t index) const { return name + index_text(index, numbers.sizes(), class_names); }
};

/// What one call of `log` gave.
struct Logged {
  std::vector<LoggedValue> values;
  std::vector<Chart> charts = {};
  std::string error = {};  ///< It describes the bad values that made some results NaN.
};

/// All that has been logged with one step.
struct LogRow {
  int64_t step;
  double seconds;  ///< The time of its first `log`, since 1970.
  std::vector<LoggedValue> values = {};
  std::vector<Chart> charts = {};
};

class LogOutput {
 public:
  LogOutput() = default;
  LogOutput(const LogOutput&) = delete;
  LogOutput& operator=(const LogOutput&) = delete;
  virtual ~LogOutput() = default;

  /// Writes a row. A step comes again, with more values, if they were logged after the row had been written. Its first
  /// `written` values are then those of last time, and `row.charts` has only the new ones.
  virtual void write(const LogRow& row, size_t written) = 0;

 protected:
  /// Returns whether an output with a name for each number can take the value, and warns once for each name if not.
  bool fits(const LoggedValue& value, std::string_view output) {
    constexpr int64_t kMostNumbers = 1024;
    if (value.is_text() || value.numbers.numel() <= kMostNumbers) return true;
    if (left_out_.insert(value.name).second) {
      TORCH_WARN("Logger: ", output, " leaves out ", in_quotes(printable(value.name)), ", which has more than ",
                 kMostNumbers, " numbers. json_lines takes results of any size.");
    }
    return false;
  }

 private:
  std::set<std::string> left_out_;
};

}  // namespace syncless::detail
