// This matches clusters to classes on the host.
#pragma once

#include "syncless/detail/statistics/assignment.hpp"

namespace syncless::detail {

inline std::span<const double> host_numbers(const at::Tensor& contiguous) {
  return {contiguous.const_data_ptr<double>(), static_cast<size_t>(contiguous.numel())};
}

/// Returns the highest sum of cells of a square table, with one in each row and each column. The cells must be finite.
inline double best_assignment(std::span<const double> cells, int64_t size) {
  std::vector<double> reals(BestAssignment::kReals * size);
  std::vector<int> indices(BestAssignment::kIndices * size);
  return BestAssignment{cells.data(), size, reals.data(), indices.data()}.sum();
}

}  // namespace syncless::detail
