// Results as JSON Lines and CSV. Numbers have the fewest digits that read back exactly, in any locale.
#pragma once

#include <ATen/ops/scalar_tensor.h>

#include <cstdint>
#include <optional>
#include <ostream>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "syncless/core/results.hpp"
#include "syncless/core/settings.hpp"
#include "syncless/io/text.hpp"

namespace syncless {

/// Numbers to put before the results, such as `{{"step", step}}`.
struct Column {
  template <class T>
    requires std::is_arithmetic_v<T>
  Column(std::string column_name, T number) : name(std::move(column_name)), value(static_cast<double>(number)) {}

  std::string name;
  double value;
};

namespace detail {

/// As contiguous float64 on the host, which waits for results on a device.
inline std::vector<Results::Entry> entries_of(std::string_view caller, const Results& results,
                                              const std::vector<Column>& leading) {
  std::vector<Results::Entry> entries;
  entries.reserve(leading.size() + results.size());
  for (const Column& column : leading) entries.emplace_back(column.name, at::scalar_tensor(column.value, at::kDouble));
  for (const auto& [name, tensor] : results) entries.emplace_back(name, tensor.to(at::kCPU, at::kDouble).contiguous());
  std::set<std::string_view> names;
  for (const auto& entry : entries)
    TORCH_CHECK_VALUE(names.insert(entry.first).second, caller, ": each name must be used once, got \"", entry.first,
                      "\" twice");
  return entries;
}

/// A count is written in full, not as 1e+06.
inline std::string exact_number(double x) { return is_whole(x) || !is_finite(x) ? format_number(x) : spelled(x); }

/// Returns the value after those that it wrote.
inline const double* append_json(std::string& line, const double* values, at::IntArrayRef shape) {
  if (shape.empty()) {
    const double x = *values;
    line += is_finite(x) ? exact_number(x) : is_nan(x) ? "null" : x > 0 ? "\"Infinity\"" : "\"-Infinity\"";
    return values + 1;
  }
  line += '[';
  for (int64_t i = 0; i < shape[0]; ++i) values = append_json(line += i > 0 ? ", " : "", values, shape.slice(1));
  line += ']';
  return values;
}

/// Such as "[2][0]".
inline std::string index_text(int64_t element, at::IntArrayRef shape) {
  std::string text;
  for (size_t dim = shape.size(); dim-- > 0; element /= shape[dim])
    text.insert(0, '[' + std::to_string(element % shape[dim]) + ']');
  return text;
}

inline void write_line(std::string_view caller, std::ostream& out, const std::string& line) {
  out.write(line.data(), static_cast<std::streamsize>(line.size())).flush();
  TORCH_CHECK(out, caller, ": cannot write to the stream");
}

}  // namespace detail

/// One object on one line. Tensors are nested lists. JSON has no such numbers, so NaN is `null`, and the infinities are
/// the strings "Infinity" and "-Infinity".
inline void write_json_line(std::ostream& out, const Results& results, const std::vector<Column>& leading = {}) {
  std::string line = "{";
  for (const auto& [name, tensor] : detail::entries_of("write_json_line", results, leading)) {
    (line += line.size() > 1 ? ", " : "") += detail::json_string(name) + ": ";
    detail::append_json(line, tensor.const_data_ptr<double>(), tensor.sizes());
  }
  detail::write_line("write_json_line", out, line + "}\n");
}

struct CsvOptions {
  /// False when appending to a file that has one.
  bool header = true;
};

/// A row for each call, with a column for each number: "f1[0]", "f1[1]" and so on for a vector.
class CsvWriter {
 public:
  /// `out` outlives this.
  explicit CsvWriter(std::ostream& out, const CsvOptions& options = {}) : out_(&out), options_(options) {}

  /// The names and shapes are those of the first call.
  void write(const Results& results, const std::vector<Column>& leading = {}) {
    const std::vector<Results::Entry> entries = detail::entries_of("CsvWriter", results, leading);
    std::string shapes;
    std::string header;
    std::string row;
    for (const auto& [name, tensor] : entries) {
      shapes += c10::str(detail::in_quotes(name), " of shape ", tensor.sizes(), '\n');
      const double* const values = tensor.const_data_ptr<double>();
      for (int64_t i = 0; i < tensor.numel(); ++i) {
        const char* const separator = row.empty() ? "" : ",";
        if (!shapes_ && options_.header)
          (header += separator) += detail::csv_text(name + detail::index_text(i, tensor.sizes()));
        (row += separator) += detail::exact_number(values[i]);
      }
    }
    if (shapes_ && shapes != *shapes_) {
      const auto [expected, got] = detail::first_difference(*shapes_, shapes);
      TORCH_CHECK_VALUE(false, "CsvWriter: results must be like those of the first row, with ", expected, ", got ",
                        got);
    }
    detail::write_line("CsvWriter", *out_, (header.empty() ? "" : header + '\n') + row + '\n');
    shapes_ = std::move(shapes);
  }

 private:
  std::ostream* out_;
  CsvOptions options_;
  std::optional<std::string> shapes_;
};

}  // namespace syncless
