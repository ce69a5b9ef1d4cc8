// The file whose compile time is measured.
#include <torch/torch.h>

#include <iostream>
#ifndef WITHOUT_METRICS
#include <syncless/syncless.hpp>
#endif

void report(const torch::Tensor& logits, const torch::Tensor& labels) {
  std::cout << logits.argmax(1).eq(labels).sum();
#ifndef WITHOUT_METRICS
  namespace sl = syncless;
  sl::MeanMetric mean;
  sl::MeanSquaredError error;
  sl::MetricCollection scores;
  scores.add("top1", sl::MulticlassAccuracy({.num_classes = 10}));
  scores.add("f1", sl::MulticlassF1Score({.num_classes = 10}));
  scores.add("loss", sl::CrossEntropy());
  mean.update(logits);
  error.update(logits, logits);
  scores.update(logits, labels);
  std::cout << mean.compute() << error.compute() << scores.compute();
#endif
}
