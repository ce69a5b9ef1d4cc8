// Reports the bad values that the device counted.
#pragma once

#include <c10/util/Exception.h>

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <span>
#include <string>
#include <string_view>

#include "syncless/core/statistic.hpp"

namespace syncless::detail {

/// Throws or warns. Returns whether a NaN input makes the result NaN. The fields are on the host.
inline bool report_problems(std::string_view metric, const Statistic& statistic, const Fields& fields) {
  const std::vector<Problem>& problems = statistic.problems();
  const auto count = [&](const Problem& problem) {
    const std::span<const double> by_group = fields.numbers(problem.count);
    return static_cast<int64_t>(std::accumulate(by_group.begin(), by_group.end(), 0.0));
  };
  const auto where = [&](const Problem& problem) {
    const std::span<const double> by_group = fields.numbers(problem.first_update);
    return c10::str(count(problem), count(problem) == 1 ? " position" : " positions", ", first in update ",
                    static_cast<int64_t>(*std::min_element(by_group.begin(), by_group.end())));
  };
  const NanStrategy::Mode mode = statistic.nan_strategy().mode();
  const Problem& nan = problems[kNanInput.index];
  for (const Problem& problem : problems) {
    if (&problem == &nan && mode != NanStrategy::error) continue;
    TORCH_CHECK_VALUE(count(problem) == 0, metric, ": ", problem.expectation, ", which failed at ", where(problem),
                      ". ", problem.remedy, ". reset() clears this error.");
  }
  if (count(nan) == 0) return false;
  if (mode == NanStrategy::warn) {
    TORCH_WARN(metric, ": left out NaN inputs at ", where(nan), ".");
    return false;
  }
  TORCH_WARN(metric, ": the result is NaN, because inputs were NaN at ", where(nan), ". ", nan.remedy, ".");
  return true;
}

}  // namespace syncless::detail
