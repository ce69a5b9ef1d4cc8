// Checks options, and the arguments of every update, on the host. The checks never read a tensor's values.
#pragma once

#include <c10/util/Exception.h>

#include <set>
#include <string>
#include <vector>

#include "syncless/core/input.hpp"
#include "syncless/detail/text/characters.hpp"

namespace syncless::detail {

/// Limits the number of outputs, of labels, and of classes that are each scored against the rest.
inline constexpr int64_t kMaxOutputs = int64_t{1} << 22;

/// Limits the length of a row whose formulas do not use `class_index`, because a GPU counts along a row in an int.
inline constexpr int64_t kLongestRow = int64_t{1} << 30;

/// Describes the valid indices for an error message. It may be called before `count` has been checked.
inline std::string indices_below(int64_t count) {
  return "from 0 to " + std::to_string(std::max<int64_t>(count, 1) - 1);
}

inline void expect_count(std::string_view metric, const char* option, int64_t value, int64_t least, int64_t most) {
  TORCH_CHECK_VALUE(value >= least && value <= most, metric, ": ", option, " must be from ", least, " to ", most,
                    ", got ", value);
}

inline void expect_outputs(std::string_view metric, int64_t num_outputs) {
  expect_count(metric, "num_outputs", num_outputs, 1, kMaxOutputs);
}

inline void expect_fraction(std::string_view metric, const char* option, double value) {
  TORCH_CHECK_VALUE(!is_nan(value) && value >= 0 && value <= 1, metric, ": ", option, " must be from 0 to 1, got ",
                    value);
}

inline void expect_positive_fraction(std::string_view metric, const char* option, double value) {
  TORCH_CHECK_VALUE(!is_nan(value) && value > 0 && value <= 1, metric, ": ", option,
                    " must be above 0 and at most 1, got ", value);
}

inline void expect_positive(std::string_view metric, const char* option, double value) {
  TORCH_CHECK_VALUE(is_finite(value) && value > 0, metric, ": ", option, " must be finite and above 0, got ", value);
}

/// `what` is what one of the names is called, such as "label".
inline void expect_distinct(std::string_view metric, const char* what, std::span<const std::string> names) {
  std::set<std::string_view> seen;
  for (const std::string& name : names)
    TORCH_CHECK_VALUE(seen.insert(name).second, metric, ": each ", what, " must be used once, got \"", printable(name),
                      "\" twice");
}

/// Returns whether `shape` equals `rows` without the dimension `dim`.
inline bool is_without(at::IntArrayRef shape, at::IntArrayRef rows, int64_t dim) {
  return rows.size() == shape.size() + 1 && dim >= 0 && dim < static_cast<int64_t>(rows.size()) &&
         rows.slice(0, dim) == shape.slice(0, dim) && rows.slice(dim + 1) == shape.slice(dim);
}

/// Returns a dimension of size 1, other than the first, whose removal turns `shape` into `expected`, if there is one.
inline std::optional<int64_t> unit_dimension(at::IntArrayRef shape, at::IntArrayRef expected) {
  for (int64_t dim = 1; dim < std::ssize(shape); ++dim) {
    if (shape[dim] == 1 && is_without(expected, shape, dim)) return dim;
  }
  return std::nullopt;
}

/// Returns whether `labels` equals `scores`, except that it has size 1 at `dim`, where `scores` has several classes.
inline bool has_unit_for_classes(at::IntArrayRef labels, at::IntArrayRef scores, int64_t dim) {
  return labels.size() == scores.size() && dim >= 1 && dim < std::ssize(scores) && labels[dim] == 1 &&
         scores[dim] > 1 && labels.slice(0, dim) == scores.slice(0, dim) &&
         labels.slice(dim + 1) == scores.slice(dim + 1);
}

/// Owns the inputs that were made for an update, and lists them in `all` together with the caller's.
struct OwnedInputs {
  std::vector<Input> made;
  std::vector<const Input*> all;
};

/// Pairs the inputs of an update with their names, so that a failed check can say which argument is wrong.
struct Call {
  std::string_view metric;
  std::span<const std::string> arguments;  ///< There is one name for each input.
  Inputs inputs;
  bool takes_complex = false;

  const Input& operator[](int input) const { return *inputs[input]; }
  const Input& weight() const { return *inputs.back(); }

  void expect_readable() const {
    for (size_t i = 0; i < inputs.size(); ++i) {
      const at::Tensor& tensor = inputs[i]->tensor();
      const auto is_complex = [&] { return takes_complex && tensor.is_complex() && tensor.layout() == at::kStrided; };
      TORCH_CHECK_TYPE(inputs[i]->is_readable() || is_complex(), metric, ": ", arguments[i],
                       " must be a dense tensor of float16, bfloat16, float32, float64, integers or bools, got ",
                       tensor.is_nested() ? "a nested " : "a ", tensor.layout(), " tensor of ", tensor.scalar_type());
    }
  }

  /// Checks that the tensors are readable and on one device. That must be `expected` if it has a value, and is
  /// otherwise stored in it.
  void expect_one_device(std::optional<at::Device>& expected) const {
    expect_readable();
    std::optional<size_t> first;
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (!inputs[i]->is_tensor()) continue;
      const at::Device given = inputs[i]->tensor().device();
      if (first) {
        TORCH_CHECK_VALUE(given == *expected, metric, ": ", arguments[i], " must be on the device of ",
                          arguments[*first], ", ", *expected, ", got ", given);
      } else {
        TORCH_CHECK_VALUE(given == expected.value_or(given), metric, ": ", arguments[i],
                          " must be on the metric's device, ", *expected, ", got ", given, "; to() moves a metric");
        first = i;
        expected = given;
      }
    }
  }

  void expect_valid_number_as_weight() const {
    const double number = weight().number();
    TORCH_CHECK_VALUE(is_nan(number) || (is_finite(number) && number >= 0), metric,
                      ": weight must be finite and at least 0, got ", number);
  }

  /// Returns the shape of the first input without one dimension, which may be counted from the end.
  std::vector<int64_t> shape_of_rows(int64_t dim = 1) const {
    std::vector<int64_t> shape = inputs[0]->sizes().vec();
    if (dim < 0) dim += std::ssize(shape);
    if (dim >= 0 && dim < std::ssize(shape)) shape.erase(shape.begin() + dim);
    return shape;
  }

  /// Returns a shape with only dimension 0 of an input, or an empty shape for a scalar.
  std::vector<int64_t> shape_of_samples(int input = 0) const {
    return inputs[input]->sizes().slice(0, inputs[input]->dim() > 0 ? 1 : 0).vec();
  }

  void expect_weight_by_sample(int input = 0) const {
    TORCH_CHECK_VALUE(weight().dim() == 0 || weight().sizes() == inputs[input]->sizes().slice(0, 1), metric,
                      ": weight must have one element for each of the ", inputs[input]->sizes()[0],
                      " samples, got the shape ", weight().sizes());
  }

  void expect_given(int input) const {
    TORCH_CHECK_VALUE(!inputs[input]->is_absent(), metric, ": ", arguments[input],
                      " must be a tensor or a number, got none or an undefined tensor");
  }

  void expect_same_shape(int input, int like) const {
    TORCH_CHECK_VALUE(inputs[input]->sizes() == inputs[like]->sizes(), metric, ": ", arguments[input],
                      " must have the shape of ", arguments[like], ", ", inputs[like]->sizes(), ", got ",
                      inputs[input]->sizes());
  }

  /// Checks that the weight is one number, or has one element for each element of the input.
  void expect_weight_like(int input) const {
    if (weight().dim() > 0) expect_same_shape(static_cast<int>(inputs.size()) - 1, input);
  }

  /// Checks that the inputs before the weight are all given and have the same shape.
  void expect_alike() const {
    for (int input = 0; input + 1 < static_cast<int>(inputs.size()); ++input) {
      expect_given(input);
      if (input > 0) expect_same_shape(input, 0);
    }
  }

  void expect_elements() const {
    expect_alike();
    expect_weight_like(0);
  }

  void expect_rank(int input, int64_t least, const char* layout) const {
    TORCH_CHECK_VALUE(inputs[input]->dim() >= least, metric, ": ", arguments[input], " must have the shape ", layout,
                      ", got ", inputs[input]->sizes());
  }

  /// Checks that the inputs have the same shape, with size `length` in dimension 1. `option` names where that length
  /// came from.
  void expect_rows(int64_t length, const char* option) const {
    expect_alike();
    const at::IntArrayRef shape = inputs[0]->sizes();
    TORCH_CHECK_VALUE(shape.size() >= 2 && shape[1] == length, metric, ": ", arguments[0], " must have size ", length,
                      " (", option, ") in dimension 1, got the shape ", shape);
  }

  /// Checks that the weight is one number, or has one element for each row of the first input.
  void expect_weight_by_row(int64_t dim = 1) const {
    TORCH_CHECK_VALUE(weight().dim() == 0 || is_without(weight().sizes(), inputs[0]->sizes(), dim), metric,
                      ": weight must have the shape of ", arguments[0], ", ", inputs[0]->sizes(),
                      ", without dimension ", dim, ", got ", weight().sizes());
  }

  /// Checks that the inputs have one shape with the classes in `class_dim`, and the weight an element for each row.
  void expect_class_rows(int64_t class_dim, std::optional<int64_t> classes = std::nullopt) const {
    expect_alike();
    const at::IntArrayRef shape = inputs[0]->sizes();
    const int64_t dim = class_dim < 0 ? class_dim + std::ssize(shape) : class_dim;
    const int64_t length = shape.size() >= 2 && dim >= 0 && dim < std::ssize(shape) ? shape[dim] : 0;
    TORCH_CHECK_VALUE(length >= 1 && length <= kMaxClasses && length == classes.value_or(length), metric, ": ",
                      arguments[0], " must have a dimension of samples, and ", classes ? "" : "from 1 to ",
                      classes.value_or(kMaxClasses), " classes in dimension ", class_dim,
                      " (class_dim), got the shape ", shape);
    expect_weight_by_row(dim);
  }

  /// Checks the inputs as `expect_rows` does, and allows a weight for each row or for each element.
  void expect_columns(int64_t length, const char* option) const {
    expect_rows(length, option);
    weight().dim() == inputs[0]->dim() ? expect_weight_like(0) : expect_weight_by_row();
  }

  /// Checks that the inputs are [samples] or [samples, outputs], so that several series are never mixed into one.
  void expect_series(int64_t outputs) const {
    expect_given(0);
    outputs == 1 && inputs[0]->dim() <= 1 ? expect_elements() : expect_columns(outputs, "num_outputs");
    TORCH_CHECK_VALUE(inputs[0]->dim() <= 2, metric, ": ", arguments[0],
                      " must have the shape [samples] or [samples, num_outputs], got ", inputs[0]->sizes());
  }

  /// Checks that the weight is absent or bool. Other weights mean nothing in a result with an entry for each sample.
  void expect_mask() const {
    TORCH_CHECK_VALUE(weight().is_absent() || weight().dtype() == at::kBool, metric,
                      ": weight must be a bool mask where the result has an entry for each sample, got ",
                      weight().dtype());
  }

  /// Checks that `preds` holds a row of scores for each element of `target`.
  void expect_scores(int64_t class_dim, std::optional<int64_t> classes) const {
    expect_given(kPreds);
    expect_given(kTarget);
    const at::IntArrayRef scores = inputs[kPreds]->sizes();
    const at::IntArrayRef labels = inputs[kTarget]->sizes();
    const int64_t rank = inputs[kPreds]->dim();
    const int64_t dim = class_dim < 0 ? class_dim + rank : class_dim;
    TORCH_CHECK_VALUE(is_without(labels, scores, dim), metric, ": preds must have the shape of target, ", labels,
                      ", with the classes added as dimension ", class_dim, " (class_dim), got ", scores);
    TORCH_CHECK_VALUE(scores[dim] == classes.value_or(scores[dim]), metric, ": preds must have ", classes.value_or(0),
                      " scores (num_classes) in dimension ", class_dim, " (class_dim), got the shape ", scores);
    TORCH_CHECK_VALUE(scores[dim] >= 1 && scores[dim] <= kMaxClasses, metric, ": preds must have from 1 to ",
                      kMaxClasses, " classes in dimension ", class_dim, " (class_dim), got the shape ", scores);
    expect_weight_like(kTarget);
  }
};

}  // namespace syncless::detail
