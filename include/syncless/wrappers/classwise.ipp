#include "syncless/wrappers/classwise.hpp"
#include "syncless/wrappers/detail/specs.hpp"

namespace syncless {
namespace detail {

inline MetricSpec classwise_spec(const MetricSpec& base, const ClasswiseWrapper::Options& options) {
  expect_distinct(ClasswiseWrapper::kName, "label", options.labels);
  std::string lower_case = base.members.front().definition.class_name + '_';
  for (char& letter : lower_case) letter += letter >= 'A' && letter <= 'Z' ? 'a' - 'A' : 0;

  MetricSpec spec = around(base, ClasswiseWrapper::kName);
  spec.include("", base);
  spec.combine([labels = options.labels, prefix = options.prefix.value_or(options.postfix ? "" : lower_case),
                postfix = options.postfix.value_or("")](const std::vector<NamedTensors>& found) {
    const at::Tensor& values = only_part(ClasswiseWrapper::kName, found[0]);
    TORCH_CHECK_VALUE(values.dim() > 0, ClasswiseWrapper::kName,
                      ": metric must give a value for each class, got one number: set average to none");
    TORCH_CHECK_VALUE(labels.empty() || static_cast<int64_t>(labels.size()) == values.size(0), ClasswiseWrapper::kName,
                      ": labels must have one entry for each of the ", values.size(0), " classes, got ", labels.size());
    NamedTensors parts;
    for (at::Tensor& value : values.unbind()) {
      std::string name = prefix + (labels.empty() ? std::to_string(parts.size()) : labels[parts.size()]);
      parts.emplace_back(std::move(name += postfix), std::move(value));
    }
    return parts;
  });
  return spec;
}

}  // namespace detail

SYNCLESS_API ClasswiseWrapper::ClasswiseWrapper(const Metric& metric, const Options& options)
    : TypedMetric(detail::classwise_spec(metric.impl().spec_for(kName), options)) {
  if (!keeps_samples()) detail::results_without_data(impl().spec());  // This refuses a wrong shape at once.
}

}  // namespace syncless
