// Options of the scores that are made of true and false positives and negatives. docs/metrics.md explains each.
#pragma once

#include <cstdint>
#include <optional>

#include "syncless/metrics/classification/averages.hpp"
#include "syncless/statistics/decisions.hpp"

namespace syncless {

struct BinaryAccuracyOptions {
  double threshold = 0.5;
  MultidimAverage multidim_average = MultidimAverage::global;
  std::optional<int64_t> ignore_index = std::nullopt;
  bool from_logits = false;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct BinaryScoreOptions {
  double threshold = 0.5;
  MultidimAverage multidim_average = MultidimAverage::global;
  std::optional<int64_t> ignore_index = std::nullopt;
  double zero_division = 0;
  bool from_logits = false;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct BinaryFBetaOptions {
  double beta = 1;
  double threshold = 0.5;
  MultidimAverage multidim_average = MultidimAverage::global;
  std::optional<int64_t> ignore_index = std::nullopt;
  double zero_division = 0;
  bool from_logits = false;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct MulticlassAccuracyOptions {
  int64_t num_classes = 0;
  int64_t top_k = 1;
  Average average = Average::micro;
  MultidimAverage multidim_average = MultidimAverage::global;
  std::optional<int64_t> ignore_index = std::nullopt;
  int64_t class_dim = 1;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct MulticlassCountOptions {
  int64_t num_classes = 0;
  int64_t top_k = 1;
  Average average = Average::macro;
  MultidimAverage multidim_average = MultidimAverage::global;
  std::optional<int64_t> ignore_index = std::nullopt;
  int64_t class_dim = 1;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct MulticlassScoreOptions {
  int64_t num_classes = 0;
  int64_t top_k = 1;
  Average average = Average::macro;
  MultidimAverage multidim_average = MultidimAverage::global;
  std::optional<int64_t> ignore_index = std::nullopt;
  double zero_division = 0;
  int64_t class_dim = 1;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct MulticlassFBetaOptions {
  double beta = 1;
  int64_t num_classes = 0;
  int64_t top_k = 1;
  Average average = Average::macro;
  MultidimAverage multidim_average = MultidimAverage::global;
  std::optional<int64_t> ignore_index = std::nullopt;
  double zero_division = 0;
  int64_t class_dim = 1;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct MultilabelAccuracyOptions {
  int64_t num_labels = 0;
  LabelThresholds threshold = 0.5;
  Average average = Average::macro;
  MultidimAverage multidim_average = MultidimAverage::global;
  std::optional<int64_t> ignore_index = std::nullopt;
  bool from_logits = false;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct MultilabelScoreOptions {
  int64_t num_labels = 0;
  LabelThresholds threshold = 0.5;
  Average average = Average::macro;
  MultidimAverage multidim_average = MultidimAverage::global;
  std::optional<int64_t> ignore_index = std::nullopt;
  double zero_division = 0;
  bool from_logits = false;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct MultilabelFBetaOptions {
  double beta = 1;
  int64_t num_labels = 0;
  LabelThresholds threshold = 0.5;
  Average average = Average::macro;
  MultidimAverage multidim_average = MultidimAverage::global;
  std::optional<int64_t> ignore_index = std::nullopt;
  double zero_division = 0;
  bool from_logits = false;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

}  // namespace syncless
