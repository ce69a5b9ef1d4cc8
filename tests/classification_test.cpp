// What the reference cases cannot show: edges, limits, errors, and where we differ from TorchMetrics on purpose.
#include "support/support.hpp"

TEST_SUITE_BEGIN("classification");

TEST_CASE("binned curves count exactly what comparing with each threshold does") {
  on_each_target([](at::Device device) {
    for (const at::ScalarType dtype : {at::kFloat, at::kDouble}) {
      for (const int64_t count : {2, 7, 200, 1023, 1024}) {
        const Tensor even = at::arange(count, at::kDouble) / (count - 1);
        const Tensor uneven = even.square();
        const std::vector<double> given(uneven.data_ptr<double>(), uneven.data_ptr<double>() + count);
        for (const auto& [option, thresholds] :
             {std::pair{sl::Thresholds(count), even}, {sl::Thresholds(given), uneven}}) {
          for (const bool from_logits : {false, true}) {
            // Each threshold, and its two neighbours among the dtype's numbers.
            Tensor edges = (from_logits ? at::empty_like(thresholds) : thresholds);
            for (int64_t i = 0; from_logits && i < count; ++i) {
              const double t = thresholds.data_ptr<double>()[i];
              edges.data_ptr<double>()[i] = std::log(t / (1 - t));
            }
            edges = edges.to(dtype);
            Tensor scores = at::cat({edges, edges.nextafter(edges + 1), edges.nextafter(edges - 1)});
            if (!from_logits) scores.clamp_(0, 1);
            sl::BinaryROC roc({.thresholds = option, .from_logits = from_logits});
            // A float64 weight widens the formulas, and must not move the thresholds.
            roc.update(scores.to(device), at::ones(scores.sizes(), device),
                       count == 7 ? sl::Weight(0.1) : sl::Weight());
            CHECK_CLOSE(roc.compute().tpr, scores.ge(edges.flip(0).unsqueeze(1)).mean(1, false, at::kDouble), 1e-12);
          }
        }
      }
    }
  });
}

TEST_CASE("scores outside [0, 1] are never guessed to be logits") {
  const Tensor scores = floats({-2, 0.5, 3});
  const Tensor target = longs({0, 1, 1});
  for (const char* name : {"BinaryAccuracy", "BinaryCalibrationError"}) {
    sl::Metric metric = make(name);
    metric.update(scores, target);
    CHECK_ERROR(metric.compute(),
                "preds must be from 0 to 1, which failed at 2 positions, first in update 1. Set from_logits");
  }
  sl::BinaryAUROC binned({.thresholds = 5});
  binned.update(scores, target);
  CHECK_ERROR(binned.compute(), "Set from_logits");
  sl::MulticlassAUROC one_against_rest({.num_classes = 3});
  one_against_rest.update(scores.view({1, 3}), longs({0}));
  CHECK_ERROR(one_against_rest.compute(), "Set from_logits");
  sl::BinaryROC exact;
  exact.update(scores, target);
  CHECK_CLOSE(exact.compute().thresholds, doubles({kInfinity, 3, 0.5, -2}), 0);
  sl::BinaryAccuracy labels;
  labels.update(longs({2, 1}), longs({1, 7}));
  CHECK_ERROR(labels.compute(), "target must be 0 or 1, which failed at 1 position");
}

TEST_CASE("confident multiclass logits keep their order") {
  on_each_target([](at::Device device) {
    sl::MulticlassAUROC auroc({.num_classes = 2, .average = sl::Average::none, .from_logits = true});
    auroc.update(floats({20, 0, 25, 0, 30, 0, 35, 0}).view({4, 2}).to(device), longs({1, 1, 0, 0}).to(device));
    CHECK_CLOSE(auroc.compute(), doubles({1, 1}), 0);
  });
}

TEST_CASE("given thresholds are sorted") {
  sl::BinaryROC roc({.thresholds = {0.5, 1.0, 0.25}});
  roc.update(floats({0.3, 0.6}), longs({1, 1}));
  CHECK_CLOSE(roc.compute().thresholds, doubles({1, 0.5, 0.25}), 0);
  CHECK_CLOSE(roc.compute().tpr, doubles({0, 0.5, 1}), 0);
}

TEST_CASE("undefined areas are NaN") {
  for (const char* name : {"BinaryAUROC", "BinaryAveragePrecision", "BinaryEER", "BinaryLogAUC"}) {
    for (const char* thresholds : {"None", "5"}) {
      sl::Metric metric = make(name, {{"thresholds", thresholds}});
      metric.update(floats({0.2, 0.7}), longs({0, 0}));
      CHECK_CLOSE(metric.compute(), kNan, 0);
    }
  }
}

TEST_CASE("curves and operating points come as structs") {
  sl::MultilabelPrecisionRecallCurve curves({.num_labels = 2});
  sl::MultilabelRecallAtFixedPrecision points({.num_labels = 2, .min_precision = 1});
  const Tensor scores = floats({0.25, 0.5, 0.75, 0.5}).view({2, 2});
  const Tensor target = longs({0, 1, 1, 0}).view({2, 2});
  curves.update(scores, target);
  points.update(scores, target);
  const auto [precision, recall, thresholds] = curves.compute()[0];
  CHECK_CLOSE(precision, doubles({0.5, 1, 1}), 0);
  CHECK_CLOSE(recall, doubles({1, 1, 0}), 0);
  CHECK_CLOSE(thresholds, doubles({0.25, 0.75}), 0);
  CHECK(curves.results().contains("1.recall"));
  CHECK_CLOSE(points.compute().value, doubles({1, 0}), 0);
  CHECK_CLOSE(points.compute().threshold, doubles({0.75, kNan}), 0);
  CHECK_ERROR(sl::Metric(curves).compute(), "call results()");
}

TEST_CASE("the report prints like scikit-learn's") {
  sl::ClassificationReport report({.num_classes = 3, .class_names = {"cat", "dog", "a very long name"}});
  report.update(longs({0, 0, 2, 2, 1}), longs({0, 1, 2, 2, 2}));
  CHECK(c10::str(report.compute()) ==
        "                  precision    recall  f1-score   support\n"
        "\n"
        "             cat       0.50      1.00      0.67         1\n"
        "             dog       0.00      0.00      0.00         1\n"
        "a very long name       1.00      0.67      0.80         3\n"
        "\n"
        "        accuracy                           0.60         5\n"
        "       macro avg       0.50      0.56      0.49         5\n"
        "    weighted avg       0.70      0.60      0.61         5\n");
}

TEST_CASE("demographic parity needs no target, and leaves out empty groups") {
  sl::BinaryFairness fairness({.num_groups = 3, .task = sl::FairnessTask::demographic_parity});
  fairness.update(longs({1, 1, 1, 0}), std::nullopt, longs({0, 0, 2, 2}));
  CHECK(c10::str(fairness.compute()) == "demographic_parity         0.5\ndemographic_parity_groups    2  0\n");
  fairness.update(longs({1}), std::nullopt, longs({3}));
  CHECK_ERROR(fairness.compute(), "groups must be from 0 to 2");
  CHECK_ERROR(sl::BinaryFairness({.num_groups = 2}).update(longs({1}), std::nullopt, longs({0})),
              "target must be a tensor");
}

TEST_CASE("without num_classes, labels are still checked against the scores") {
  sl::MulticlassAccuracy accuracy;
  accuracy.update(at::ones({1, 3}), longs({3}));
  CHECK_ERROR(accuracy.compute(), "target must be the index of a score in preds");
  CHECK_ERROR(sl::MulticlassF1Score(), "num_classes must be from 2 to 16777216, got 0");
}

TEST_CASE("every length of row, in every layout") {
  on_each_target([](at::Device device) {
    for (int64_t labels = 1; labels < 70; ++labels) {
      INFO(labels);
      const Tensor preds = at::rand({331, labels});
      const Tensor target = at::rand({331, labels}).lt(preds);
      const Tensor hits = (preds.gt(0.5) & target).sum(0);
      std::vector<std::function<Tensor(const Tensor&)>> layouts = other_layouts();
      layouts.emplace_back([](const Tensor& x) { return x; });
      for (const auto& layout : layouts) {
        sl::MultilabelStatScores counts({.num_labels = labels, .average = sl::Average::none});
        counts.update(layout(preds.to(device)), target.to(device));
        CHECK_CLOSE(counts.compute().select(1, 0), hits, 0);
        sl::CosineSimilarity cosine({.reduction = sl::Reduction::none});
        cosine.update(layout(preds.to(device)), layout(target.to(device)));
        CHECK_CLOSE(cosine.compute(), at::cosine_similarity(preds.to(at::kDouble), target.to(at::kDouble)), 1e-6);
      }
      if (!device.is_cpu()) labels += 15;  // each length is another kernel
    }
  });
}

TEST_CASE("macro F1 over a million classes") {
  sl::MulticlassF1Score f1({.num_classes = 1'000'000});
  f1.update(longs({999'999, 5, 7}), longs({999'999, 5, 5}));
  CHECK_CLOSE(f1.compute(), (1 + 2.0 / 3 + 0) / 3, 1e-15);
}

TEST_CASE("bad options of classification metrics") {
  CHECK_ERROR(sl::BinaryAccuracy({.threshold = 1.5}), "BinaryAccuracy: threshold must be from 0 to 1, got 1.5");
  CHECK_ERROR(sl::MultilabelF1Score({.num_labels = 3, .threshold = {0.1, 0.2}}), "one for each of the 3 labels, got 2");
  CHECK_ERROR(sl::MultilabelF1Score({.num_labels = 0}), "num_labels must be from 1 to");
  CHECK_ERROR(sl::BinaryFBetaScore({.beta = 0}), "beta must be finite and above 0, got 0");
  CHECK_ERROR(sl::BinaryAUROC({.thresholds = 1}), "thresholds must be from 2 to 100000, got 1");
  CHECK_ERROR(sl::BinaryAUROC({.thresholds = 1'000'000'000}), "thresholds must be from 2 to 100000");
  CHECK_ERROR(sl::BinaryAUROC({.thresholds = {0.5, 2.0}}), "thresholds must be from 0 to 1, got 2");
  CHECK_ERROR(sl::BinaryAUROC({.max_fpr = 0}), "max_fpr must be above 0 and at most 1");
  CHECK_ERROR(sl::MulticlassAUROC({.num_classes = 1'000'000, .thresholds = 1000}), "thresholds times classes");
  CHECK_ERROR(sl::BinaryLogAUC({.fpr_range = {0, 0.1}}), "fpr_range must rise from above 0");
  CHECK_ERROR(sl::MulticlassROC({.num_classes = 2, .average = sl::Average::weighted}),
              "average must be none, micro or macro");
  CHECK_ERROR(sl::BinaryRecallAtFixedPrecision(), "min_precision must be from 0 to 1, got nan");
  CHECK_ERROR(sl::BinaryCalibrationError({.n_bins = 0}), "n_bins must be from 1 to");
  CHECK_ERROR(sl::ClassificationReport({.num_classes = 3, .class_names = {"a"}}), "class_names must have 3 entries");
  CHECK_ERROR(sl::MultilabelAccuracy({.num_labels = 3}).update(at::ones({2, 4}), at::ones({2, 4})),
              "preds must have size 3 (num_labels) in dimension 1, got the shape [2, 4]");
}

TEST_CASE("calibration checks every probability of a row") {
  on_each_target([](at::Device device) {
    sl::MulticlassCalibrationError error({.num_classes = 3});
    error.update(floats({0.5, -2, -3}).view({1, 3}).to(device), longs({0}).to(device));
    CHECK_ERROR(error.compute(), "preds must be from 0 to 1, which failed at 2 positions");
  });
}

TEST_CASE("soft labels must be probabilities, and a class without a share may be impossible") {
  const Tensor logits = floats({0, 0, -kInfinity}).view({1, 3});
  sl::CrossEntropy loss({.soft_labels = true});
  loss.update(logits, floats({0.25, 0.75, 0}).view({1, 3}));
  CHECK_CLOSE(loss.compute(), std::log(2), 1e-7);
  CHECK_ERROR(loss.update(logits, longs({0})), "target must have the shape of preds");
  loss.update(logits, floats({2, -1, 0}).view({1, 3}));
  CHECK_ERROR(loss.compute(), "CrossEntropy: target must be from 0 to 1");
  CHECK_ERROR(sl::CrossEntropy({.ignore_index = 0, .soft_labels = true}), "ignore_index must not be set");
  CHECK_ERROR(sl::CrossEntropy({.label_smoothing = 2}), "label_smoothing must be from 0 to 1, got 2");

  sl::MulticlassAccuracy accuracy({.ignore_index = 0, .soft_labels = true});
  accuracy.update(floats({0, 1, 0, 1}).view({2, 2}), floats({0.9, 0.1, 0.4, 0.6}).view({2, 2}));
  CHECK_CLOSE(accuracy.compute(), 1, 0);
  accuracy.update(logits, at::zeros({1, 3}));
  CHECK_ERROR(accuracy.compute(), "each row of target must be from 0 to 1, and not all 0");
}

TEST_SUITE_END();
