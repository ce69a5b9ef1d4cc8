// Data that is perfect, constant or missing a class, and inputs that make a formula undefined.
#include <regex>

#include "support/cases.hpp"

namespace {

/// The score of a perfect prediction, for the classes that have one.
std::optional<double> perfect_score(const Case& c) {
  static const std::regex none(
      "ROC$|Curve|Matrix|StatScores|Fairness|Group|Report|Coverage|Hinge|Noise|Distortion|^MutualInfo|"
      "Contingency|Retrieval(Precision|Recall|FallOut)|Frechet|OverUnion|MeanAveragePrecision|Cosine|"
      "KernelInception|CLIP|Permutation|NoReference|Calinski|Davies|Dunn");
  static const std::regex zero(
      "Error|Distance|Loss|Deviance|Divergence|Entropy|EER|Angle|ProbabilityScore|Disparity|Perceptual");
  if (std::regex_search(c.metric, none) && !c.metric.ends_with("AUROC")) return std::nullopt;
  // By their definitions, these variants can stay below 1 or pass it.
  for (const auto& [option, value] : {std::pair{"reduction", "sum"}, {"variant", "c"}, {"bias_correction", "True"}}) {
    if (c.options.contains(option) && c.options.at(option) == value) return std::nullopt;
  }
  if ((c.metric == "CramersV" || c.metric == "TschuprowsT") && !c.options.contains("bias_correction"))
    return std::nullopt;
  if (c.metric == "WordInfoLost" || c.metric == "TranslationEditRate") return 0;
  return std::regex_search(c.metric, zero) ? 0 : 1;
}

/// The predictions of a model that knows the targets.
Tensor perfect_preds(const Case& c, const Data& data) {
  const Tensor& preds = data.inputs[0];
  const Tensor& target = data.inputs[1];
  const bool needs_logits = c.options.contains("from_logits") ? c.options.at("from_logits") == "True"
                                                              : c.metric == "CrossEntropy" || c.metric == "Perplexity";
  Tensor perfect = target;
  if (preds.dim() < target.dim()) return target.argmax(1);
  if (preds.dim() > target.dim() && target.is_floating_point()) return target.unsqueeze(1).expand_as(preds);
  if (preds.dim() > target.dim()) {
    const int64_t dim = c.options.contains("class_dim") ? std::stoll(c.options.at("class_dim"))
                        : c.metric == "Perplexity"      ? -1
                                                        : 1;
    perfect = target.unsqueeze(-1).eq(at::arange(preds.size(dim))).movedim(-1, dim);
  } else if (!target.is_floating_point()) {
    perfect = target.clamp_min(0);
  }
  perfect = perfect.to(preds.scalar_type());
  return needs_logits ? (2 * perfect - 1) * 50 : perfect;
}

}  // namespace

TEST_SUITE_BEGIN("degenerate");

TEST_CASE("a perfect prediction scores perfectly or is undefined, however few classes occur") {
  for (Case c : reference_cases()) {
    const std::optional<double> best = perfect_score(c);
    if (!best || c.data.inputs.size() < 2) continue;
    // The least cross-entropy against a target that is not one class is the entropy of that target, not 0.
    if (c.options.contains("label_smoothing")) continue;
    // A text is perfect against one reference, and is not made of CTC frames. EED is never 0, and SQuAD runs to 100.
    if (c.options.contains("blank_index") || c.metric == "ExtendedEditDistance" || c.metric == "SQuAD") continue;
    if (c.fresh().description().contains("state=text ") && c.data.inputs[1].dim() == 3)
      c.data.inputs[1] = c.data.inputs[1].select(1, 0);
    // A prediction cannot mark crowds.
    if (c.metric.ends_with("PanopticQuality")) c.data.inputs[1] = c.data.inputs[1].narrow(-1, 0, 2);
    // This option says what a class that never occurs scores, and by default that is 0.
    Case with_option = c;
    with_option.options["zero_division"] = "nan";
    if (error_of([&] { with_option.fresh(); }) == "no error") c = with_option;
    // These two lack the option, and score such a class as recall does by default.
    const bool is_by_class = c.options.contains("average") && c.options.at("average") == "none";
    if (is_by_class && (c.metric == "MulticlassAccuracy" || c.metric == "MulticlassHammingDistance")) continue;
    if (c.metric == "TweedieDevianceScore") c.data.inputs[1] = c.data.inputs[1] + 1;  // preds must be above 0
    if (c.metric.starts_with("Retrieval")) c.options["empty_target_action"] = "skip";
    for (const int64_t samples : {int64_t{1}, int64_t{3}, c.data.size()}) {
      Data data = c.data.slice(0, samples);
      data.inputs[0] = perfect_preds(c, data);
      INFO(c.describe(), ", ", samples, " samples");
      const Tensor score = c.results(data).begin()->second;
      const Tensor perfect = at::full_like(score, *best);
      CHECK_CLOSE(at::where(score.isnan(), perfect, score), perfect, 1e-9, 1);
    }
  }
}

TEST_CASE("a NaN that any formula makes is reported or left out, as the strategy says") {
  for_each_case([](const Case& c, const Data& given) {
    if (!given.inputs[0].is_floating_point()) return;
    const Data data{given.inputs, {}};
    const Tensor last = sample_indices(data).slice(0, -3);
    const sl::Results without = c.results(weighted(c, data, sample_indices(data).lt(data.size() - 3)));
    for (const double value : {0.0, kInfinity, -kInfinity}) {
      const Data spoiled =
          data.map([&](const Tensor& x) { return x.is_floating_point() ? x.index_fill(0, last, value) : x; });
      for (const std::string strategy : {"propagate", "error", "ignore"}) {
        INFO(value, " under ", strategy);
        Case variant = c;
        variant.options["nan_strategy"] = strategy;
        const Warnings warnings;
        sl::Results results;
        if (error_of([&] { results = variant.results(spoiled); }) != "no error") continue;
        if (strategy == "propagate" && !warnings.text.empty()) continue;
        for (const auto& [name, result] : results) {
          // An empty bin has no mean, and a minimum that no point meets has no threshold.
          if (!without.contains(name) || c.metric.ends_with("Curve") || name == "threshold") continue;
          CHECK_MESSAGE(result.isnan().sum().item<int64_t>() <= without[name].isnan().sum().item<int64_t>(), name);
        }
      }
    }
  });
}

TEST_CASE("each strategy on an undefined term") {
  on_each_target([](at::Device device) {
    const auto mean_error = [&](sl::NanStrategy strategy) {
      sl::MeanAbsoluteError error({.nan_strategy = strategy});
      error.update(floats({1, kInfinity, 7}).to(device), floats({3, kInfinity, 1}).to(device));
      return error.compute();
    };
    Warnings warnings;
    CHECK_ERROR(mean_error(sl::NanStrategy::error), "nor make the formula undefined, which failed at 1 position");
    CHECK_CLOSE(mean_error(sl::NanStrategy::ignore), 4, 0);
    CHECK_CLOSE(mean_error(1), 3, 0);
    CHECK(warnings.text.empty());
    CHECK_CLOSE(mean_error(sl::NanStrategy::warn), 4, 0);
    CHECK(std::exchange(warnings.text, "").contains("undefined terms at 1 position"));
    CHECK_CLOSE(mean_error(sl::NanStrategy::propagate), kNan, 0);
    CHECK(std::exchange(warnings.text, "").contains("made the formula undefined at 1 position"));

    const Tensor infinities = floats({kInfinity, 2, -kInfinity}).to(device);
    sl::MeanMetric strict({.nan_strategy = sl::NanStrategy::error});
    sl::MeanMetric plain;
    for (sl::MeanMetric* mean : {&strict, &plain}) mean->update(infinities);
    CHECK_ERROR(strict.compute(), "infinities of both signs");
    CHECK_CLOSE(plain.compute(), kNan, 0);
    CHECK(warnings.text.contains("infinities of both signs"));
  });
}

TEST_CASE("a score that needs what the data lacks is NaN") {
  const Tensor scores = floats({0.1, 0.2, 0.3, 0.4});
  const Tensor zeros = longs({0, 0, 0, 0});
  const auto first_result = [](sl::Metric metric, const auto&... inputs) {
    metric.update(inputs...);
    return metric.results().begin()->second;
  };
  CHECK_CLOSE(first_result(sl::BinaryFairness({.num_groups = 2}), scores, zeros, longs({0, 1, 0, 1})), kNan, 0);
  CHECK_CLOSE(first_result(sl::BinarySensitivityAtSpecificity({.min_specificity = 0.9}), scores, zeros + 1), kNan, 0);
  CHECK_CLOSE(first_result(sl::BinarySpecificityAtSensitivity({.min_sensitivity = 0}), scores, zeros), kNan, 0);
  CHECK_CLOSE(first_result(sl::BinaryRecallAtFixedPrecision({.min_precision = 0}), scores, zeros), kNan, 0);
  CHECK_CLOSE(first_result(sl::BinaryNormalizedEntropy(), scores, zeros), kNan, 0);
  CHECK_CLOSE(first_result(sl::CriticalSuccessIndex({.threshold = 1}), scores, scores), kNan, 0);
  CHECK_CLOSE(first_result(sl::TheilsU({.num_classes = 2}), zeros, longs({0, 1, 0, 1})), kNan, 0);
  CHECK_CLOSE(first_result(sl::BinaryMatthewsCorrCoef(), scores, zeros), kNan, 0);
  CHECK_CLOSE(first_result(sl::BinaryROC(), scores, zeros + 1)[1], kNan, 0);
  CHECK_CLOSE(first_result(sl::MultilabelAccuracy({.num_labels = 2, .average = sl::Average::none, .ignore_index = -1}),
                           scores.view({2, 2}), longs({0, -1, 0, -1}).view({2, 2})),
              doubles({1, kNan}), 0);
  const Warnings warnings;
  CHECK_CLOSE(first_result(sl::SignalNoiseRatio(), scores * 0, scores * 0), kNan, 0);
  CHECK(warnings.text.contains("made the formula undefined"));
}

TEST_CASE("a silent estimate scores the least of all scale-invariant ratios") {
  for (const Case& c : reference_cases()) {
    const bool is_invariant = c.metric.contains("ScaleInvariant") ||
                              (c.options.contains("scale_invariant") && c.options.at("scale_invariant") == "True");
    if (!is_invariant) continue;
    INFO(c.describe());
    Data data = c.data;
    data.inputs[0] = at::zeros_like(data.inputs[0]);
    CHECK_CLOSE(c.results(data).begin()->second, -1040 * std::log10(2), 1e-12);
  }
}

TEST_CASE("a box that is missed, or that is stray, overlaps by 0") {
  on_each_target([](at::Device device) {
    const Tensor box = floats({0, 0, 4, 4}).expand({1, 2, 4}).to(device);
    sl::IntersectionOverUnion iou({.class_metrics = true, .num_classes = 3});
    iou.update(sl::labelled_boxes(box, longs({0, 2}).view({1, 2}).to(device)),
               sl::labelled_boxes(box, longs({0, 1}).view({1, 2}).to(device)));
    CHECK(c10::str(iou.compute()) ==
          "iou       0.333333\niou/cl_0         1\niou/cl_1         0\niou/cl_2         0\n");
  });
}

TEST_SUITE_END();
