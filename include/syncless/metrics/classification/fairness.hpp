// Binary outcomes by group.
#pragma once

#include <ATen/ops/stack.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "syncless/core/metric.hpp"
#include "syncless/statistics/decisions.hpp"

namespace syncless {

enum class FairnessTask : uint8_t { all, demographic_parity, equal_opportunity };

struct BinaryGroupStatRatesOptions {
  int64_t num_groups = 0;
  double threshold = 0.5;
  std::optional<int64_t> ignore_index = std::nullopt;
  bool from_logits = false;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

struct BinaryFairnessOptions {
  int64_t num_groups = 0;
  FairnessTask task = FairnessTask::all;
  double threshold = 0.5;
  std::optional<int64_t> ignore_index = std::nullopt;
  bool from_logits = false;
  NanStrategy nan_strategy = NanStrategy::propagate;
};

/// A metric of predictions, targets, and the group of each.
class GroupMetric : public Metric {
 public:
  explicit GroupMetric(const detail::Definition& definition) : Metric(definition, {"preds", "target", "groups"}) {}

  void update(const Input& preds, const Input& target, const Input& groups, const Weight& weight = std::nullopt) {
    Metric::update(preds, target, groups, weight);
  }
};

namespace detail {

template <class Options>
Definition define_group_rates(std::string_view name, const Options& options) {
  return define(name, GroupCounts(name, options, options.threshold, options.num_groups, true),
                [](const Outcomes& o) { return at::stack({o.tp, o.fp, o.tn, o.fn}, 1) / o.total().unsqueeze(1); });
}

/// Groups whose rate is undefined are left out. The ratio needs two groups, and a rate above 0.
inline void add_disparity(Parts& parts, const std::string& name, const at::Tensor& rates) {
  const auto [lowest, lowest_group] = rates.nan_to_num(2).min(0);
  const auto [highest, highest_group] = rates.nan_to_num(-1).max(0);
  const at::Tensor is_defined = rates.ge(0).sum().ge(2) & highest.gt(0);
  parts.emplace_back(name, nan_unless(is_defined, lowest / highest));
  parts.emplace_back(name + "_groups",
                     nan_unless(is_defined, at::stack({lowest_group, highest_group}).to(at::kDouble)));
}

template <class Options>
Definition define_fairness(std::string_view name, const Options& options) {
  const FairnessTask task = options.task;
  const bool needs_target = task != FairnessTask::demographic_parity;
  return define(name, GroupCounts(name, options, options.threshold, options.num_groups, needs_target),
                [=](const Outcomes& o) {
                  Parts parts;
                  if (task != FairnessTask::equal_opportunity)
                    add_disparity(parts, "demographic_parity", (o.tp + o.fp) / o.total());
                  if (needs_target) add_disparity(parts, "equal_opportunity", o.tp / o.support());
                  return parts;
                });
}

template <ClassName kName, class OptionsType>
struct GroupStatRates : GroupMetric {
  using Options = OptionsType;
  explicit GroupStatRates(const Options& options = {}) : GroupMetric(define_group_rates(kName, options)) {}
};

template <ClassName kName, class OptionsType>
struct Fairness : Giving<Results, GroupMetric> {
  using Options = OptionsType;
  explicit Fairness(const Options& options = {}) : Giving<Results, GroupMetric>(define_fairness(kName, options)) {}
};

}  // namespace detail

/// For each group, the shares of tp, fp, tn and fn.
using BinaryGroupStatRates = detail::GroupStatRates<"BinaryGroupStatRates", BinaryGroupStatRatesOptions>;

/// `demographic_parity` is the lowest rate of positive predictions over the highest, and `equal_opportunity` the
/// same for recall. `..._groups` names those two groups. For demographic parity alone, `target` may be `std::nullopt`.
using BinaryFairness = detail::Fairness<"BinaryFairness", BinaryFairnessOptions>;

}  // namespace syncless
