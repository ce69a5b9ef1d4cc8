// A named result for each class.
#pragma once

#include "syncless/core/metric.hpp"

namespace syncless {

/// Options of `ClasswiseWrapper`.
struct ClasswiseOptions {
  std::vector<std::string> labels = {};  ///< The names of the classes. By default they are the indices.
  /// Comes before each label. By default it is the metric's class in lower case and "_", unless there is a postfix.
  std::optional<std::string> prefix = std::nullopt;
  std::optional<std::string> postfix = std::nullopt;  ///< Comes after each label.
  SYNCLESS_OPTIONS(labels, prefix, postfix);
};

/// Gives each class of a metric with `average = none` a result of its own.
///
/// ```cpp
/// sl::ClasswiseWrapper recall(sl::MulticlassRecall({.num_classes = 2, .average = sl::Average::none}),
///                             {.labels = {"cat", "dog"}, .prefix = "recall_"});
/// recall.update(at::tensor({0, 1, 0}), at::tensor({0, 1, 1}));
/// recall.compute()["recall_dog"];  // => 0.5
/// ```
class ClasswiseWrapper : public TypedMetric<Results, Metric> {
 public:
  using Options = ClasswiseOptions;  ///< The type of its options.
  /// \private
  static constexpr const char* kName = "ClasswiseWrapper";

  /// Takes a copy of a metric that holds no data. It throws if that has no value for each class.
  SYNCLESS_API explicit ClasswiseWrapper(const Metric& metric, const Options& options = {});
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/wrappers/classwise.ipp")
