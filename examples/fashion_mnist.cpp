// Trains a small network on Fashion-MNIST (Xiao, Rasul and Vollgraf, Zalando Research), on the GPU if there
// is one, and counts the waits that its metrics and their log cause. `tensorboard --logdir runs` shows the run.
// usage: fashion_mnist [epochs] [file for the test set's float32 logits] [folder of the four .gz files]
#include <torch/torch.h>
#include <zlib.h>

#include <cstdint>
#include <fstream>
#include <iostream>
#include <memory>
#include <string>
#include <syncless/logging/logger.hpp>
#include <syncless/syncless.hpp>

namespace sl = syncless;

namespace {

constexpr int64_t kClasses = 10;
constexpr int64_t kPixels = 28 * 28;
constexpr int64_t kBatch = 128;

struct Dataset {
  torch::Tensor images;
  torch::Tensor labels;
};

torch::Tensor read_bytes(const std::string& path, int64_t header, int64_t count) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rb"), gzclose);
  const torch::Tensor bytes = torch::empty({header + count}, torch::kUInt8);
  TORCH_CHECK(file && gzread(file.get(), bytes.data_ptr(), bytes.numel()) == bytes.numel(), "cannot read ",
              bytes.numel(), " bytes from ", path);
  return bytes.slice(0, header);
}

Dataset read_dataset(const std::string& prefix, int64_t size, torch::Device device) {
  return {read_bytes(prefix + "-images-idx3-ubyte.gz", 16, size * kPixels).view({size, kPixels}).to(device) / 127.5 - 1,
          read_bytes(prefix + "-labels-idx1-ubyte.gz", 8, size).to(device, torch::kLong)};
}

sl::MetricCollection make_scores() {
  sl::MetricCollection scores;
  scores.add("loss", sl::CrossEntropy());
  scores.add("accuracy", sl::MulticlassAccuracy({.num_classes = kClasses}));
  scores.add("top3", sl::MulticlassAccuracy({.num_classes = kClasses, .top_k = 3}));
  scores.add("macro_f1", sl::MulticlassF1Score({.num_classes = kClasses}));
  scores.add("class_f1", sl::MulticlassF1Score({.num_classes = kClasses, .average = sl::Average::none}));
  return scores;
}

void run(int epochs, const std::string& logits_path, const std::string& folder) {
  torch::manual_seed(0);
  const torch::Device device = torch::cuda::is_available() ? torch::kCUDA : torch::kCPU;
  const Dataset train = read_dataset(folder + "/train", 60000, device);
  const Dataset test = read_dataset(folder + "/t10k", 10000, device);
  torch::nn::Sequential model(torch::nn::Linear(kPixels, 512), torch::nn::ReLU(), torch::nn::Linear(512, 256),
                              torch::nn::ReLU(), torch::nn::Linear(256, kClasses));
  model->to(device);
  torch::optim::Adam optimizer(model->parameters());
  sl::MetricCollection scores = make_scores();
  sl::Logger logger({.terminal = &std::cout, .tensorboard = "runs/fashion_mnist"});
  sl::Throughput images;
  int64_t updates = 0;
  int64_t syncs = 0;
  const auto count_syncs = [&](const auto& work) {
    const sl::SyncCounter counter;
    work();
    syncs += counter.count();
    ++updates;
  };

  std::cout << "Training on " << device << '\n';
  images.start();
  for (int epoch = 1; epoch <= epochs; ++epoch) {
    optimizer.param_groups()[0].options().set_lr(1e-3 * (epochs + 1 - epoch) / epochs);
    for (const torch::Tensor& batch : torch::randperm(train.labels.size(0), train.labels.options()).split(kBatch)) {
      const torch::Tensor labels = train.labels.index_select(0, batch);
      const torch::Tensor logits = model->forward(train.images.index_select(0, batch));
      optimizer.zero_grad();
      torch::cross_entropy_loss(logits, labels).backward();
      count_syncs([&] {
        const torch::Tensor norm = sl::clip_grad_norm_(model->parameters(), 5);
        scores.update(logits, labels);
        images.update(labels.size(0));
        if (const int64_t step = updates + 1; step % 200 == 0) {
          logger.log(step, scores, {.reset = true});
          logger.log(step, images, {.name = "images", .reset = true});
          logger.log(step, "gradient_norm", norm);
        }
      });
      optimizer.step();
    }
  }
  logger.flush();
  scores.reset();

  const c10::InferenceMode inference;
  const torch::Tensor logits = model->forward(test.images);
  for (int64_t first = 0; first < logits.size(0); first += kBatch) {
    count_syncs(
        [&] { scores.update(logits.slice(0, first, first + kBatch), test.labels.slice(0, first, first + kBatch)); });
  }
  std::cout << "\nTest set\n" << scores.compute() << "\nsyncs in " << updates << " updates: " << syncs << '\n';
  if (logits_path.empty()) return;
  std::ofstream file(logits_path, std::ios::binary);
  file.write(static_cast<const char*>(logits.cpu().const_data_ptr()), static_cast<std::streamsize>(logits.nbytes()));
  TORCH_CHECK(file.flush(), "cannot write ", logits_path);
}

}  // namespace

int main(int argc, char** argv) {
  try {
    run(argc > 1 ? std::stoi(argv[1]) : 10, argc > 2 ? argv[2] : "",
        argc > 3 ? argv[3] : "/usr/share/datasets/fashion-mnist");
  } catch (const std::exception& error) {
    std::cerr << c10::GetExceptionString(error) << '\n';
    return 1;
  }
}
