#pragma once

#include <string>
#include <utility>
#include <vector>

#include "syncless/core/metric.hpp"
#include "syncless/core/result_names.hpp"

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
  explicit MetricCollection(const Options& options) : Giving(named({kName, {}}, options)) {}

  /// Adds a metric, wrapper or collection that holds no data, before the first update. The collection keeps its own
  /// state for it.
  MetricCollection& add(const std::string& name, const AnyMetric& metric) {
    TORCH_CHECK_VALUE(!name.empty(), kName, ": name must have a character, got \"\"");
    TORCH_CHECK(!is_sealed(), kName, ": add must come before the first update, merge or wrapper, got \"", name,
                "\" after it");
    const detail::Recipe inner = metric.recipe_for(kName);
    TORCH_CHECK_VALUE(!inner.members.empty(), kName, ": metric must have a member, got none in \"", name, "\"");
    detail::StateSize size = size_ + metric.blueprint().size();

    detail::Recipe& recipe = draft();
    if (!recipe.members.empty()) recipe.expect_same_arguments(inner);
    names_.expect_new(recipe, name, inner);
    if (!size.fits()) {  // members that share their state may fit all the same
      detail::Recipe trial = recipe;
      trial.include(name, inner);
      size = detail::Blueprint(std::move(trial)).size();
    }
    recipe.include(name, inner);
    recipe.feeds[0] = inner.arguments();
    recipe.describe(detail::in_quotes(name) + ' ', inner);
    size_ = size;
    return *this;
  }

  /// A copy, data included, whose results have another prefix and postfix.
  MetricCollection clone(const Options& options) const {
    MetricCollection copy;
    copy.rebuild(named(is_sealed() ? blueprint().recipe() : recipe_for(kName), options));
    copy.size_ = size_;
    if (is_sealed()) copy.merge(*this);
    return copy;
  }

 private:
  static constexpr const char* kName = "MetricCollection";

  static detail::Recipe named(detail::Recipe recipe, const Options& options) {
    recipe.prefix = options.prefix;
    recipe.postfix = options.postfix;
    return recipe;
  }

  detail::ResultNames names_;
  detail::StateSize size_;  // at most
};

}  // namespace syncless
