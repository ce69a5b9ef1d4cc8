// Curves come from one of two statistics: one counts the scores between thresholds, and the other keeps every score.
#pragma once

#include <ATen/ops/tensor.h>

#include "syncless/detail/statistics/portable_ops.hpp"
#include "syncless/metrics/classification/detail/exact_curve.hpp"
#include "syncless/metrics/classification/detail/scored_labels.hpp"

namespace syncless::detail {

class BinnedScores : public ScoredLabelStatistic {
 public:
  BinnedScores(std::string_view metric, const TaskSettings& inputs, ThresholdSearch thresholds)
      : ScoredLabelStatistic(metric, "counts between thresholds", inputs), thresholds_(std::move(thresholds)) {
    constexpr int64_t kMostCells = int64_t{1} << 28;  // They take 4 GiB.
    TORCH_CHECK_VALUE(inputs.columns * thresholds_.size() <= kMostCells, metric,
                      ": thresholds times classes or labels must be at most ", kMostCells, ", got ", thresholds_.size(),
                      " times ", inputs.columns);
    identify("thresholds", thresholds_.thresholds());
  }

  void accumulate(Pass& pass) const override {
    const ScoredLabel scored = read_probability(pass);
    const Number reached = thresholds_.reached_by(scored.score, scale(pass));
    pass.add_to_cell(counts_, scored.row, reached);
  }

  Curves read(const FieldValues& fields) const {
    return Curves([this, counts = fields[counts_].unflatten(0, {2, -1})](bool is_pooled) {
      const at::Tensor from_top = running_sum((is_pooled ? counts.sum(1, true) : counts).flip(2));
      const at::Tensor tp = from_top[1];
      const at::Tensor fp = from_top[0];
      const at::Tensor thresholds = moved(at::tensor(thresholds_.thresholds(), at::kDouble).flip(0), counts.device());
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
  ThresholdSearch thresholds_;
  /// It has a row for the negatives of each class, and then one for the positives of each.
  Field counts_ = table("counts", 2 * inputs().columns, thresholds_.size() + 1);
};

/// Keeps every score. Without weights that takes five bytes for a float32 score, and nine for a multiclass logit.
class KeptScores : public ScoredLabelStatistic {
 public:
  KeptScores(std::string_view metric, const TaskSettings& inputs)
      : ScoredLabelStatistic(metric, "every score", inputs) {}

  void extend(const Call& call, const Temporaries& temporaries) const override {
    for (const auto& [field, dtype] :
         {std::pair{scores_, ranks_softmax() ? at::kDouble : dtype_for_values(call[kPreds])},
          {weights_, dtype_for_weights(call.weight())}}) {
      if (inputs().task == Task::binary) {
        temporaries.add(temporaries.room(field, dtype, call[kPreds].sizes()));
      } else {
        const at::Tensor classes_last = call[kPreds].tensor().movedim(inputs().class_dim, -1);
        temporaries.add(temporaries.room(field, dtype, classes_last.sizes()).movedim(-1, inputs().class_dim));
      }
    }
  }

  void accumulate(Pass& pass) const override {
    if (ranks_softmax()) pass.widen();
    // Only a multiclass task needs to know whether the scores are probabilities. The others just rank them.
    const ScoredLabel scored = inputs().task == Task::multiclass ? read_probability(pass) : read_scored_label(pass);
    pass.store(pass.temporary(0), scored.score);
    pass.store_weighted(pass.temporary(1), select(scored.is_positive, 1, -1));
  }

  Curves read(const FieldValues& fields) const {
    return Curves([scores = fields[scores_], weights = fields[weights_],
                   has_logits = inputs().from_logits](bool is_pooled) {
      return is_pooled ? sort_scores(scores.view({1, scores.numel()}), weights.view({1, scores.numel()}), has_logits)
                       : sort_scores(scores.t(), weights.t(), has_logits);
    });
  }

 private:
  /// Returns whether the scores are derived from logits. Those are kept in float64, since float32 would tie some.
  bool ranks_softmax() const { return inputs().task == Task::multiclass && inputs().from_logits; }

  Field scores_ = kept({inputs().columns});
  Field weights_ = kept({inputs().columns}, at::kChar);  ///< The weight of a negative target is negated.
};

}  // namespace syncless::detail
