// The named results of a collection, or of a metric that has several.
#pragma once

#include <ATen/core/Tensor.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <ostream>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "syncless/config.hpp"

namespace syncless {

/// Named float64 tensors, in the order in which their metrics were added.
///
/// Read one with `results["name"]`, or all with `for (const auto& [name, tensor] : results)`.
class Results {
 public:
  /// A name and its tensor.
  using Entry = std::pair<std::string, at::Tensor>;

  /// Gives the names of the classes along the last dimension of the result with this name, or none.
  using ClassNames = std::function<std::span<const std::string>(std::string_view)>;

  /// Makes empty results.
  Results() = default;
  /// Makes results from a list in braces, such as `{{"mean", mean}, {"max", highest}}`.
  Results(std::initializer_list<Entry> entries) : entries_(entries) {}
  /// Makes results from their entries, and the names of the classes of those that have some.
  explicit Results(std::vector<Entry> entries, ClassNames class_names = nullptr)
      : entries_(std::move(entries)), class_names_(std::move(class_names)) {}

  /// Returns the tensor with this name, or throws an error that lists the names.
  SYNCLESS_API at::Tensor operator[](std::string_view name) const;

  /// Returns whether there is a result with this name.
  bool contains(std::string_view name) const { return find(name) != end(); }
  /// Returns the number of results.
  size_t size() const { return entries_.size(); }
  /// Returns an iterator to the first entry.
  std::vector<Entry>::const_iterator begin() const { return entries_.begin(); }
  /// Returns an iterator past the last entry.
  std::vector<Entry>::const_iterator end() const { return entries_.end(); }

  /// Returns the names in order.
  std::vector<std::string> names() const {
    std::vector<std::string> all;
    all.reserve(size());
    for (const Entry& entry : entries_) all.push_back(entry.first);
    return all;
  }

  /// Returns the names of the classes along the last dimension of this result, if it has any. They last as long as the
  /// results.
  std::span<const std::string> class_names(std::string_view name) const {
    return class_names_ ? class_names_(name) : std::span<const std::string>();
  }

 private:
  std::vector<Entry>::const_iterator find(std::string_view name) const {
    return std::find_if(begin(), end(), [&](const Entry& entry) { return entry.first == name; });
  }

  std::vector<Entry> entries_;
  ClassNames class_names_;
};

/// Prints a table with a line for each number or vector, and for each row of a matrix. Classes that have names get
/// them as headings. Printing results that are on a device waits for it.
SYNCLESS_API std::ostream& operator<<(std::ostream& out, const Results& results);

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/core/results.ipp")
