#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "syncless/wrappers/parts.hpp"

namespace syncless {

struct ClasswiseOptions {
  /// By default the indices.
  std::vector<std::string> labels = {};
  /// By default the metric's class in lower case and "_", unless there is a postfix.
  std::optional<std::string> prefix = std::nullopt;
  std::optional<std::string> postfix = std::nullopt;
};

/// Gives each class of a metric with `average = none` a result of its own.
class ClasswiseWrapper : public detail::Giving<Results, Metric> {
 public:
  using Options = ClasswiseOptions;

  explicit ClasswiseWrapper(const Metric& metric, const Options& options = {})
      : Giving(recipe_of(metric.recipe_for(kName), options)) {
    if (!keeps_samples()) detail::results_without_data(blueprint().recipe());  // refuses a wrong shape at once
  }

 private:
  static constexpr const char* kName = "ClasswiseWrapper";

  static detail::Recipe recipe_of(const detail::Recipe& base, const Options& options) {
    std::set<std::string_view> seen;
    for (const std::string& label : options.labels)
      TORCH_CHECK_VALUE(seen.insert(label).second, kName, ": each label must be used once, got \"", label, "\" twice");
    std::string lower_case = base.members.front().definition.class_name + '_';
    for (char& letter : lower_case) letter += letter >= 'A' && letter <= 'Z' ? 'a' - 'A' : 0;

    detail::Recipe recipe = detail::around(base, kName);
    recipe.include("", base);
    recipe.combine([labels = options.labels, prefix = options.prefix.value_or(options.postfix ? "" : lower_case),
                    postfix = options.postfix.value_or("")](const std::vector<detail::Parts>& found) {
      const at::Tensor& values = detail::only_part(kName, found[0]);
      TORCH_CHECK_VALUE(values.dim() > 0, kName,
                        ": metric must give a value for each class, got one number: set average to none");
      TORCH_CHECK_VALUE(labels.empty() || static_cast<int64_t>(labels.size()) == values.size(0), kName,
                        ": labels must have one entry for each of the ", values.size(0), " classes, got ",
                        labels.size());
      detail::Parts parts;
      for (at::Tensor& value : values.unbind()) {
        std::string name = prefix + (labels.empty() ? std::to_string(parts.size()) : labels[parts.size()]);
        parts.emplace_back(std::move(name += postfix), std::move(value));
      }
      return parts;
    });
    return recipe;
  }
};

}  // namespace syncless
