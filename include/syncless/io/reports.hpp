// Results as JSON Lines and CSV. Numbers have the fewest digits that read back exactly, in any locale.
#pragma once

#include <ATen/ops/scalar_tensor.h>

#include <cstdint>
#include <optional>
#include <ostream>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "syncless/core/detail/settings.hpp"
#include "syncless/core/results.hpp"
#include "syncless/io/text.hpp"

namespace syncless {

namespace detail {

/// A count is written in full, not as 1e+06.
inline std::string exact_number(double x) { return is_whole(x) || !is_finite(x) ? format_number(x) : spelled(x); }

}  // namespace detail

/// Numbers to put before the results, such as `{{"step", step}}`. Integers keep all their digits.
struct Column {
  template <class T>
    requires std::is_arithmetic_v<T>
  Column(std::string column_name, T number) : name(std::move(column_name)), value(static_cast<double>(number)) {
    if constexpr (std::is_integral_v<T>) digits = std::to_string(number);
  }

  std::string name;
  double value;
  /// Empty unless the number is an integer.
  std::string digits;
};

namespace detail {

/// A leading column or a result, as it is written.
struct Cell {
  std::string name;
  at::Tensor values;  // contiguous float64 on the host
  std::span<const std::string> class_names;
  std::string_view digits;  // in place of the one value, if there are any
};

/// Waits for results on a device.
inline std::vector<Cell> cells_of(std::string_view caller, const Results& results, const std::vector<Column>& leading) {
  std::vector<Cell> cells;
  cells.reserve(leading.size() + results.size());
  for (const Column& column : leading)
    cells.push_back({column.name, at::scalar_tensor(column.value, at::kDouble), {}, column.digits});
  for (const auto& [name, tensor] : results)
    cells.push_back({name, tensor.to(at::kCPU, at::kDouble).contiguous(), results.class_names(name), {}});
  std::set<std::string_view> names;
  for (const Cell& cell : cells) {
    TORCH_CHECK_VALUE(names.insert(cell.name).second, caller, ": each name must be used once, got \"", cell.name,
                      "\" twice");
    TORCH_CHECK_VALUE(
        cell.class_names.empty() || (cell.values.dim() > 0 && cell.values.size(-1) == std::ssize(cell.class_names)),
        caller, ": \"", cell.name, "\" must end in a dimension of its ", cell.class_names.size(),
        " classes, got the shape ", cell.values.sizes());
  }
  return cells;
}

/// Returns the value after those that it wrote.
inline const double* append_json(std::string& line, const double* values, at::IntArrayRef shape,
                                 std::span<const std::string> class_names) {
  if (shape.empty()) {
    const double x = *values;
    line += is_finite(x) ? exact_number(x) : is_nan(x) ? "null" : x > 0 ? "\"Infinity\"" : "\"-Infinity\"";
    return values + 1;
  }
  const bool has_keys = shape.size() == 1 && !class_names.empty();
  line += has_keys ? '{' : '[';
  for (int64_t i = 0; i < shape[0]; ++i) {
    if (i > 0) line += ", ";
    if (has_keys) line += json_string(class_names[i]) + ": ";
    values = append_json(line, values, shape.slice(1), class_names);
  }
  line += has_keys ? '}' : ']';
  return values;
}

/// Such as "[2][0]" or "[2][cat]".
inline std::string index_text(int64_t element, at::IntArrayRef shape, std::span<const std::string> class_names) {
  std::string text;
  for (size_t dim = shape.size(); dim-- > 0; element /= shape[dim]) {
    const int64_t index = element % shape[dim];
    const bool has_name = dim + 1 == shape.size() && !class_names.empty();
    text.insert(0, '[' + (has_name ? class_names[index] : std::to_string(index)) + ']');
  }
  return text;
}

inline void write_line(std::string_view caller, std::ostream& out, const std::string& line) {
  out.write(line.data(), static_cast<std::streamsize>(line.size())).flush();
  TORCH_CHECK(out, caller, ": cannot write to the stream");
}

}  // namespace detail

/// One object on one line. Tensors are nested lists, and named classes are objects. JSON has no such numbers, so NaN is
/// `null`, and the infinities are the strings "Infinity" and "-Infinity".
inline void write_json_line(std::ostream& out, const Results& results, const std::vector<Column>& leading = {}) {
  std::string line = "{";
  for (const auto& [name, tensor, class_names, digits] : detail::cells_of("write_json_line", results, leading)) {
    (line += line.size() > 1 ? ", " : "") += detail::json_string(name) + ": ";
    line += digits;
    if (digits.empty()) detail::append_json(line, tensor.const_data_ptr<double>(), tensor.sizes(), class_names);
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
    const std::vector<detail::Cell> cells = detail::cells_of("CsvWriter", results, leading);
    std::string shapes;
    std::string header;
    std::string row;
    for (const auto& [name, tensor, class_names, digits] : cells) {
      shapes += c10::str(detail::in_quotes(name), " of shape ", tensor.sizes(), '\n');
      const double* const values = tensor.const_data_ptr<double>();
      for (int64_t i = 0; i < tensor.numel(); ++i) {
        const char* const separator = row.empty() ? "" : ",";
        if (!shapes_ && options_.header)
          (header += separator) += detail::csv_text(name + detail::index_text(i, tensor.sizes(), class_names));
        (row += separator) += digits.empty() ? detail::exact_number(values[i]) : std::string(digits);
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
