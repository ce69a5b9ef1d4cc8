// The two statistics behind curves: counts between thresholds, or every trial.
#pragma once

#include <ATen/ops/tensor.h>

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "syncless/statistics/exact_curve.hpp"
#include "syncless/statistics/portable_ops.hpp"
#include "syncless/statistics/trials.hpp"

namespace syncless::detail {

class BinnedTrials : public TrialStatistic {
 public:
  BinnedTrials(std::string_view metric, const TrialInputs& inputs, Ladder thresholds)
      : TrialStatistic(metric, "counts between thresholds", inputs), thresholds_(std::move(thresholds)) {
    constexpr int64_t kMostCells = int64_t{1} << 28;  // 4 GiB
    TORCH_CHECK_VALUE(inputs.columns * thresholds_.size() <= kMostCells, metric,
                      ": thresholds times classes or labels must be at most ", kMostCells, ", got ", thresholds_.size(),
                      " times ", inputs.columns);
    identify("thresholds", thresholds_.rungs());
  }

  void accumulate(Batch& batch) const override {
    const Trial trial = read_probability(batch);
    const Number reached = thresholds_.reached_by(trial.score, scale(batch));
    batch.add_to_cell(counts_, trial.row, reached);
  }

  Curves read(const Fields& fields) const {
    return Curves([this, counts = fields[counts_].unflatten(0, {2, -1})](bool is_pooled) {
      const at::Tensor from_top = running_sum((is_pooled ? counts.sum(1, true) : counts).flip(2));
      const at::Tensor tp = from_top[1];
      const at::Tensor fp = from_top[0];
      const at::Tensor thresholds = moved(at::tensor(thresholds_.rungs(), at::kDouble).flip(0), counts.device());
      return Curve{tp.slice(1, 0, -1),
                   fp.slice(1, 0, -1),
                   thresholds.expand({tp.size(0), -1}),
                   tp.slice(1, -1),
                   fp.slice(1, -1),
                   false,
                   false};
    });
  }

 private:
  Ladder thresholds_;
  FieldId counts_ = table(2 * inputs().columns, thresholds_.size() + 1);  // negatives, then positives
};

/// Five bytes for each float32 score without a weight, and nine for a multiclass logit.
class KeptTrials : public TrialStatistic {
 public:
  KeptTrials(std::string_view metric, const TrialInputs& inputs) : TrialStatistic(metric, "every score", inputs) {}

  void extend(const Call& call, const Extras& extras) const override {
    for (const auto& [id, dtype] : {std::pair{scores_, ranks_softmax() ? at::kDouble : dtype_for_values(call[kPreds])},
                                    {weights_, dtype_for_weights(call.weight())}}) {
      if (inputs().task == Task::binary) {
        extras.add(extras.room(id, dtype, call[kPreds].sizes()));
      } else {
        const at::Tensor classes_last = call[kPreds].tensor().movedim(inputs().class_dim, -1);
        extras.add(extras.room(id, dtype, classes_last.sizes()).movedim(-1, inputs().class_dim));
      }
    }
  }

  void accumulate(Batch& batch) const override {
    if (ranks_softmax()) batch.widen();
    // Only one-vs-rest needs to know what the scores are: the others just rank them.
    const Trial trial = inputs().task == Task::multiclass ? read_probability(batch) : read_trial(batch);
    batch.store(batch.extra(0), trial.score);
    batch.store_weighted(batch.extra(1), select(trial.is_positive, 1, -1));
  }

  Curves read(const Fields& fields) const {
    return Curves([scores = fields[scores_], weights = fields[weights_],
                   has_logits = inputs().from_logits](bool is_pooled) {
      return is_pooled ? sort_trials(scores.view({1, scores.numel()}), weights.view({1, scores.numel()}), has_logits)
                       : sort_trials(scores.t(), weights.t(), has_logits);
    });
  }

 private:
  /// Scores that are computed are kept in float64, since float32 would tie some that differ.
  bool ranks_softmax() const { return inputs().task == Task::multiclass && inputs().from_logits; }

  FieldId scores_ = kept({inputs().columns});
  FieldId weights_ = kept({inputs().columns}, at::kChar);  // negative for a negative target
};

}  // namespace syncless::detail
