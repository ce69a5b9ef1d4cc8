#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "syncless/core/metric.hpp"
#include "syncless/core/result_names.hpp"
#include "syncless/statistics/weighted_sum.hpp"

namespace syncless {

struct NamedMeansOptions {
  std::vector<std::string> names = {};
  NanStrategy nan_strategy = NanStrategy::propagate;
};

namespace detail {

/// The sum of one of the many scalars of a call, any of which may be absent.
class NamedSum : public SumStatistic {
 public:
  NamedSum(const NamedMeansOptions& options, int index)
      : SumStatistic("NamedMeans", options.nan_strategy, "weighted sum"), index_(index) {
    identify("name", in_quotes(options.names[index]));
  }

  void check(const Call& call) const override {
    for (const int input : {index_, static_cast<int>(call.inputs.size()) - 1}) {
      TORCH_CHECK_VALUE(!call[input].is_tensor() || call[input].tensor().numel() == 1,
                        "NamedMeans: ", call.arguments[input], " must have one element, got the shape ",
                        call[input].sizes());
    }
  }

  bool takes_any_scalars() const override { return true; }

  void accumulate(Batch& batch) const override {
    constexpr int kNamesPerKernel = 28;  // their partial results fit a GPU thread's registers
    batch.use_part(index_ / kNamesPerKernel);
    batch.leave_out(!Batch::is_given(index_));
    add_term(batch, batch.value(index_));
  }

 private:
  int index_;
};

}  // namespace detail

/// The means of several scalars, such as a loss and a gradient norm: one launch for every 28 of them.
/// A name that was never given has the mean NaN.
class NamedMeans : public detail::Giving<Results, detail::MetricSet> {
 public:
  using Options = NamedMeansOptions;
  static constexpr size_t kMaxNames = 4096;

  explicit NamedMeans(const Options& options) : Giving(recipe_of(options)) {
    for (const std::string& name : options.names) indices_.emplace(name, indices_.size());
  }

  /// Takes any of the names, in any order: `update({{"loss", loss}, {"grad_norm", norm}})`.
  void update(c10::ArrayRef<NamedValue> values, const Weight& weight = std::nullopt) {
    apply(arrange(values, weight), detail::Action::update);
  }

  void prepare(c10::ArrayRef<NamedValue> values, const Weight& weight = std::nullopt) {
    apply(arrange(values, weight), detail::Action::prepare);
  }

  Results forward(c10::ArrayRef<NamedValue> values, const Weight& weight = std::nullopt) {
    return forward_results(arrange(values, weight));
  }

 private:
  static detail::Recipe recipe_of(const Options& options) {
    TORCH_CHECK_VALUE(!options.names.empty() && options.names.size() <= kMaxNames,
                      "NamedMeans: names must have from 1 to ", kMaxNames, " entries, got ", options.names.size());
    detail::Recipe recipe("NamedMeans", options.names);
    recipe.feeds[0].emplace_back("weight");
    detail::ResultNames names;
    for (int i = 0; i < static_cast<int>(options.names.size()); ++i) {
      const detail::Recipe mean(detail::define("NamedMeans", detail::NamedSum(options, i), detail::mean_result), {});
      names.expect_new(recipe, options.names[i], mean);
      recipe.include(options.names[i], mean);
      recipe.describe("", mean);
    }
    return recipe;
  }

  detail::Inputs arrange(c10::ArrayRef<NamedValue> values, const Weight& weight) {
    static const Input absent;
    const std::vector<std::string>& arguments = blueprint().recipe().arguments();
    const auto names = c10::ArrayRef<std::string>(arguments).slice(0, arguments.size() - 1);
    inputs_.assign(names.size(), &absent);
    size_t index = 0;
    for (const NamedValue& given : values) {
      if (index == names.size() || names[index] != given.name) {
        const auto found = indices_.find(given.name);
        index = found == indices_.end() ? names.size() : found->second;
      }
      TORCH_CHECK_VALUE(index < names.size(), "NamedMeans: name must be one of ", names, ", got \"", given.name, "\"");
      TORCH_CHECK_VALUE(inputs_[index] == &absent, "NamedMeans: each name must be given once, got \"", given.name,
                        "\" twice");
      inputs_[index++] = &given.value;
    }
    inputs_.push_back(&weight);
    return inputs_;
  }

  detail::CopiedOnMove<std::map<std::string, size_t, std::less<>>> indices_;
  std::vector<const Input*> inputs_;  // kept so that updates allocate nothing
};

}  // namespace syncless
