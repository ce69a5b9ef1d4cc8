// Logs without stalling, and resumes from its checkpoint. Run it twice: long_run metrics.ckpt
#include <ATen/ATen.h>

#include <deque>
#include <filesystem>
#include <iostream>
#include <syncless/io/checkpoint.hpp>
#include <syncless/syncless.hpp>

namespace sl = syncless;

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): an error should end the run
  if (argc != 2) {
    std::cerr << "usage: long_run CHECKPOINT\n";
    return 2;
  }
  const std::filesystem::path checkpoint = argv[1];
  const at::Device device = at::hasCUDA() ? at::kCUDA : at::kCPU;

  const sl::MulticlassAccuracy accuracy({.num_classes = 3});
  const sl::MulticlassRecall recall({.num_classes = 3, .average = sl::Average::none});
  sl::MetricCollection scores({.prefix = "train/"});
  scores.add("accuracy", sl::BootStrapper(accuracy, {.num_bootstraps = 20}));
  scores.add("recent_error", sl::Running(1 - accuracy, {.window = 50}));
  scores.add("recall", sl::ClasswiseWrapper(recall, {.labels = {"cat", "dog", "eel"}, .prefix = ""}));
  scores.add("outcomes", sl::MulticlassStatScores({.num_classes = 3, .average = sl::Average::micro}));
  if (std::filesystem::exists(checkpoint)) sl::load(scores, checkpoint);

  std::deque<sl::Pending<sl::Results>> snapshots;
  const auto print_oldest = [&] {
    std::cout << "recent error " << snapshots.front().get()["train/recent_error"].item<double>() << '\n';
    snapshots.pop_front();
  };
  for (int step = 1; step <= 250; ++step) {
    const at::Tensor labels = at::randint(3, {64}, at::TensorOptions(device).dtype(at::kLong));
    const at::Tensor logits = at::randn({64, 3}, device) + 2 * at::one_hot(labels, 3);  // stands in for a model
    scores.update(logits, labels);

    if (step % 50 == 0) snapshots.push_back(scores.compute_async());
    while (!snapshots.empty() && snapshots.front().ready()) print_oldest();
  }
  while (!snapshots.empty()) print_oldest();  // this may wait, now that the loop is over
  sl::save(scores, checkpoint);
  std::cout << scores.compute();
}
