#pragma once

#include <initializer_list>
#include <utility>
#include <vector>

#include "syncless/config.hpp"

namespace syncless {

/// An option that is one value, or a list in braces.
template <class T>
struct OneOrEach {
  OneOrEach() = default;
  OneOrEach(T for_all) : values{for_all} {}
  OneOrEach(std::initializer_list<T> for_each) : values(for_each) {}
  OneOrEach(std::vector<T> for_each) : values(std::move(for_each)) {}

  T operator[](size_t i) const { return values[values.size() == 1 ? 0 : i]; }

  std::vector<T> values;
};

}  // namespace syncless
