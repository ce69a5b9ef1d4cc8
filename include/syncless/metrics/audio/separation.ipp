#include "syncless/detail/statistics/weighted_sum.hpp"
#include "syncless/metrics/audio/detail/source_loops.hpp"
#include "syncless/metrics/audio/separation.hpp"

namespace syncless {
namespace detail {

class FilteredRatios : public SumStatistic {
 public:
  FilteredRatios(std::string_view metric, const SignalDistortionRatioOptions& options)
      : SumStatistic(metric, options.nan_strategy, "filtered ratios"),
        settings_{options.filter_length, options.zero_mean, options.load_diag.value_or(0)} {
    expect_count(metric, "filter_length", settings_.taps, 1, FilterSettings::kMostTaps);
    TORCH_CHECK_VALUE(is_finite(settings_.load) && settings_.load >= 0, metric,
                      ": load_diag must be finite and at least 0, got ", settings_.load);
    identify("filter_length", settings_.taps);
    identify("zero_mean", settings_.zero_mean);
    identify("load_diag", settings_.load);
    use_temporaries();
  }

  void check(const Call& call) const override {
    call.expect_alike();
    TORCH_CHECK_VALUE(call[kPreds].dim() >= 1 && call[kPreds].sizes().back() >= 1, call.metric,
                      ": preds must have the shape [..., time], with at least one step, got ", call[kPreds].sizes());
    call.expect_weight_by_row(call[kPreds].dim() - 1);
  }

  std::vector<int64_t> weight_shape(const Call& call) const override { return call.shape_of_rows(-1); }

  void extend(const Call& call, const Temporaries& temporaries) const override {
    const auto [preds, target] = for_loops(call[kPreds], call[kTarget], nan_strategy());
    const at::Tensor scores = distortion_ratios(preds, target, settings_).to(temporaries.device);
    temporaries.add(preds.dim() == 1 ? scores : scores.view(weight_shape(call)));
  }

  void accumulate(Pass& pass) const override { add_term(pass, read_scores(pass, pass.temporary(0))); }

 private:
  FilterSettings settings_;
};

class MatchedSources : public SumStatistic {
 public:
  MatchedSources(std::string_view metric, const PermutationInvariantTrainingOptions& options)
      : SumStatistic(metric, options.nan_strategy, "matched sources"), options_(options) {
    expect_count(metric, "filter_length", options.filter_length, 1, FilterSettings::kMostTaps);
    options_.zero_mean |= options.metric_func == SourceScore::scale_invariant_signal_noise_ratio;
    identify("metric_func", name_of(options.metric_func));
    identify("eval_func", name_of(options.eval_func));
    identify("zero_mean", options_.zero_mean);
    identify("filter_length", options.filter_length);
    use_temporaries();
  }

  void check(const Call& call) const override {
    const bool is_given = options_.metric_func == SourceScore::given;
    is_given ? call.expect_given(kPreds) : call.expect_alike();
    TORCH_CHECK_VALUE(!is_given || call[kTarget].is_absent(), call.metric,
                      ": target must be left out if metric_func is given, got the shape ", call[kTarget].sizes());
    const at::IntArrayRef shape = call[kPreds].sizes();
    TORCH_CHECK_VALUE(shape.size() == 3 && shape[1] >= 1 && shape[1] <= kMostSources &&
                          (is_given ? shape[2] == shape[1] : shape[2] >= 1),
                      call.metric, ": preds must have the shape [N, sources, ", is_given ? "sources" : "time",
                      "], with from 1 to ", kMostSources, " sources, got ", shape);
    call.expect_weight_by_sample();
  }

  std::vector<int64_t> weight_shape(const Call& call) const override { return call.shape_of_samples(); }

  void extend(const Call& call, const Temporaries& temporaries) const override {
    const int64_t clips = call[kPreds].sizes()[0];
    const int64_t sources = call[kPreds].sizes()[1];
    const at::TensorOptions doubles = at::TensorOptions(device_of_loops(temporaries.device)).dtype(at::kDouble);
    const at::Tensor cells = at::empty({clips, sources, sources}, doubles);
    MultiplySources signals{{}, {}, sources, call[kPreds].sizes()[2], options_.zero_mean, nullptr};
    at::Tensor products;
    if (options_.metric_func == SourceScore::given) {
      cells.copy_(with_nan_replaced(call[kPreds], nan_strategy()));
    } else if (const auto [preds, target] = for_loops(call[kPreds], call[kTarget], nan_strategy());
               options_.metric_func == SourceScore::signal_distortion_ratio) {
      const auto all_pairs = [&](const at::Tensor& side) {
        return side.expand({-1, sources, sources, -1}).contiguous();
      };
      const FilterSettings settings{options_.filter_length, options_.zero_mean, 0};
      cells.view(-1).copy_(distortion_ratios(all_pairs(preds.unsqueeze(1)), all_pairs(target.unsqueeze(2)), settings));
    } else {
      products = at::empty({clips, signals.columns()}, doubles);
      signals.preds = reals_in(preds);
      signals.target = reals_in(target);
      signals.products = products.mutable_data_ptr<double>();
      MultiplySourcesLoop(cells.device()).run(signals, clips, signals.columns());
    }
    const at::Tensor reals = at::empty({clips, sources, BestAssignment::kReals}, doubles);
    const at::Tensor indices = at::empty({clips, sources, BestAssignment::kIndices}, doubles.dtype(at::kInt));
    const at::Tensor scores = at::empty({clips}, doubles);
    MatchSourcesLoop(cells.device())
        .run({signals, options_.metric_func != SourceScore::signal_noise_ratio,
              options_.eval_func == BestScore::max ? 1.0 : -1.0, cells.mutable_data_ptr<double>(),
              reals.mutable_data_ptr<double>(), indices.mutable_data_ptr<int>(), scores.mutable_data_ptr<double>()},
             clips, 1);
    temporaries.add(scores.to(temporaries.device));
  }

  void accumulate(Pass& pass) const override { add_term(pass, read_scores(pass, pass.temporary(0))); }

 private:
  static constexpr int64_t kMostSources = 1024;

  PermutationInvariantTrainingOptions options_;
};

}  // namespace detail

SYNCLESS_DEFINE(SignalDistortionRatio, define(kName, FilteredRatios(kName, options), mean_result));
SYNCLESS_DEFINE(PermutationInvariantTraining, define(kName, MatchedSources(kName, options), mean_result));

}  // namespace syncless
