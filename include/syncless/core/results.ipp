#include <c10/util/StringUtil.h>

#include "syncless/core/results.hpp"
#include "syncless/detail/text/table.hpp"

namespace syncless {

// It returns a value, so that `collection.compute()["name"]` cannot dangle.
SYNCLESS_API at::Tensor Results::operator[](std::string_view name) const {
  const auto found = find(name);
  TORCH_CHECK_INDEX(found != end(), "Results: name must be one of ", c10::Join(", ", names()), ", got \"", name, "\"");
  return found->second;
}

SYNCLESS_API std::ostream& operator<<(std::ostream& out, const Results& results) {
  std::vector<detail::TextRow> rows;
  const std::string* heading = nullptr;
  for (const auto& [name, tensor] : results) {
    const std::span<const std::string> classes = results.class_names(name);
    if (std::exchange(heading, classes.data()) != classes.data() && !classes.empty()) {
      detail::TextRow& row = rows.emplace_back(1, "");
      row.insert(row.end(), classes.begin(), classes.end());
    }
    if (tensor.numel() == 0) {
      rows.push_back({name, "(empty)"});
      continue;
    }
    const at::Tensor matrix = tensor.to(at::kCPU, at::kDouble).reshape({-1, tensor.dim() == 0 ? 1 : tensor.size(-1)});
    const auto cells = matrix.accessor<double, 2>();
    for (int64_t i = 0; i < cells.size(0); ++i) {
      detail::TextRow& row = rows.emplace_back(1, i == 0 ? name : "");
      for (int64_t j = 0; j < cells.size(1); ++j) row.push_back(detail::format_number(cells[i][j]));
    }
  }
  detail::print_table(out, std::move(rows));
  return out;
}

}  // namespace syncless
