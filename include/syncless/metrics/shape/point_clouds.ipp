#include "syncless/detail/statistics/images.hpp"
#include "syncless/metrics/shape/detail/cloud_loops.hpp"
#include "syncless/metrics/shape/point_clouds.hpp"

namespace syncless {
namespace detail {

/// The base of statistics that find one number for each pair of clouds.
class CloudStatistic : public ImageStatistic {
 public:
  static constexpr int64_t kMostDimensions = 256;

  void check(const Call& call) const override {
    call.expect_alike();
    const at::IntArrayRef shape = call[kPreds].sizes();
    TORCH_CHECK_VALUE(shape.size() == 3 && shape[1] >= 1 && shape[2] >= 1 && shape[2] <= kMostDimensions, call.metric,
                      ": preds must have the shape [N, points, dimensions], with at least one point and from 1 to ",
                      kMostDimensions, " dimensions, got ", shape);
    expect_weight_by_image(call);
  }

  void extend(const Call& call, const Temporaries& temporaries) const override {
    make_room(temporaries, call.shape_of_samples());
    const auto [preds, target] = for_loops(call[kPreds], call[kTarget], nan_strategy());
    const at::Tensor scores = doubles_beside(preds, {preds.size(0)});
    score(preds, target, scores.mutable_data_ptr<double>());
    temporaries.add(scores.to(temporaries.device));
  }

  void accumulate(Pass& pass) const override { add_result(pass, read_scores(pass, first_own_temporary(pass))); }

 protected:
  using ImageStatistic::ImageStatistic;

 private:
  virtual void score(const at::Tensor& preds, const at::Tensor& target, double* scores) const = 0;
};

class Disparities : public CloudStatistic {
 public:
  Disparities(std::string_view metric, const ProcrustesDisparityOptions& options)
      : CloudStatistic(metric, options.nan_strategy, "disparities", options.reduction) {}

 private:
  void score(const at::Tensor& preds, const at::Tensor& target, double* scores) const override {
    const auto dims = static_cast<int>(preds.size(2));
    const at::Tensor room = doubles_beside(preds, {preds.size(0), dims, dims + 2});
    FitCloudsLoop(preds.device())
        .run({reals_in(preds), reals_in(target), preds.size(1), dims, room.mutable_data_ptr<double>(), scores},
             preds.size(0), 1);
  }
};

class VertexErrors : public CloudStatistic {
 public:
  VertexErrors(std::string_view metric, const LipVertexErrorOptions& options)
      : CloudStatistic(metric, options.nan_strategy, "vertex errors", options.reduction) {
    TORCH_CHECK_VALUE(!options.mouth_map.empty(), metric, ": mouth_map must list the vertices of the lips, got none");
    for (const int64_t vertex : options.mouth_map) expect_count(metric, "each of mouth_map", vertex, 0, kLongestRow);
    const std::set distinct(options.mouth_map.begin(), options.mouth_map.end());
    chosen_.assign(distinct.begin(), distinct.end());
    identify("mouth_map", chosen_);
  }

  void check(const Call& call) const override {
    CloudStatistic::check(call);
    TORCH_CHECK_VALUE(call[kPreds].sizes()[1] > chosen_.back(), call.metric, ": preds must have the vertex ",
                      chosen_.back(), " (mouth_map) in dimension 1, got the shape ", call[kPreds].sizes());
  }

 private:
  void score(const at::Tensor& preds, const at::Tensor& target, double* scores) const override {
    FarthestVertex loop{reals_in(preds), reals_in(target), preds.size(1), preds.size(2), scores, true, 0, {}};
    for (auto next = chosen_.begin(); next != chosen_.end(); next += loop.count, loop.is_first = false) {
      loop.count = static_cast<int>(std::min<int64_t>(FarthestVertex::kMostChosen, chosen_.end() - next));
      std::copy_n(next, loop.count, loop.chosen);
      FarthestVertexLoop(preds.device()).run(loop, preds.size(0), 1);
    }
  }

  std::vector<int64_t> chosen_;
};

}  // namespace detail

SYNCLESS_DEFINE(ProcrustesDisparity, define_reduced(kName, Disparities(kName, options)));
SYNCLESS_DEFINE(LipVertexError, define_reduced(kName, VertexErrors(kName, options)));

}  // namespace syncless
