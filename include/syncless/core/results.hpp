#pragma once

#include <ATen/core/Tensor.h>
#include <c10/util/StringUtil.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <ostream>
#include <span>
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

  /// The names of the classes along the last dimension of some results, by the name of the result.
  using ClassNames = std::map<std::string, std::shared_ptr<const std::vector<std::string>>, std::less<>>;

  Results() = default;
  explicit Results(std::vector<Entry> entries, std::shared_ptr<const ClassNames> class_names = nullptr)
      : entries_(std::move(entries)), class_names_(std::move(class_names)) {}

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

  /// The names of the classes along the last dimension of this result, or none. They last as long as the results.
  std::span<const std::string> class_names(std::string_view name) const {
    if (!class_names_) return {};
    const auto found = class_names_->find(name);
    return found == class_names_->end() ? std::span<const std::string>() : *found->second;
  }

 private:
  std::vector<Entry>::const_iterator find(std::string_view name) const {
    return std::find_if(begin(), end(), [&](const Entry& entry) { return entry.first == name; });
  }

  std::vector<Entry> entries_;
  std::shared_ptr<const ClassNames> class_names_;
};

/// Prints a line for each number or vector, and for each row of a matrix, under the names of its classes if it
/// has any.
/// Printing results that are on a device waits for it.
inline std::ostream& operator<<(std::ostream& out, const Results& results) {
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
    const at::Tensor matrix = tensor.cpu().reshape({-1, tensor.dim() == 0 ? 1 : tensor.size(-1)});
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
