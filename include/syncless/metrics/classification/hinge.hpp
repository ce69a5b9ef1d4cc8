#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "syncless/core/metric.hpp"
#include "syncless/statistics/hinge.hpp"

namespace syncless {

enum class HingeMode : uint8_t {
  crammer_singer,  ///< One margin: the target's score minus the highest other.
  one_vs_all,      ///< A loss for each class.
};

struct BinaryHingeLossOptions {
  bool squared = false;
  std::optional<int64_t> ignore_index = std::nullopt;
  bool from_logits = false;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct MulticlassHingeLossOptions {
  int64_t num_classes = 0;
  bool squared = false;
  HingeMode multiclass_mode = HingeMode::crammer_singer;
  std::optional<int64_t> ignore_index = std::nullopt;
  bool from_logits = false;
  int64_t class_dim = 1;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

namespace detail {

template <class Options>
Definition define_hinge(std::string_view name, const Options& options) {
  bool is_by_class = false;
  if constexpr (kTaskOf<Options> == Task::multiclass) is_by_class = options.multiclass_mode == HingeMode::one_vs_all;
  return define(name, HingeSums(name, options, options.squared, is_by_class), mean_result);
}

template <ClassName kName, class OptionsType>
struct HingeLoss : PairMetric {
  using Options = OptionsType;
  explicit HingeLoss(const Options& options = {}) : PairMetric(define_hinge(kName, options)) {}
};

}  // namespace detail

using BinaryHingeLoss = detail::HingeLoss<"BinaryHingeLoss", BinaryHingeLossOptions>;
using MulticlassHingeLoss = detail::HingeLoss<"MulticlassHingeLoss", MulticlassHingeLossOptions>;

}  // namespace syncless
