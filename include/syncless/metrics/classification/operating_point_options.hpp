// The minimum has no default.
#pragma once

#include <cstdint>
#include <optional>

#include "syncless/metrics/classification/curve_options.hpp"

namespace syncless {

struct BinaryPrecisionAtFixedRecallOptions {
  double min_recall = detail::kNan;
  Thresholds thresholds = {};
  std::optional<int64_t> ignore_index = std::nullopt;
  bool from_logits = false;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct MulticlassPrecisionAtFixedRecallOptions {
  int64_t num_classes = 0;
  double min_recall = detail::kNan;
  Thresholds thresholds = {};
  std::optional<int64_t> ignore_index = std::nullopt;
  bool from_logits = false;
  int64_t class_dim = 1;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct MultilabelPrecisionAtFixedRecallOptions {
  int64_t num_labels = 0;
  double min_recall = detail::kNan;
  Thresholds thresholds = {};
  std::optional<int64_t> ignore_index = std::nullopt;
  bool from_logits = false;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct BinaryRecallAtFixedPrecisionOptions {
  double min_precision = detail::kNan;
  Thresholds thresholds = {};
  std::optional<int64_t> ignore_index = std::nullopt;
  bool from_logits = false;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct MulticlassRecallAtFixedPrecisionOptions {
  int64_t num_classes = 0;
  double min_precision = detail::kNan;
  Thresholds thresholds = {};
  std::optional<int64_t> ignore_index = std::nullopt;
  bool from_logits = false;
  int64_t class_dim = 1;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct MultilabelRecallAtFixedPrecisionOptions {
  int64_t num_labels = 0;
  double min_precision = detail::kNan;
  Thresholds thresholds = {};
  std::optional<int64_t> ignore_index = std::nullopt;
  bool from_logits = false;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct BinarySensitivityAtSpecificityOptions {
  double min_specificity = detail::kNan;
  Thresholds thresholds = {};
  std::optional<int64_t> ignore_index = std::nullopt;
  bool from_logits = false;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct MulticlassSensitivityAtSpecificityOptions {
  int64_t num_classes = 0;
  double min_specificity = detail::kNan;
  Thresholds thresholds = {};
  std::optional<int64_t> ignore_index = std::nullopt;
  bool from_logits = false;
  int64_t class_dim = 1;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct MultilabelSensitivityAtSpecificityOptions {
  int64_t num_labels = 0;
  double min_specificity = detail::kNan;
  Thresholds thresholds = {};
  std::optional<int64_t> ignore_index = std::nullopt;
  bool from_logits = false;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct BinarySpecificityAtSensitivityOptions {
  double min_sensitivity = detail::kNan;
  Thresholds thresholds = {};
  std::optional<int64_t> ignore_index = std::nullopt;
  bool from_logits = false;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct MulticlassSpecificityAtSensitivityOptions {
  int64_t num_classes = 0;
  double min_sensitivity = detail::kNan;
  Thresholds thresholds = {};
  std::optional<int64_t> ignore_index = std::nullopt;
  bool from_logits = false;
  int64_t class_dim = 1;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct MultilabelSpecificityAtSensitivityOptions {
  int64_t num_labels = 0;
  double min_sensitivity = detail::kNan;
  Thresholds thresholds = {};
  std::optional<int64_t> ignore_index = std::nullopt;
  bool from_logits = false;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

}  // namespace syncless
