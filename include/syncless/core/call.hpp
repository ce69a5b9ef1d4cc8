// The checks that the host makes on every update. They read shapes and dtypes, never a tensor's values.
#pragma once

#include <c10/util/Exception.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "syncless/engine/input.hpp"

namespace syncless::detail {

/// Labels travel as float32, which holds every integer up to here.
inline constexpr int64_t kMaxClasses = int64_t{1} << 24;

inline constexpr int kPreds = 0;
inline constexpr int kTarget = 1;

struct Call {
  std::string_view metric;
  std::span<const std::string> arguments;  // one name per input
  Inputs inputs;

  const Input& operator[](int input) const { return *inputs[input]; }
  const Input& weight() const { return *inputs.back(); }

  void expect_given(int input) const {
    TORCH_CHECK_VALUE(!inputs[input]->is_absent(), metric, ": ", arguments[input],
                      " must be a tensor or a number, got none or an undefined tensor");
  }

  void expect_same_shape(int input, int like) const {
    TORCH_CHECK_VALUE(inputs[input]->sizes() == inputs[like]->sizes(), metric, ": ", arguments[input],
                      " must have the shape of ", arguments[like], ", ", inputs[like]->sizes(), ", got ",
                      inputs[input]->sizes());
  }

  /// The weight is one number, or one for each element of the input.
  void expect_weight_like(int input) const {
    if (weight().dim() > 0) expect_same_shape(static_cast<int>(inputs.size()) - 1, input);
  }

  /// The inputs before the weight are all given and have one shape.
  void expect_elements() const {
    for (int input = 0; input + 1 < static_cast<int>(inputs.size()); ++input) {
      expect_given(input);
      expect_same_shape(input, 0);
    }
    expect_weight_like(0);
  }

  /// `preds` holds a row of scores for each element of `target`.
  void expect_scores(int64_t class_dim, std::optional<int64_t> classes) const {
    expect_given(kPreds);
    expect_given(kTarget);
    const at::IntArrayRef scores = inputs[kPreds]->sizes();
    const at::IntArrayRef labels = inputs[kTarget]->sizes();
    const int64_t rank = inputs[kPreds]->dim();
    const int64_t dim = class_dim < 0 ? class_dim + rank : class_dim;
    const bool fits = scores.size() == labels.size() + 1 && dim >= 0 && dim < rank &&
                      scores.slice(0, dim) == labels.slice(0, dim) && scores.slice(dim + 1) == labels.slice(dim);
    TORCH_CHECK_VALUE(fits, metric, ": preds must have the shape of target, ", labels,
                      ", with the classes added as dimension ", class_dim, " (class_dim), got ", scores);
    TORCH_CHECK_VALUE(scores[dim] == classes.value_or(scores[dim]), metric, ": preds must have ", classes.value_or(0),
                      " scores (num_classes) in dimension ", class_dim, " (class_dim), got the shape ", scores);
    TORCH_CHECK_VALUE(scores[dim] >= 1 && scores[dim] <= kMaxClasses, metric, ": preds must have from 1 to ",
                      kMaxClasses, " classes in dimension ", class_dim, " (class_dim), got the shape ", scores);
    expect_weight_like(kTarget);
  }
};

}  // namespace syncless::detail
