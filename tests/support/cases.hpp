// The cases that tests/reference/generate.py writes: a metric, its data, and the peers' result.
#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "support/support.hpp"

/// The inputs of an update and perhaps a weight. Dimension 0 of each counts samples.
struct Data {
  std::vector<Tensor> inputs;
  Tensor weight;

  int64_t size() const { return inputs[0].size(0); }
  /// Applies `change` to the inputs and the weight.
  Data map(const std::function<Tensor(const Tensor&)>& change) const;
  Data to(at::Device device) const {
    return map([&](const Tensor& x) { return x.to(device); });
  }
  Data in_float32() const {
    return map([](const Tensor& x) { return x.is_floating_point() ? x.to(at::kFloat) : x; });
  }
  Data slice(int64_t begin, int64_t end) const {
    return map([&](const Tensor& x) { return x.slice(0, begin, end); });
  }
  /// The arguments of `update`.
  std::array<Tensor, 4> arguments() const;

  template <class AnyMetric>
  void feed(AnyMetric& metric) const {
    const auto [first, second, third, fourth] = arguments();
    metric.update(first, second, third, fourth);
  }
};

struct Case {
  std::string metric;
  std::map<std::string, std::string> options;
  Data data;
  std::vector<Tensor> expected;
  int64_t weight_rank;  // a weight has this many leading dimensions of the last input; -1 is all but the second
  bool is_per_sample;   // whether the result has an entry for each sample
  bool checks_kernel;   // whether its CUDA source is compiled and run on the host
  double tolerance;

  sl::Metric fresh() const { return make(metric, options); }
  /// As the member "m".
  sl::MetricCollection in_collection() const;
  sl::Results results(const Data& given) const;
  std::string describe() const;
};

const std::vector<Case>& reference_cases();

/// The tolerance of results that are computed in float64.
inline constexpr double kFloat64 = 1e-9;

/// Runs `test` with each case on each back end.
void for_each_case(const std::function<void(const Case&, const Data&)>& test);

/// Like `for_each_case`, for tests of wrappers. It leaves out cases that have a window. To save time, it takes one case
/// for each kind of statistic, and on the CPU also a fifth of the others.
void for_each_kind_of_case(const std::function<void(const Case&, const Data&)>& test);

/// Gives each sample's weight to all of its positions.
Data weighted(const Case& c, Data data, const Tensor& by_sample);
Tensor sample_indices(const Data& data);

/// Reads {"dtype", "data", "shape"}. Without a shape, the data are nested lists.
Tensor tensor_from(const nlohmann::json& description);
std::map<std::string, std::string> options_from(const nlohmann::json& arguments);
nlohmann::json read_json(const std::string& path);
