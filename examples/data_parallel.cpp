// Trains a linear classifier on several processes, and reduces its metrics over them after each epoch.
//   store=$(mktemp -u); for rank in 0 1; do data_parallel $rank 2 $store & done; wait
#include <ATen/ATen.h>
#include <ATen/Parallel.h>

#include <iostream>
#include <string>
#include <syncless/distributed/reduce.hpp>
#include <syncless/syncless.hpp>
#include <torch/csrc/distributed/c10d/FileStore.hpp>
#include <torch/csrc/distributed/c10d/ProcessGroupGloo.hpp>

namespace sl = syncless;

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): an error should end the run
  if (argc != 4) {
    std::cerr << "usage: data_parallel RANK RANKS STORE_FILE\n";
    return 2;
  }
  const int rank = std::stoi(argv[1]);
  const int ranks = std::stoi(argv[2]);
  const auto options = c10d::ProcessGroupGloo::Options::create();
  options->devices.push_back(c10d::ProcessGroupGloo::createDeviceForInterface("lo"));
  c10d::ProcessGroupGloo group(c10::make_intrusive<c10d::FileStore>(argv[3], ranks), rank, ranks, options);
  at::set_num_threads(1);

  at::manual_seed(0);
  const at::Tensor truth = at::randn({16, 4});
  const at::Tensor weights = at::zeros({16, 4}).requires_grad_();
  at::manual_seed(1 + rank);  // each rank has data of its own

  sl::MetricCollection scores;
  scores.add("accuracy", sl::MulticlassAccuracy({.num_classes = 4})).add("loss", sl::CrossEntropy());
  scores.add("auroc", sl::MulticlassAUROC({.num_classes = 4, .from_logits = true}));
  for (int epoch = 1; epoch <= 3; ++epoch) {
    scores.reset();
    for (int step = 0; step < 50; ++step) {
      const at::Tensor features = at::randn({32, 16});
      const at::Tensor labels = features.mm(truth).argmax(1);
      const at::Tensor logits = features.mm(weights);
      at::cross_entropy_loss(logits, labels).backward();
      std::vector<at::Tensor> gradients{weights.grad()};
      group.allreduce(gradients)->wait();
      weights.data().sub_(gradients[0], 0.5 / ranks);
      gradients[0].zero_();
      scores.update(logits, labels);
    }
    const sl::Results all = sl::reduce(scores, group).compute();  // every rank makes this call
    if (rank == 0) std::cout << "epoch " << epoch << '\n' << all;
  }
}
