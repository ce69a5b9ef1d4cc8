#include <set>

#include "syncless/core/custom_metric.hpp"
#include "syncless/detail/runtime/metric_spec.hpp"

namespace syncless {

SYNCLESS_API std::shared_ptr<detail::MetricSpec> detail::custom_spec(
    std::shared_ptr<const Statistic> statistic, std::span<const char* const> inputs,
    std::function<Results(const FieldValues&)> result) {
  const std::string name = statistic->metric_name();
  expect_count(name, "the number of inputs", std::ssize(inputs), 1, 3);
  if (statistic->class_dim() && inputs.size() < 2)
    statistic->refuse("class_rows needs a second input with labels, got one input. Call use_rows");
  const auto checked = [name, result = std::move(result)](const FieldValues& fields) {
    const Results found = result(fields);
    std::set<std::string_view> names;
    for (const auto& [part, tensor] : found) {
      TORCH_CHECK_VALUE(tensor.defined() && names.insert(part).second, name,
                        ": result must give defined tensors under distinct names, got an undefined or a second \"",
                        printable(part), "\"");
    }
    return NamedTensors(found.begin(), found.end());
  };
  return std::make_shared<MetricSpec>(MetricDefinition{name, std::move(statistic), checked},
                                      std::vector<std::string>(inputs.begin(), inputs.end()));
}

}  // namespace syncless
