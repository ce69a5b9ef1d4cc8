// The README's loop, on random data.
#include <torch/torch.h>

#include <iostream>
#include <syncless/syncless.hpp>

namespace sl = syncless;

int main() {  // NOLINT(bugprone-exception-escape): an error should end the example with its message
  torch::nn::Linear model(32, 10);
  torch::optim::SGD optimizer(model->parameters(), 0.5);

  sl::MeanMetric loss;
  sl::MetricCollection scores;
  scores.add("top1", sl::MulticlassAccuracy({.num_classes = 10}));
  scores.add("top5", sl::MulticlassAccuracy({.num_classes = 10, .top_k = 5}));
  scores.add("f1", sl::MulticlassF1Score({.num_classes = 10}));
  auto huber = sl::mean_of([](auto preds, auto target) {
    auto error = sl::abs(preds - target);
    return sl::select(error < 1.0, 0.5 * error * error, error - 0.5);
  });

  for (int step = 0; step < 200; ++step) {
    const torch::Tensor inputs = torch::randn({64, 32});
    const torch::Tensor labels = inputs.slice(1, 0, 10).argmax(1);
    const sl::NoSyncGuard no_waits;
    const torch::Tensor logits = model(inputs);
    const torch::Tensor batch_loss = torch::cross_entropy_loss(logits, labels);
    optimizer.zero_grad();
    batch_loss.backward();
    optimizer.step();

    loss.update(batch_loss);
    scores.update(logits, labels);
    huber.update(logits.softmax(1), torch::one_hot(labels, 10));
  }
  std::cout << "loss " << loss.compute().item<double>() << ", huber " << huber.compute().item<double>() << '\n'
            << scores.compute();
}
