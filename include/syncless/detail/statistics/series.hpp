#pragma once

#include <utility>

#include "syncless/detail/runtime/definition.hpp"

namespace syncless::detail {

/// Reads `preds` and `target` that have passed `Call::expect_series`.
inline std::pair<Number, Number> read_series(Pass& pass) {
  // Rows let a sample's weight reach all of its outputs.
  if (pass.weight().dim() == 1 && pass.input(kPreds).dim() == 2) pass.use_rows(1, NanScope::element);
  return {pass.value(kPreds), pass.value(kTarget)};
}

}  // namespace syncless::detail
