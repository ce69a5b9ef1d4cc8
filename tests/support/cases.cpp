#include "support/cases.hpp"

#include <fstream>
#include <set>

using nlohmann::json;

Data Data::map(const std::function<Tensor(const Tensor&)>& change) const {
  Data changed{{}, weight.defined() ? change(weight) : weight};
  for (const Tensor& input : inputs) changed.inputs.push_back(change(input));
  return changed;
}

std::array<Tensor, 4> Data::arguments() const {
  std::array<Tensor, 4> all;
  *std::copy(inputs.begin(), inputs.end(), all.begin()) = weight;
  return all;
}

sl::Results Case::results(const Data& given) const {
  sl::Metric updated = fresh();
  given.feed(updated);
  return updated.results();
}

std::string Case::describe() const {
  return c10::str(metric, json(options).dump(), " on ", data.inputs[0].sizes(),
                  data.weight.defined() ? " with weights" : "");
}

namespace {

void flatten(const json& data, std::vector<double>& values) {
  if (!data.is_array())
    return values.push_back(data.is_string() ? std::stod(data.get<std::string>()) : data.get<double>());
  for (const json& item : data) flatten(item, values);
}

}  // namespace

Tensor tensor_from(const json& description) {
  static const std::map<std::string, at::ScalarType> dtypes{
      {"float64", at::kDouble}, {"float32", at::kFloat}, {"float16", at::kHalf}, {"bfloat16", at::kBFloat16},
      {"int64", at::kLong},     {"int32", at::kInt},     {"uint8", at::kByte},   {"bool", at::kBool}};
  std::vector<int64_t> shape;
  for (const json* level = &description["data"]; level->is_array(); level = &level->front()) {
    shape.push_back(static_cast<int64_t>(level->size()));
    if (level->empty()) break;
  }
  std::vector<double> values;
  flatten(description["data"], values);
  return doubles(values).view(description.value("shape", shape)).to(dtypes.at(description["dtype"]));
}

std::map<std::string, std::string> options_from(const json& arguments) {
  std::map<std::string, std::string> options;
  for (const auto& item : arguments.items()) {
    options[item.key()] = item.value().is_string() ? item.value().get<std::string>() : item.value().dump();
  }
  return options;
}

json read_json(const std::string& path) { return json::parse(std::ifstream(path)); }

const std::vector<Case>& reference_cases() {
  static const std::vector<Case> all = [] {
    const json file = read_json(REFERENCE_CASES);
    std::vector<Tensor> tensors;
    for (const json& tensor : file["tensors"]) tensors.push_back(tensor_from(tensor));
    const auto pick = [&](const json& indices) {
      std::vector<Tensor> picked;
      for (const size_t index : indices) picked.push_back(tensors[index]);
      return picked;
    };
    std::vector<Case> cases;
    for (const json& entry : file["cases"]) {
      const Data data{pick(entry["inputs"]),
                      entry["weight"].is_null() ? Tensor() : tensors[entry["weight"].get<size_t>()]};
      cases.push_back({entry["metric"], options_from(entry["options"]), data, pick(entry["expected"]),
                       entry["weight_rank"], entry["is_per_sample"], entry["checks_kernel"], entry["tolerance"]});
    }
    return cases;
  }();
  return all;
}

void for_each_case(const std::function<void(const Case&, const Data&)>& test) {
  on_each_target([&](at::Device device) {
    for (const Case& c : reference_cases()) {
      if (takes_sample() && !c.checks_kernel && (&c - reference_cases().data()) % 11 != 0) continue;
      // A GPU compiles a kernel for each form of each case, so there the laws run on a sample.
      if (!device.is_cpu() && !c.checks_kernel) continue;
      INFO(c.describe());
      test(c, c.data.to(device));
    }
  });
}

void for_each_kind_of_case(const std::function<void(const Case&, const Data&)>& test) {
  std::set<std::pair<std::string_view, std::string>> seen;
  for_each_case([&](const Case& c, const Data& data) {
    if (c.options.contains("window")) return;
    const std::string kind = c.fresh().impl().spec().members[0].definition.statistic->settings()[0];
    const at::Device device = data.inputs[0].device();
    const bool is_new = seen.emplace(sl::detail::backend_for(device).name, kind).second;
    if (is_new || (device.is_cpu() && (&c - reference_cases().data()) % 5 == 0)) test(c, data);
  });
}

Data weighted(const Case& c, Data data, const Tensor& by_sample) {
  const Tensor& last = data.inputs.back();
  const std::vector<int64_t> shape =
      c.weight_rank < 0 ? last.select(1, 0).sizes().vec() : last.sizes().slice(0, c.weight_rank).vec();
  std::vector<int64_t> column(shape.size(), 1);
  column[0] = -1;
  data.weight = by_sample.view(column).expand(shape);
  return data;
}

Tensor sample_indices(const Data& data) { return at::arange(data.size(), data.inputs[0].options().dtype(at::kLong)); }

sl::MetricCollection Case::in_collection() const {
  sl::MetricCollection collection;
  collection.add("m", fresh());
  return collection;
}
