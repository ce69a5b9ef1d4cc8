// Makes the statistics of one call agree on the shapes of its labels and scores.
#pragma once

#include "syncless/detail/runtime/call.hpp"
#include "syncless/detail/runtime/statistic_set.hpp"

namespace syncless::detail {

/// Returns the dimension of size 1 that every statistic of the set would drop from an input, if there is one.
inline std::optional<int64_t> common_spare_dimension(const StatisticSet& set, Inputs inputs, int input) {
  const Call call{{}, set.arguments, inputs};
  const std::optional<int64_t> dim = set.entries.front().statistic->spare_dimension(call, input);
  const auto agrees = [&](const StatisticSet::Entry& entry) {
    return entry.statistic->spare_dimension(call, input) == dim;
  };
  return dim && std::all_of(set.entries.begin(), set.entries.end(), agrees) ? dim : std::nullopt;
}

/// Returns the inputs with labels and weights of shape [N, 1, ...] viewed as [N, ...], or null if no input changes.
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

/// Checks that all metrics name the same class dimension. Scores have only one, so if the metrics differ, one of them
/// is wrong even where the sizes happen to fit.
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
