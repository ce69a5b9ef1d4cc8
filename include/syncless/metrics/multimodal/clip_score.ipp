#include "syncless/detail/statistics/input_pairs.hpp"
#include "syncless/detail/statistics/weighted_sum.hpp"
#include "syncless/metrics/multimodal/clip_score.hpp"

namespace syncless {
namespace detail {

/// Unlike `CosineSimilarity`, it applies the NaN strategy to a row of zeros.
class EmbeddingCosines : public SumStatistic {
 public:
  EmbeddingCosines(std::string_view metric, NanStrategy nan_strategy)
      : SumStatistic(metric, nan_strategy, "embedding cosines") {}

  void check(const Call& call) const override {
    call.expect_alike();
    const at::IntArrayRef shape = call[kPreds].sizes();
    TORCH_CHECK_VALUE(shape.size() == 2 && shape[1] >= 1 && shape[1] <= kLongestRow, call.metric,
                      ": preds must be embeddings of the shape [N, features], got ", shape);
    call.expect_weight_by_sample();
  }

  std::vector<int64_t> weight_shape(const Call& call) const override { return call.shape_of_samples(); }

  void accumulate(Pass& pass) const override {
    pass.use_rows(1, NanScope::row);
    const Number preds = pass.value(kPreds);
    add_term(pass, cosine_of_rows(preds, pass.value(kTarget)));
  }
};

}  // namespace detail

SYNCLESS_DEFINE(CLIPScore, define(kName, EmbeddingCosines(kName, options.nan_strategy),
                                  [](const auto& sums) { return at_least_zero(mean_result(sums) * 100); }));

}  // namespace syncless
