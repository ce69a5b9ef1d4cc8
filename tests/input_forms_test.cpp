// Forms of inputs and options that must be read rightly or refused with their cause.
#include "support/cases.hpp"

TEST_SUITE_BEGIN("input_forms");

TEST_CASE("labels, their weights and their predictions may each have a dimension of size 1 after the samples") {
  for_each_case([](const Case& c, const Data& data) {
    const sl::Metric fresh = c.fresh();
    if (!fresh.impl().metric_layout().sets()[0].takes_labels) return;
    const sl::Results expected = c.results(data);
    const Tensor& preds = data.inputs[0];
    const bool is_segmentation = c.metric == "MeanIoU" || c.metric.ends_with("DiceScore");
    const bool are_masks = is_segmentation && preds.dim() == data.inputs[1].dim() && preds.size(1) == 4;
    for (size_t input = 0; !are_masks && input < data.inputs.size(); ++input) {
      if (input < 2 && data.inputs[input].dim() > data.inputs[1 - input].dim()) continue;  // scores
      const bool has_classes_last = preds.dim() > data.inputs[1].dim() &&
                                    fresh.impl().metric_layout().sets()[0].entries[0].statistic->class_dim() == -1;
      Data changed = data;
      changed.inputs[input] = data.inputs[input].unsqueeze(has_classes_last ? -1 : 1);
      if (data.weight.defined() && data.weight.sizes() == data.inputs[1].sizes())
        changed.weight = data.weight.unsqueeze(1);
      INFO("input ", input);
      CHECK_CLOSE(c.results(changed), expected, kFloat64);
    }
  });
}

TEST_CASE("a column of labels passes through a collection and a bootstrap") {
  const Tensor logits = at::randn({20, 3});
  const Tensor labels = at::randint(3, {20}, at::kLong);
  sl::BootStrapper plain(
      sl::MetricCollection().add("f1", sl::MulticlassF1Score({.num_classes = 3})).add("loss", sl::CrossEntropy()));
  sl::BootStrapper column = plain;
  plain.update(logits, labels);
  column.update(logits, labels.unsqueeze(1));
  CHECK_CLOSE(column.compute(), plain.compute(), 0);
}

TEST_CASE("masks of floats mean what masks of bools do") {
  on_each_target([](at::Device device) {
    for (const int64_t classes : {1, 3}) {
      const Tensor preds = at::rand({4, classes, 5, 6}).lt(0.4).to(device);
      const Tensor target = at::rand({4, classes, 5, 6}).lt(0.4).to(device);
      const auto dice = [&](const Tensor& a, const Tensor& b) {
        sl::DiceScore score({.num_classes = classes});
        score.update(a, b);
        return score.compute();
      };
      const Tensor expected = dice(preds, target);
      CHECK_CLOSE(dice(preds.to(at::kFloat), target.to(at::kFloat)), expected, kFloat64);
      if (classes > 1) continue;
      CHECK_CLOSE(dice(preds.to(at::kFloat), target.squeeze(1)), expected, kFloat64);
      CHECK_ERROR(dice(preds * 0.7, target.to(at::kFloat)), "Apply a threshold");
    }
  });
}

TEST_CASE("members of a collection must find the classes in one dimension") {
  const Tensor logits = at::randn({2, 5, 5});
  const Tensor tokens = at::randint(5, {2, 5}, at::kLong);
  const auto collection = [](int64_t class_dim) {
    return sl::MetricCollection()
        .add("ppl", sl::Perplexity())
        .add("top1", sl::Running(sl::MulticlassAccuracy({.class_dim = class_dim})));
  };
  CHECK_ERROR(collection(1).update(logits, tokens),
              "Perplexity \"ppl\": class_dim must name the same dimension of preds as that of MulticlassAccuracy "
              "\"top1\", 1, got -1");
  CHECK_NOTHROW(collection(2).update(logits, tokens));
  CHECK_NOTHROW(collection(1).update(logits[0], tokens[0]));
}

TEST_CASE("every metric of images refuses those with their channels last") {
  const Tensor images = at::rand({2, 32, 32, 3});
  for (const Case& c : reference_cases()) {
    const bool has_channels = c.metric.contains("Similarity")
                                  ? c.metric != "CosineSimilarity" && !c.metric.contains("Perceptual")
                                  : c.metric.starts_with("Universal") || c.metric.starts_with("Spectral") ||
                                        c.metric.starts_with("ErrorRelative") || c.metric == "TotalVariation";
    if (!has_channels) continue;
    sl::Metric metric = c.fresh();
    CHECK_ERROR((Data{std::vector(c.data.inputs.size(), images), {}}.feed(metric)), "seems to have its channels last");
  }
}

TEST_CASE("unequal numbers of raters are refused, also across updates") {
  sl::FleissKappa kappa({.num_classes = 2});
  kappa.update(longs({3, 0, 1, 2}).view({2, 2}));
  kappa.update(longs({2, 0}).view({1, 2}), 0);
  CHECK_CLOSE(kappa.compute(), 0.25, 1e-12);
  kappa.update(longs({2, 0, 0, 2}).view({2, 2}));
  CHECK_ERROR(kappa.compute(),
              "FleissKappa: every sample must have the same number of raters, got up to 3 and a mean of 2.5");
  CHECK_CLOSE(kappa.compute_on_device(), kNan, 0);
}

TEST_CASE(
    "every class takes the spellings of C++, the options of TorchMetrics that change nothing, and its task's name") {
  for (const Case& c : reference_cases()) {
    INFO(c.describe());
    Case changed = c;
    for (auto& option : changed.options) {
      if (std::isalpha(option.second[0]) != 0) std::ranges::replace(option.second, '-', '_');
    }
    changed.options.insert({{"validate_args", "False"}, {"sync_on_compute", "False"}, {"process_group", "None"}});
    for (const std::string task : {"Binary", "Multiclass", "Multilabel"}) {
      const bool has_one_task = c.metric.contains("Rank") || c.metric.contains("Coverage") ||
                                c.metric.contains("Group") || c.metric.contains("Fairness") ||
                                c.metric.contains("Entropy");
      if (!c.metric.starts_with(task) || has_one_task) continue;
      changed.metric = c.metric.substr(task.size());
      changed.options["task"] = static_cast<char>(std::tolower(task[0])) + task.substr(1);
      changed.options.insert(
          {{"num_classes", "None"}, {"num_labels", "None"}, {"threshold", "0.5"}, {"top_k", "None"}});
      // The default average of a task's name is not that of its classes.
      if (!c.options.contains("average") && task != "Binary") changed = c;
    }
    CHECK_CLOSE(changed.results(c.data), c.results(c.data), 0);
  }
  const auto description = [](const char* name, const std::map<std::string, std::string>& options) {
    return make(name, options).description();
  };
  CHECK(description("F1Score", {{"task", "multiclass"}, {"num_classes", "3"}}) ==
        description("MulticlassF1Score", {{"average", "micro"}, {"num_classes", "3"}}));
  CHECK(description("AUROC", {{"task", "multiclass"}, {"num_classes", "3"}}) ==
        description("MulticlassAUROC", {{"num_classes", "3"}}));
  CHECK_NOTHROW(make("BinaryConfusionMatrix", {{"normalize", "target"}}));
  CHECK(description("TheilsU", {{"num_classes", "3"}, {"nan_strategy", "drop"}}).contains("nan_strategy=ignore"));
  CHECK_NOTHROW(make("StructuralSimilarityIndexMeasure", {{"data_range", "1"}, {"return_full_image", "False"}}));
  CHECK_ERROR(make("StructuralSimilarityIndexMeasure", {{"data_range", "1"}, {"return_full_image", "True"}}),
              "an option must be");
  CHECK_ERROR(make("Accuracy"), "Accuracy: task must be one of binary, multiclass, multilabel, got none");
  CHECK_ERROR(make("CohenKappa", {{"task", "multilabel"}}),
              "task must be one of binary, multiclass, got \"multilabel\"");
}

TEST_CASE("the registry makes wrappers, and reads quoted names as they are") {
  const sl::Metric recall = make("Recall", {{"task", "'multiclass'"}, {"num_classes", "3"}, {"average", "'none'"}});
  const sl::OptionMap names{{"labels", R"(['it\'s, ok', "a\\b", ' "c" '])"}, {"prefix", "None"}, {"postfix", "'None'"}};
  CHECK(sl::make_wrapper("ClasswiseWrapper", recall, names).results().names() ==
        std::vector<std::string>{"it's, okNone", "a\\bNone", " \"c\" None"});
  CHECK(sl::make_wrapper("Running", recall, {{"window", "7"}}).description() ==
        sl::Running(recall, {.window = 7}).description());
  CHECK_ERROR(sl::make_wrapper("Runing", recall), "Did you mean Running?");
  CHECK_ERROR(sl::make_wrapper("Running", recall, {{"size", "7"}}), "Running: an option must be one of window, unit");
}

TEST_CASE("a misspelt name gets the nearest valid ones") {
  for (const std::string& name : sl::metric_names()) {
    const std::string error = error_of([&] { make(name.substr(0, 3) + name.substr(4)); });
    CHECK(error.substr(error.find("Did you mean")).contains(name));
  }
  CHECK_ERROR(make("multiclass_f1_score"), "got \"multiclass_f1_score\". Did you mean MulticlassF1Score");
  CHECK_ERROR(make("BinaryAccuracy", {{"treshold", "0.3"}}), "got \"treshold\". Did you mean threshold?");
}

TEST_SUITE_END();
