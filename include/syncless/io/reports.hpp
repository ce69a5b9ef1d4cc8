// Writes results as JSON Lines and CSV. Numbers have the fewest digits that read back exactly, in any locale.
#pragma once

#include "syncless/core/results.hpp"

namespace syncless {

/// A named number to write before the results, as in `{{"step", step}}`.
struct Column {
  /// Takes a number of any type. An integer keeps all its digits.
  template <class T>
    requires std::is_arithmetic_v<T>
  Column(std::string column_name, T number) : name(std::move(column_name)), value(static_cast<double>(number)) {
    if constexpr (std::is_integral_v<T>) digits = std::to_string(number);
  }

  std::string name;    ///< The name of the column.
  double value;        ///< The number, rounded to a double.
  std::string digits;  ///< The exact text of an integer. It is empty for other numbers.
};

/// Writes the leading columns and the results as one JSON object on one line, and flushes the stream.
///
/// Tensors become nested lists, and results with named classes become objects. JSON has no NaN or infinity, so they are
/// written as `null`, "Infinity" and "-Infinity". It waits for results that are on a device, and throws if a name is
/// used twice or the stream fails.
///
/// ```cpp
/// #include <syncless/io/reports.hpp>
///
/// const sl::Results results{{"loss", at::scalar_tensor(0.25)}};
/// sl::write_json_line(std::cout, results, {{"step", 7}});  // {"step": 7, "loss": 0.25}
/// ```
SYNCLESS_API void write_json_line(std::ostream& out, const Results& results, const std::vector<Column>& leading = {});

/// Options of `CsvWriter`.
struct CsvOptions {
  bool header = true;  ///< Whether a header comes before the first row. Turn it off to append to an existing file.
};

/// Writes results as CSV, with a column for each number. A vector gets the columns "f1[0]", "f1[1]" and so on.
///
/// ```cpp
/// #include <syncless/io/reports.hpp>
///
/// sl::CsvWriter csv(std::cout);
/// csv.write({{"loss", at::scalar_tensor(0.25)}}, {{"step", 7}});  // "step","loss" and then 7,0.25
/// ```
class CsvWriter {
 public:
  /// Makes a writer to `out`, which must outlive it.
  explicit CsvWriter(std::ostream& out, const CsvOptions& options = {}) : out_(&out), options_(options) {}

  /// Writes one row, and flushes the stream. It waits for results that are on a device.
  ///
  /// It throws if the names or shapes differ from those of the first row, a name is used twice, or the stream fails.
  SYNCLESS_API void write(const Results& results, const std::vector<Column>& leading = {});

 private:
  std::ostream* out_;
  CsvOptions options_;
  std::optional<std::string> shapes_;
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/io/reports.ipp")
