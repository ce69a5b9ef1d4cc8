#pragma once

#include <ATen/core/Tensor.h>
#include <c10/util/StringUtil.h>

#include <algorithm>
#include <cstdint>
#include <ostream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "syncless/core/table.hpp"

namespace syncless {

/// Named float64 tensors, in the order in which their metrics were added.
class Results {
 public:
  using Entry = std::pair<std::string, at::Tensor>;

  Results() = default;
  explicit Results(std::vector<Entry> entries) : entries_(std::move(entries)) {}

  /// By value, so that `collection.compute()["name"]` cannot dangle.
  at::Tensor operator[](std::string_view name) const {
    const auto found = find(name);
    TORCH_CHECK_INDEX(found != end(), "Results: name must be one of ", c10::Join(", ", names()), ", got \"", name,
                      "\"");
    return found->second;
  }

  bool contains(std::string_view name) const { return find(name) != end(); }
  size_t size() const { return entries_.size(); }
  std::vector<Entry>::const_iterator begin() const { return entries_.begin(); }
  std::vector<Entry>::const_iterator end() const { return entries_.end(); }

  std::vector<std::string> names() const {
    std::vector<std::string> all;
    all.reserve(size());
    for (const Entry& entry : entries_) all.push_back(entry.first);
    return all;
  }

 private:
  std::vector<Entry>::const_iterator find(std::string_view name) const {
    return std::find_if(begin(), end(), [&](const Entry& entry) { return entry.first == name; });
  }

  std::vector<Entry> entries_;
};

/// Prints a line for each number or vector, and for each row of a matrix. Long ones are cut short.
/// Printing results that are on a device waits for it.
inline std::ostream& operator<<(std::ostream& out, const Results& results) {
  constexpr int64_t kMostShown = 12;
  std::vector<detail::TextRow> rows;
  for (const auto& [name, tensor] : results) {
    if (tensor.numel() == 0) {
      rows.push_back({name, "(empty)"});
      continue;
    }
    const at::Tensor matrix = tensor.cpu().reshape({-1, tensor.dim() == 0 ? 1 : tensor.size(-1)});
    const auto cells = matrix.accessor<double, 2>();
    for (int64_t i = 0; i < std::min(cells.size(0), kMostShown); ++i) {
      detail::TextRow& row = rows.emplace_back(1, i == 0 ? name : "");
      for (int64_t j = 0; j < std::min(cells.size(1), kMostShown); ++j)
        row.push_back(detail::format_number(cells[i][j]));
      if (cells.size(1) > kMostShown) row.emplace_back("...");
    }
    if (cells.size(0) > kMostShown) rows.push_back({"", "..."});
  }
  detail::print_table(out, rows);
  return out;
}

}  // namespace syncless
