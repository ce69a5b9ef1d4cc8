#pragma once

#include <string>
#include <utility>
#include <vector>

#include "syncless/core/metric.hpp"

namespace syncless {

struct CollectionOptions {
  /// Around the name of every result.
  std::string prefix = {};
  std::string postfix = {};
};

/// Metrics of the same inputs, updated in one pass and read in one copy.
class MetricCollection : public detail::Giving<Results, detail::MetricSet> {
 public:
  using Options = CollectionOptions;

  MetricCollection() : MetricCollection(Options()) {}
  explicit MetricCollection(const Options& options) : Giving(named({"MetricCollection", {}}, options)) {}

  /// Adds a metric, wrapper or collection that holds no data, before the first update. The collection keeps its own
  /// state for it.
  MetricCollection& add(const std::string& name, const AnyMetric& metric) {
    TORCH_CHECK_VALUE(!name.empty(), class_name(), ": name must have a character, got \"\"");
    TORCH_CHECK(!is_sealed(), class_name(), ": add must come before the first update, merge or wrapper, got \"", name,
                "\" after it");
    const detail::Recipe inner = metric.recipe_for(class_name());
    TORCH_CHECK_VALUE(!inner.members.empty(), class_name(), ": metric must have a member, got none in \"", name, "\"");
    detail::Recipe recipe = recipe_for(class_name());
    if (recipe.members.empty()) recipe.feeds[0] = inner.arguments();
    recipe.expect_same_arguments(inner);
    recipe.include(name, inner);
    recipe.describe(detail::in_quotes(name) + ' ', inner);
    rebuild(std::move(recipe));
    return *this;
  }

  /// A copy, data included, whose results have another prefix and postfix.
  MetricCollection clone(const Options& options) const {
    MetricCollection copy;
    copy.rebuild(named(is_sealed() ? blueprint().recipe() : recipe_for(class_name()), options));
    if (is_sealed()) copy.merge(*this);
    return copy;
  }

 private:
  static detail::Recipe named(detail::Recipe recipe, const Options& options) {
    recipe.prefix = options.prefix;
    recipe.postfix = options.postfix;
    return recipe;
  }
};

}  // namespace syncless
