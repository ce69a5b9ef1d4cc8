// All that the manual's samples use without declaring it.
#pragma once

#include <ATen/ATen.h>
#include <torch/serialize/archive.h>

#include <deque>
#include <iostream>
#include <sstream>
#include <syncless/io/checkpoint.hpp>
#include <syncless/registry.hpp>
#include <torch/csrc/distributed/c10d/HashStore.hpp>
#include <torch/csrc/distributed/c10d/ProcessGroupGloo.hpp>

namespace sl = syncless;
using at::Tensor;

inline int failures = 0;

/// Compares a tensor with the values that a sample shows, which are rounded to three significant digits.
inline void expect_shown(const Tensor& got, const std::vector<double>& shown, const char* file, int line) {
  const Tensor flat = got.cpu().to(at::kDouble).flatten();
  const Tensor wanted = at::tensor(shown, at::kDouble);
  if (flat.sizes() == wanted.sizes() && at::allclose(flat, wanted, 5e-3, 1e-9, /*equal_nan=*/true)) return;
  std::cout << file << ':' << line << ": FAILED: the sample shows other values than\n" << flat << '\n';
  ++failures;
}

template <class Sample>
void run_sample(const char* place) {
  std::cout << place << '\n';
  Sample().run();
}

struct Scene {
  using Batch = std::pair<Tensor, Tensor>;

  /// Stands in for at::cuda::CUDAGraph, which the GPU tests use.
  struct Graph {
    void capture_begin() {}
    void capture_end() {}
  };

  static sl::MetricCollection top1() { return sl::MetricCollection().add("top1", sl::MulticlassAccuracy()); }

  static c10::intrusive_ptr<c10d::ProcessGroupGloo> group_of_one() {
    const auto options = c10d::ProcessGroupGloo::Options::create();
    options->devices.push_back(c10d::ProcessGroupGloo::createDeviceForInterface("lo"));
    return c10::make_intrusive<c10d::ProcessGroupGloo>(c10::make_intrusive<c10d::HashStore>(), 0, 1, options);
  }

  static c10::intrusive_ptr<c10d::ProcessGroupGloo> shared_group() {
    static const auto only = group_of_one();
    return only;
  }

  static torch::serialize::InputArchive archive_of(const sl::MetricCollection& metrics) {
    torch::serialize::OutputArchive output;
    sl::save(metrics, output, "scores");
    std::stringstream bytes;
    output.save_to(bytes);
    torch::serialize::InputArchive input;
    input.load_from(bytes);
    return input;
  }

  Batch next_batch() const { return {logits, labels}; }
  void train_step(const Batch& /*batch*/ = {}) const { logits.sum().item(); }
  void attend() const { logits.softmax(1); }

  int steps = 300;
  Tensor logits = at::randn({8, 10});
  Tensor labels = at::randint(10, {8}, at::kLong);
  Tensor static_logits = logits, static_labels = labels;
  Tensor attention_mask = labels.gt(2);
  Tensor preds = at::rand({8}), target = at::rand({8});
  Tensor chances = preds, kinds = target.gt(0.5), sizes = preds, true_sizes = target;
  Tensor boxes = at::rand({2, 3, 4}).cumsum(2), box_labels = at::ones({2, 3}), mask = box_labels.gt(0);
  Tensor true_boxes = boxes + 0.1, true_labels = box_labels, true_mask = mask;
  Batch batch = next_batch();
  std::vector<Batch> batches{4, batch};
  std::vector<Batch>* loader = &batches;
  std::function<Tensor(const Tensor&)> model = [](const Tensor& x) { return x; };
  sl::MetricCollection scores = top1();
  sl::MetricTracker<sl::MetricCollection> tracker{top1()};
  sl::BinaryPrecision precision;
  sl::BinaryRecall recall;
  sl::IntersectionOverUnion iou;
  Graph graph;
  c10::intrusive_ptr<c10d::ProcessGroupGloo> group = shared_group();
  torch::serialize::OutputArchive output_archive;
  torch::serialize::InputArchive input_archive = archive_of(scores);
};
