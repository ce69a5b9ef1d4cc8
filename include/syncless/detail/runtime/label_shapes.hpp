// What the statistics of one call must agree on, where its inputs are labels and scores.
#pragma once

#include <algorithm>
#include <memory>
#include <optional>

#include "syncless/detail/runtime/call.hpp"
#include "syncless/detail/runtime/statistic_set.hpp"

namespace syncless::detail {

/// The dimension of an input that all of the statistic set's statistics can spare, if there is one.
inline std::optional<int64_t> common_spare_dimension(const StatisticSet& set, Inputs inputs, int input) {
  const Call call{{}, set.arguments, inputs};
  const std::optional<int64_t> dim = set.entries.front().statistic->spare_dimension(call, input);
  const auto agrees = [&](const StatisticSet::Entry& entry) {
    return entry.statistic->spare_dimension(call, input) == dim;
  };
  return dim && std::all_of(set.entries.begin(), set.entries.end(), agrees) ? dim : std::nullopt;
}

/// The inputs with labels of [N, 1, ...] viewed as [N, ...], and likewise their weight. Null if none changes.
inline std::unique_ptr<OwnedInputs> without_spare_dimensions(const StatisticSet& set, Inputs inputs) {
  std::unique_ptr<OwnedInputs> squeezed;
  for (int input = 0; input < std::ssize(inputs); ++input) {
    const at::IntArrayRef shape = inputs[input]->sizes();
    if (shape.size() < 2 || std::find(shape.begin() + 1, shape.end(), 1) == shape.end()) continue;
    const std::optional<int64_t> dim = common_spare_dimension(set, inputs, input);
    if (!dim) continue;
    if (!squeezed) {
      squeezed = std::make_unique<OwnedInputs>();
      squeezed->made.reserve(inputs.size());
      squeezed->all.assign(inputs.begin(), inputs.end());
      inputs = squeezed->all;
    }
    squeezed->all[input] = &squeezed->made.emplace_back(inputs[input]->tensor().squeeze(*dim));
  }
  return squeezed;
}

/// Scores have their classes in one dimension. If metrics name different ones whose sizes happen to fit, one is wrong.
inline void expect_one_class_dim(const StatisticSet& set, Inputs inputs) {
  const int64_t rank = inputs[kPreds]->dim();
  if (rank <= inputs[kTarget]->dim()) return;
  const auto& [first_dim, first_metric] = *set.class_dims.begin();
  for (const auto& [dim, metric] : set.class_dims) {
    TORCH_CHECK_VALUE(dim == first_dim || dim == first_dim + rank, first_metric,
                      ": class_dim must name the same dimension of preds as that of ", metric, ", ", dim, ", got ",
                      first_dim, " for the shape ", inputs[kPreds]->sizes());
  }
}

}  // namespace syncless::detail
