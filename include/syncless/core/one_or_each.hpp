#pragma once

#include <initializer_list>
#include <utility>
#include <vector>

#include "syncless/config.hpp"

namespace syncless {

/// An option that is either one value for all items, or a list with a value for each, as in `{true, false}`.
template <class T>
struct OneOrEach {
  /// Leaves the option unset.
  OneOrEach() = default;
  /// Takes one value for all items.
  OneOrEach(T for_all) : values{for_all} {}
  /// Takes a value for each item, in braces.
  OneOrEach(std::initializer_list<T> for_each) : values(for_each) {}
  /// Takes a value for each item, in a vector.
  OneOrEach(std::vector<T> for_each) : values(std::move(for_each)) {}

  /// Returns the value for item `i`. The option must be set.
  T operator[](size_t i) const { return values[values.size() == 1 ? 0 : i]; }

  std::vector<T> values;  ///< The values as they were given.
};

}  // namespace syncless
