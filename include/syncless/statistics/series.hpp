#pragma once

#include <utility>

#include "syncless/core/batch.hpp"

namespace syncless::detail {

/// Reads `preds` and `target` that have passed `Call::expect_series`.
inline std::pair<Number, Number> read_series(Batch& batch) {
  // Rows let a sample's weight reach all of its outputs.
  if (batch.weight().dim() == 1 && batch.input(kPreds).dim() == 2) batch.use_rows(1, Unit::element);
  return {batch.value(kPreds), batch.value(kTarget)};
}

}  // namespace syncless::detail
