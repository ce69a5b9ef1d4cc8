#include <ATen/ops/scalar_tensor.h>

#include <set>

#include "syncless/core/detail/settings.hpp"
#include "syncless/detail/text/formats.hpp"
#include "syncless/io/reports.hpp"

namespace syncless {
namespace detail {

/// Holds a leading column or a result, ready to be written.
struct Cell {
  std::string name;
  at::Tensor values;  // They are contiguous float64 on the host.
  std::span<const std::string> class_names;
  std::string_view digits;  // If there are any, they are written in place of the only value.
};

/// Checks and lists all that one line holds. It waits for results that are on a device.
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

}  // namespace detail

SYNCLESS_API void write_json_line(std::ostream& out, const Results& results, const std::vector<Column>& leading) {
  std::string line = "{";
  for (const auto& [name, tensor, class_names, digits] : detail::cells_of("write_json_line", results, leading)) {
    (line += line.size() > 1 ? ", " : "") += detail::json_string(name) + ": ";
    line += digits;
    if (digits.empty()) detail::append_json(line, tensor.const_data_ptr<double>(), tensor.sizes(), class_names);
  }
  detail::write_line("write_json_line", out, line + "}\n");
}

SYNCLESS_API void CsvWriter::write(const Results& results, const std::vector<Column>& leading) {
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
    TORCH_CHECK_VALUE(false, "CsvWriter: results must be like those of the first row, with ", expected, ", got ", got);
  }
  detail::write_line("CsvWriter", *out_, (header.empty() ? "" : header + '\n') + row + '\n');
  shapes_ = std::move(shapes);
}

}  // namespace syncless
