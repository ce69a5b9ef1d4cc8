// Training steps and evaluations, with and without metrics.
#include <torch/nn/modules/activation.h>
#include <torch/nn/modules/batchnorm.h>
#include <torch/nn/modules/container/sequential.h>
#include <torch/nn/modules/conv.h>
#include <torch/nn/modules/linear.h>
#include <torch/optim/sgd.h>

#include <syncless/eval/evaluate.hpp>
#include <syncless/logging/logger.hpp>
#include <syncless/syncless.hpp>

#include "module.hpp"

namespace nn = torch::nn;
namespace sl = syncless;

namespace {

nn::Sequential convolution(int64_t from, int64_t to, int64_t size, int64_t stride) {
  return nn::Sequential(nn::Conv2d(nn::Conv2dOptions(from, to, size).stride(stride).padding(size / 2).bias(false)),
                        nn::BatchNorm2d(to));
}

struct Residual : nn::Module {
  Residual(int64_t from, int64_t to)
      : first(register_module("first", convolution(from, to, 3, to / from))),
        second(register_module("second", convolution(to, to, 3, 1))),
        shortcut(from == to ? nullptr : register_module("shortcut", convolution(from, to, 1, 2))) {}

  Tensor forward(const Tensor& x) {
    return second->forward(first->forward(x).relu_()).add_(shortcut ? shortcut->forward(x) : x).relu_();
  }

  nn::Sequential first, second, shortcut;
};

struct ResNet18 : nn::Module {
  ResNet18() {
    for (int64_t from = 64, to = 64; to <= 512; from = std::exchange(to, 2 * to)) {
      blocks->push_back(std::make_shared<Residual>(from, to));
      blocks->push_back(std::make_shared<Residual>(to, to));
    }
  }

  Tensor forward(const Tensor& x) {
    return head(blocks->forward(at::max_pool2d(stem->forward(x).relu_(), 3, 2, 1)).mean({2, 3}));
  }

  nn::Sequential stem = register_module("stem", convolution(3, 64, 7, 2));
  nn::Sequential blocks = register_module("blocks", nn::Sequential());
  nn::Linear head = register_module("head", nn::Linear(512, 1000));
};

/// ResNet-18 for images, and otherwise a network so small that its calls cost more than its arithmetic.
nn::Sequential model_for(const Tensor& inputs) {
  nn::Sequential model = inputs.dim() == 4
                             ? nn::Sequential(std::make_shared<ResNet18>())
                             : nn::Sequential(nn::Linear(inputs.size(1), 64), nn::ReLU(), nn::Linear(64, 10));
  model->to(inputs.device());
  return model;
}

/// With the mean of the loss, these make six.
sl::MetricCollection five_scores(int64_t classes) {
  sl::MetricCollection scores;
  scores.add("top1", sl::MulticlassAccuracy({.num_classes = classes}));
  scores.add("top5", sl::MulticlassAccuracy({.num_classes = classes, .top_k = 5}));
  scores.add("precision", sl::MulticlassPrecision({.num_classes = classes}));
  scores.add("recall", sl::MulticlassRecall({.num_classes = classes}));
  return scores.add("f1", sl::MulticlassF1Score({.num_classes = classes}));
}

std::map<std::string, Run> training_steps(const Tensor& inputs, const Tensor& labels, int64_t classes,
                                          const std::string& log_folder) {
  nn::Sequential model = model_for(inputs);
  const auto optimizer = std::make_shared<torch::optim::SGD>(model->parameters(), 1e-3);
  const auto step_with = [&](auto measure) -> Run {
    const Run steps = repeating([=]() mutable {
      const Tensor logits = model->forward(inputs);
      const Tensor loss = at::cross_entropy_loss(logits, labels);
      optimizer->zero_grad();
      loss.backward();
      optimizer->step();
      measure(loss, logits);
    });
    return [steps](int64_t times) {
      const pybind11::gil_scoped_release backward_needs_this;
      steps(times);
    };
  };
  const auto ours = [&](const std::shared_ptr<sl::Logger>& logger) {
    return [=, mean = sl::MeanMetric(), scores = five_scores(classes), step = 0](const Tensor& loss,
                                                                                 const Tensor& logits) mutable {
      mean.update(loss);
      scores.update(logits, labels);
      if (!logger || ++step % 50 != 0) return;
      logger->log(step, mean, {.name = "loss", .reset = true});
      logger->log(step, scores, {.reset = true});
    };
  };
  const auto by_hand = [=, sums = std::array<double, 2>(), pairs = std::vector<int64_t>(classes * classes)](
                           const Tensor& loss, const Tensor& logits) mutable {
    const Tensor best = std::get<1>(logits.detach().topk(5, 1));
    sums[0] += loss.item<double>();
    sums[1] += best.eq(labels.unsqueeze(1)).sum().item<double>();
    const Tensor cells = best.select(1, 0).add(labels, classes).cpu();
    for (const int64_t cell : std::span(cells.const_data_ptr<int64_t>(), cells.numel())) ++pairs[cell];
  };
  return {{"none", step_with([](const Tensor&, const Tensor&) {})},
          {"syncless", step_with(ours(nullptr))},
          {"syncless, with TensorBoard",
           step_with(ours(std::make_shared<sl::Logger>(sl::LoggerOptions{.tensorboard = log_folder})))},
          {".item()", step_with(by_hand)}};
}

/// The batches start on the host.
std::map<std::string, Run> evaluations(const Tensor& inputs, const Tensor& labels, int64_t classes, size_t count) {
  nn::Sequential network = model_for(inputs);
  network->eval();
  const at::Device device = inputs.device();
  const std::vector<std::pair<Tensor, Tensor>> batches(count, {inputs.cpu(), labels.cpu()});
  auto model = [network](const Tensor& x) mutable { return network->forward(x); };
  const auto bare = [=]() mutable {
    const c10::InferenceMode inference;
    for (const auto& batch : batches) model(batch.first.to(device, /*non_blocking=*/true));
  };
  const auto ours = [=, scores = five_scores(classes)]() mutable {
    sl::evaluate(model, batches, scores, {.device = device, .progress = nullptr});
  };
  return {{"none", repeating(bare)}, {"syncless", repeating(ours)}};
}

}  // namespace

void bind_loops(pybind11::module_& module) {
  module.def("training_steps", training_steps);
  module.def("evaluations", evaluations);
}
