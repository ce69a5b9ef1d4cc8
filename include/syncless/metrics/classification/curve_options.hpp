// Options of curves and of the areas under them. docs/metrics.md explains each.
#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <utility>
#include <vector>

#include "syncless/metrics/classification/averages.hpp"

namespace syncless {

/// Nothing, for exact curves that keep every sample; a number of even thresholds from 0 to 1; or the thresholds.
struct Thresholds {
  Thresholds() = default;
  Thresholds(std::nullopt_t /*exact*/) {}
  template <std::integral T>
  Thresholds(T how_many) : count(how_many) {}
  Thresholds(std::initializer_list<double> given) : values(given) {}
  Thresholds(std::vector<double> given) : values(std::move(given)) {}

  std::optional<int64_t> count;
  std::optional<std::vector<double>> values;
};

struct BinaryCurveOptions {
  Thresholds thresholds = {};
  std::optional<int64_t> ignore_index = std::nullopt;
  bool from_logits = false;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct BinaryAUROCOptions {
  /// Gives the area up to this false positive rate, with McClish's correction.
  std::optional<double> max_fpr = std::nullopt;
  Thresholds thresholds = {};
  std::optional<int64_t> ignore_index = std::nullopt;
  bool from_logits = false;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct BinaryLogAUCOptions {
  std::array<double, 2> fpr_range = {0.001, 0.1};
  Thresholds thresholds = {};
  std::optional<int64_t> ignore_index = std::nullopt;
  bool from_logits = false;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct MulticlassCurveOptions {
  int64_t num_classes = 0;
  Thresholds thresholds = {};
  Average average = Average::none;
  std::optional<int64_t> ignore_index = std::nullopt;
  bool from_logits = false;
  int64_t class_dim = 1;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct MulticlassAreaOptions {
  int64_t num_classes = 0;
  Average average = Average::macro;
  Thresholds thresholds = {};
  std::optional<int64_t> ignore_index = std::nullopt;
  bool from_logits = false;
  int64_t class_dim = 1;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct MulticlassLogAUCOptions {
  int64_t num_classes = 0;
  std::array<double, 2> fpr_range = {0.001, 0.1};
  Average average = Average::none;
  Thresholds thresholds = {};
  std::optional<int64_t> ignore_index = std::nullopt;
  bool from_logits = false;
  int64_t class_dim = 1;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct MultilabelCurveOptions {
  int64_t num_labels = 0;
  Thresholds thresholds = {};
  std::optional<int64_t> ignore_index = std::nullopt;
  bool from_logits = false;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct MultilabelAreaOptions {
  int64_t num_labels = 0;
  Average average = Average::macro;
  Thresholds thresholds = {};
  std::optional<int64_t> ignore_index = std::nullopt;
  bool from_logits = false;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct MultilabelLogAUCOptions {
  int64_t num_labels = 0;
  std::array<double, 2> fpr_range = {0.001, 0.1};
  Average average = Average::none;
  Thresholds thresholds = {};
  std::optional<int64_t> ignore_index = std::nullopt;
  bool from_logits = false;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

}  // namespace syncless
