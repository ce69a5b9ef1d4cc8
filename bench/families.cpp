// Times `update` and `compute` of one case that families.py describes in a JSON file.
#include <fstream>
#include <nlohmann/json.hpp>
#include <syncless/registry.hpp>

#include "timing.hpp"

namespace sl = syncless;

namespace {

sl::MetricCollection make_metrics(const nlohmann::json& descriptions) {
  sl::MetricCollection metrics;
  int index = 0;
  for (const nlohmann::json& entry : descriptions) {
    metrics.add(std::to_string(index++), sl::make_metric(entry["name"].get<std::string>(), entry["options"]));
  }
  return metrics;
}

at::Tensor read_tensor(const nlohmann::json& description, at::Device device) {
  const std::map<std::string, at::ScalarType> dtypes{
      {"float32", at::kFloat}, {"bfloat16", at::kBFloat16}, {"int64", at::kLong}, {"bool", at::kBool}};
  const std::vector<int64_t> shape = description["shape"];
  const at::Tensor flat = at::from_file(description["path"].get<std::string>(), /*shared=*/false,
                                        c10::multiply_integers(shape), dtypes.at(description["dtype"]));
  return flat.view(shape).to(at::TensorOptions(device), /*non_blocking=*/false, /*copy=*/true);
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): an error should end the run
  benchmark::Initialize(&argc, argv);
  const nlohmann::json spec = nlohmann::json::parse(std::ifstream(argv[1]));
  const Place place{"", at::Device(spec["device"].get<std::string>()), spec["threads"]};
  std::vector<at::Tensor> inputs;
  for (const nlohmann::json& input : spec["inputs"]) inputs.push_back(read_tensor(input, place.device));
  inputs.resize(3);
  const int batches = spec["batches"];
  sl::MetricCollection metrics = make_metrics(spec["metrics"]);
  const bool takes_real = metrics.blueprint().recipe().arguments()[1] == "real";
  const auto epoch = [&] {
    metrics.reset();
    for (int batch = 0; batch < batches; ++batch) {
      takes_real ? metrics.update(inputs[0], batch % 2) : metrics.update(inputs[0], inputs[1], inputs[2]);
    }
  };
  add_benchmark("updates", [&](benchmark::State& state) { time_action(state, place, epoch, 0); });
  add_benchmark("compute", [&](benchmark::State& state) {
    time_action(
        state, place, [&] { metrics.compute(); }, 0);
  });
  benchmark::RunSpecifiedBenchmarks();
}
