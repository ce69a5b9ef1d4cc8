// Prints the quality and the latency of an exported model. Run it with --help.
#include <torch/csrc/inductor/aoti_package/model_package_loader.h>
#include <torch/csrc/jit/serialization/import.h>
#include <torch/csrc/jit/serialization/pickle.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <syncless/eval/evaluate.hpp>
#include <syncless/io/reports.hpp>
#include <syncless/registry.hpp>

namespace sl = syncless;

namespace {

struct Arguments {
  std::filesystem::path model;
  std::filesystem::path data;
  std::vector<std::vector<std::string>> metrics;
  int64_t batch_size = 32;
  int64_t warmup = 2;
  std::optional<std::string> device;
  std::optional<std::string> output;
  std::string format = "table";
};

using Batch = std::tuple<c10::IValue, at::Tensor, at::Tensor>;

/// libtorch's messages end with a stack trace, and do not say which file they are about.
template <class Action>
auto explaining(const std::string& subject, Action action) {
  try {
    return action();
  } catch (const c10::Error& error) {
    throw std::runtime_error(subject + error.msg());
  } catch (const std::exception& error) {
    throw std::runtime_error(subject + error.what());
  }
}

sl::MetricCollection make_metrics(const std::vector<std::vector<std::string>>& descriptions) {
  sl::MetricCollection metrics;
  for (const std::vector<std::string>& words : descriptions) {
    sl::OptionMap options;
    for (const std::string& word : c10::ArrayRef(words).slice(1)) {
      const size_t equals = word.find('=');
      TORCH_CHECK(equals != std::string::npos, words[0], ": an option must be NAME=VALUE, got \"", word, "\"");
      TORCH_CHECK(options.emplace(word.substr(0, equals), word.substr(equals + 1)).second, words[0],
                  ": each option must be given once, got \"", word, "\" too");
    }
    const auto name = options.extract("name");
    metrics.add(name ? name.mapped() : c10::Join(" ", words), sl::make_metric(words[0], options));
  }
  return metrics;
}

at::Device find_device(const std::string& name) {
  const at::Device device(name);
  TORCH_CHECK(device.is_cpu() || device.is_cuda(), "it must be cpu, cuda or cuda:INDEX");
  TORCH_CHECK(
      device.is_cpu() || (at::hasCUDA() && static_cast<size_t>(std::max<int>(0, device.index())) < at::getNumGPUs()),
      "this machine has ", at::getNumGPUs(), " GPUs");
  return device;
}

std::vector<Batch> read_batches(const std::filesystem::path& path, int64_t batch_size) {
  std::vector<char> bytes(std::filesystem::file_size(path));
  TORCH_CHECK(std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes)), "it cannot be read");
  const c10::IValue file =
      explaining("it must be a dict of tensors from torch.save: ", [&] { return torch::jit::pickle_load(bytes); });
  bytes = {};
  TORCH_CHECK(file.isGenericDict(), "it must hold a dict, got ", file.tagKind());
  const c10::impl::GenericDict dict = file.toGenericDict();
  for (const auto& entry : dict) {
    const bool is_tensor_key = entry.key() == "target" || entry.key() == "weight";
    TORCH_CHECK(is_tensor_key || entry.key() == "inputs", "its keys must be inputs, target and perhaps weight, got ",
                entry.key());
    TORCH_CHECK(!is_tensor_key || entry.value().isTensor(), entry.key(), " must be a tensor, got ",
                entry.value().tagKind());
  }
  TORCH_CHECK(dict.contains("inputs") && dict.contains("target"), "it must have the keys inputs and target");
  const Batch all{dict.at("inputs"), dict.at("target").toTensor(),
                  dict.contains("weight") ? dict.at("weight").toTensor() : at::Tensor()};
  TORCH_CHECK(std::get<1>(all).dim() > 0 && std::get<1>(all).size(0) > 0, "target must have a sample, got the shape ",
              std::get<1>(all).sizes());
  const int64_t samples = std::get<1>(all).size(0);
  std::vector<Batch> batches;
  for (int64_t first = 0; first < samples; first += batch_size) {
    batches.push_back(sl::with_each_tensor(all, [&](const at::Tensor& tensor) {
      TORCH_CHECK(tensor.dim() > 0 && tensor.size(0) == samples, "each tensor must have the ", samples,
                  " samples of target in dimension 0, got the shape ", tensor.sizes());
      return tensor.slice(0, first, first + batch_size);
    }));
  }
  return batches;
}

sl::Evaluation run(const Arguments& arguments) {
  const sl::MetricCollection metrics = explaining("--metric: ", [&] { return make_metrics(arguments.metrics); });
  sl::EvaluateOptions options{.set_environment = false};  // `main` has set it.
  if (arguments.device)
    options.device = explaining("--device " + *arguments.device + ": ", [&] { return find_device(*arguments.device); });
  if (arguments.output) options.output = *arguments.output;
  const std::vector<Batch> batches = explaining(c10::str("--data ", arguments.data, ": "),
                                                [&] { return read_batches(arguments.data, arguments.batch_size); });
  // The warm-up leaves one full batch to time, since a short last one is not timed.
  const auto is_full = [&](const Batch& batch) { return std::get<1>(batch).size(0) == arguments.batch_size; };
  options.warmup = std::min(arguments.warmup, std::max<int64_t>(0, std::ranges::count_if(batches, is_full) - 1));

  const std::string subject =
      c10::str("--model ", arguments.model, ": it must be a TorchScript file, or an AOTInductor package named *.pt2: ");
  if (arguments.model.extension() != ".pt2") {
    auto module =
        explaining(subject, [&] { return torch::jit::load(arguments.model, options.device.value_or(at::kCPU)); });
    return sl::evaluate(module, batches, metrics, options);
  }
  const auto package = explaining(subject, [&] {
    // A package with threads waits for each run before it starts the next.
    return std::make_unique<torch::inductor::AOTIModelPackageLoader>(
        arguments.model, "model", /*run_single_threaded=*/true, 1, options.device ? options.device->index() : -1);
  });
  return sl::evaluate(package, batches, metrics, options);
}

void print(const sl::Evaluation& evaluation, const std::string& format) {
  std::vector<sl::Results::Entry> entries(evaluation.metrics.begin(), evaluation.metrics.end());
  for (const auto& [name, value] : evaluation.timings) entries.emplace_back("timing." + name, value);
  const sl::Results all(std::move(entries));
  if (format == "table") std::cout << all;
  if (format == "json") sl::write_json_line(std::cout, all);
  if (format == "csv") sl::CsvWriter(std::cout).write(all);
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): only printing may throw
  // This makes a package refuse inputs of the wrong shape or dtype. It is set here, before any thread can race with it.
  setenv("AOTI_RUNTIME_CHECK_INPUTS", "1", /*overwrite=*/0);
  CLI::App app("Prints the quality and the latency of an exported model.", "evaluate");
  Arguments arguments;
  app.add_option("--model", arguments.model, "A TorchScript file, or an AOTInductor package (.pt2)")
      ->required()
      ->check(CLI::ExistingFile);
  app.add_option("--data", arguments.data,
                 "From torch.save({\"inputs\": x, \"target\": y}), perhaps with \"weight\". x is a tensor, or a tuple "
                 "or dict of them")
      ->required()
      ->check(CLI::ExistingFile);
  app.add_option("--metric", arguments.metrics,
                 "A class and its options, as in Python; name=... renames it. Repeat for more")
      ->required()
      ->type_name("CLASS [OPTION=VALUE]");
  app.add_option("--batch-size", arguments.batch_size)->capture_default_str()->check(CLI::Range(1, 1 << 30));
  app.add_option("--warmup", arguments.warmup, "Batches that the timings leave out")
      ->capture_default_str()
      ->check(CLI::Range(0, 1 << 30));
  app.add_option("--device", arguments.device, "cpu, cuda or cuda:INDEX. By default the CPU, or the package's");
  app.add_option("--output", arguments.output, "The index or key of the output to score, if the model has several");
  app.add_option("--format", arguments.format)->capture_default_str()->check(CLI::IsMember({"table", "json", "csv"}));
  app.add_flag_callback(
      "--list-metrics",
      [] {
        std::cout << c10::Join("\n", sl::metric_names()) << '\n';
        throw CLI::Success();
      },
      "Print the classes and exit");
  app.footer(
      "Example:\n  evaluate --model net.pt --data test.pt --metric MulticlassAccuracy num_classes=10 top_k=5 "
      "name=top5");
  CLI11_PARSE(app, argc, argv);
  try {
    explaining("error: ", [&] { print(run(arguments), arguments.format); });
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
