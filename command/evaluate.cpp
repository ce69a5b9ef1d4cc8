// The subcommand `evaluate`, which runs an exported model over data, scores its output and times it.
#include "syncless/eval/evaluate.hpp"

#include <dlfcn.h>
#include <torch/csrc/inductor/aoti_package/model_package_loader.h>
#include <torch/csrc/jit/serialization/import.h>

#include "command/errors.hpp"
#include "command/job.hpp"
#include "command/subcommands.hpp"

namespace syncless::command {
namespace {

struct ModelOptions : JobOptions {
  std::string model;
  std::string inputs = "inputs";
  std::optional<at::ScalarType> dtype;
  int64_t batch_size = 32;
  int64_t warmup = 2;
  std::optional<std::string> device;
  std::optional<std::string> output;
};

/// Loads the GPU kernels, and what packages link to. That takes a third of a short run, so only `evaluate` does it.
void load_all_of_libtorch() {
  if (dlopen("libtorch.so", RTLD_LAZY | RTLD_GLOBAL) == nullptr) fail("libtorch cannot be loaded: ", dlerror());
}

at::Device find_device(const std::string& name) {
  const at::Device device(name);
  if (!device.is_cpu() && !device.is_cuda()) fail("it must be cpu, cuda or cuda:INDEX");
  if (device.is_cuda() && (!at::hasCUDA() || static_cast<size_t>(std::max<int>(0, device.index())) >= at::getNumGPUs()))
    fail("this machine has ", at::getNumGPUs(), " GPUs");
  return device;
}

/// The batches for `syncless::evaluate`. Once one has been scored, the groups and resamples get it too.
class Batches {
 public:
  /// `output` must hold the output for the latest batch whenever the iterator moves on.
  Batches(Job& job, int64_t size, const at::Tensor& output) : job_(job), size_(size), output_(output) {}

  struct Iterator {
    bool operator==(std::default_sentinel_t /*end*/) const { return !piece; }

    std::tuple<c10::IValue, at::Tensor, at::Tensor, at::Tensor> operator*() const {
      const auto tensor = [&](size_t i) {
        const bool is_given = i < batches.job_.metrics().arguments.size() && !piece->fields[i].isNone();
        return is_given ? piece->fields[i].toTensor() : at::Tensor();
      };
      // `evaluate` expects a target before the weight, even for metrics that take none.
      if (batches.job_.metrics().arguments.size() == 2) return {piece->fields[0], {}, tensor(1), {}};
      return {piece->fields[0], tensor(1), tensor(2), tensor(3)};
    }

    void operator++() {
      batches.job_.break_down(*piece, batches.output_);
      piece = batches.job_.data().next(batches.size_);
    }

    const Batches& batches;
    std::optional<Piece> piece;
  };

  Iterator begin() const { return {*this, job_.data().next(size_)}; }
  std::default_sentinel_t end() const { return {}; }

 private:
  Job& job_;
  int64_t size_;
  const at::Tensor& output_;
};

template <class Model>
void evaluate_model(Model& model, Job& job, const ModelOptions& given, std::optional<at::Device> device) {
  // This pass counts the batches, and finds a bad file before the model has run.
  int64_t samples = 0;
  for (Dataset data = job.reopen(); const std::optional<Piece> piece = data.next();) samples += piece->size();

  detail::Runner<Model> runner(model);
  const EvaluateOptions options{.device = device ? device : runner.device().value_or(at::kCPU),
                                // The warm-up leaves one full batch to time, since a short last one is not timed.
                                .warmup = std::min(given.warmup, std::max<int64_t>(0, samples / given.batch_size - 1)),
                                .num_batches = (samples + given.batch_size - 1) / given.batch_size};
  at::Tensor output;
  const auto forward = [&](const c10::IValue& inputs) {
    return output = detail::chosen_output(runner.run(inputs), given.output);
  };
  const auto score_all = [&] {
    const Evaluation evaluation = evaluate(forward, Batches(job, given.batch_size, output), job.metrics().all, options);
    return Outcome{evaluation.metrics, evaluation.timings};
  };
  job.run(score_all, given.batch_size, [&](const Piece& piece) {
    const c10::InferenceMode inference;
    return forward(with_each_tensor(piece.fields[0], [&](const at::Tensor& x) { return x.to(*options.device); }));
  });
}

void load_and_evaluate(const ModelOptions& options) {
  load_all_of_libtorch();
  Job job(options, {.option = "--inputs", .name = options.inputs, .kind = Field::Kind::inputs, .dtype = options.dtype});
  std::optional<at::Device> device;
  if (options.device)
    device = explaining("--device " + *options.device + ": ", [&] { return find_device(*options.device); });
  const std::string subject =
      options.model + ": it must be a TorchScript file, or an AOTInductor package named *.pt2: ";
  if (!options.model.ends_with(".pt2")) {
    auto module = explaining(subject, [&] { return torch::jit::load(options.model, device.value_or(at::kCPU)); });
    return evaluate_model(module, job, options, device);
  }
  const auto package = explaining(subject, [&] {
    // A package with threads waits for each run before it starts the next.
    return std::make_unique<torch::inductor::AOTIModelPackageLoader>(
        options.model, "model", /*run_single_threaded=*/true, 1, device ? device->index() : -1);
  });
  evaluate_model(*package, job, options, device);
}

}  // namespace

void add_evaluate(CLI::App& app) {
  static const std::map<std::string, at::ScalarType> dtypes{{"float16", at::kHalf},
                                                            {"bfloat16", at::kBFloat16},
                                                            {"float32", at::kFloat},
                                                            {"float64", at::kDouble},
                                                            {"int64", at::kLong}};
  const auto options = std::make_shared<ModelOptions>();
  CLI::App& subcommand = *app.add_subcommand("evaluate", "Run an exported model over data, score it and time it");
  subcommand.add_option("--model", options->model, "A TorchScript file, or an AOTInductor package (.pt2)")
      ->required()
      ->check(CLI::ExistingFile);
  subcommand.add_option("--inputs", options->inputs, "The inputs of the model")->type_name("NAME");
  subcommand
      .add_option_function<std::string>(
          "--dtype", [options](const std::string& name) { options->dtype = dtypes.at(name); },
          "Convert the inputs to this. By default CSV gives float32, and arrays stay as they are")
      ->check(CLI::IsMember(dtypes));
  subcommand.add_option("--batch-size", options->batch_size)->capture_default_str()->check(CLI::Range(1, 1 << 30));
  subcommand.add_option("--warmup", options->warmup, "Batches that the timings leave out")
      ->capture_default_str()
      ->check(CLI::Range(0, 1 << 30));
  subcommand.add_option("--device", options->device, "cpu, cuda or cuda:INDEX. By default the CPU, or the package's");
  subcommand.add_option("--output", options->output, "The index or key of the output to score, if there are several");
  options->add_to(subcommand);
  subcommand.callback([options] { load_and_evaluate(*options); });
}

}  // namespace syncless::command
