// Writes each kind of report and plot for a made-up classifier: plots FOLDER
#include <ATen/ATen.h>

#include <filesystem>
#include <fstream>
#include <iostream>
#include <syncless/io/plots.hpp>
#include <syncless/io/reports.hpp>
#include <syncless/syncless.hpp>

namespace sl = syncless;

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): an error should end the run
  if (argc != 2) {
    std::cerr << "usage: plots FOLDER\n";
    return 2;
  }
  const std::filesystem::path folder = argv[1];
  const std::vector<std::string> animals{"cat", "dog", "heron", "salamander"};
  at::manual_seed(0);
  const at::Tensor labels = at::randint(4, {2000}, at::kLong);
  const at::Tensor signal = at::one_hot(labels, 4) * at::linspace(0.8, 2.6, 4);

  sl::MetricCollection scores;
  scores.add("accuracy", sl::MulticlassAccuracy({.num_classes = 4})).add("loss", sl::CrossEntropy());
  sl::MetricTracker epochs(scores);
  std::ofstream json(folder / "log.jsonl");
  std::ofstream table(folder / "log.csv");
  sl::CsvWriter csv(table);
  at::Tensor logits;
  for (int epoch = 0; epoch < 12; ++epoch) {
    logits = at::randn({2000, 4}) + signal * (epoch + 1) / (epoch + 3);
    epochs.increment();
    epochs.update(logits, labels);
    const sl::Results results = epochs.compute();
    sl::write_json_line(json, results, {{"epoch", epoch}});
    csv.write(results, {{"epoch", epoch}});
  }
  sl::plot_history(epochs.compute_all(), {.x_label = "Epoch"}).save(folder / "history.svg");

  const auto computed = [&](auto metric) {
    metric.update(logits, labels);
    return metric.compute();
  };
  sl::plot_roc(computed(sl::MulticlassROC({.num_classes = 4, .from_logits = true})), {.labels = animals})
      .save(folder / "roc.svg");
  sl::plot_precision_recall(computed(sl::MulticlassPrecisionRecallCurve({.num_classes = 4, .from_logits = true})),
                            {.labels = animals})
      .save(folder / "precision_recall.svg");
  sl::plot_calibration(computed(sl::MulticlassCalibrationCurve({.num_classes = 4, .from_logits = true})),
                       {.title = "First choices"})
      .save(folder / "calibration.svg");
  sl::plot_confusion_matrix(computed(sl::MulticlassConfusionMatrix({.num_classes = 4})), {.labels = animals})
      .save(folder / "confusion_matrix.svg");
}
