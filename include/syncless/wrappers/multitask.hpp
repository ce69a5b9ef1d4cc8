#pragma once

#include <algorithm>
#include <array>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "syncless/core/metric_collection.hpp"
#include "syncless/wrappers/parts.hpp"

namespace syncless {

/// One argument for each of several tasks: `{{"class", logits}, {"depth", depths}}`, or a map of tensors.
struct TaskInputs {
  TaskInputs() = default;
  TaskInputs(std::initializer_list<NamedValue> given) : values(given) {}

  template <class Map>
    requires requires { typename Map::mapped_type; }
  TaskInputs(const Map& given) {
    for (const auto& [name, value] : given) values.push_back({name, value});
  }

  std::vector<NamedValue> values;
};

/// Metrics or collections with inputs of their own. They are read in one copy, as "task" or "task.name".
class MultitaskWrapper : public detail::Giving<Results, detail::MetricSet> {
 public:
  using Options = CollectionOptions;
  using Task = std::pair<std::string, AnyMetric>;

  explicit MultitaskWrapper(const std::vector<Task>& task_metrics, const Options& options = {})
      : Giving(recipe_of(task_metrics, options)) {
    size_t first = 0;
    for (const auto& [name, metric] : task_metrics) {
      const size_t count = metric.blueprint().recipe().arguments().size();
      tasks_.emplace(name, Place{first, count});
      first += count;
    }
  }

  /// Each task's `update` gets its entries of these, in order: for most, `preds`, `target` and perhaps a weight.
  void update(const TaskInputs& task_preds, const TaskInputs& task_targets = {}, const TaskInputs& third = {},
              const TaskInputs& fourth = {}) {
    apply(arrange({&task_preds, &task_targets, &third, &fourth}), detail::Action::update);
  }

  void prepare(const TaskInputs& task_preds, const TaskInputs& task_targets = {}, const TaskInputs& third = {},
               const TaskInputs& fourth = {}) {
    apply(arrange({&task_preds, &task_targets, &third, &fourth}), detail::Action::prepare);
  }

  Results forward(const TaskInputs& task_preds, const TaskInputs& task_targets = {}, const TaskInputs& third = {},
                  const TaskInputs& fourth = {}) {
    return forward_results(arrange({&task_preds, &task_targets, &third, &fourth}));
  }

 private:
  static constexpr const char* kName = "MultitaskWrapper";

  /// Of a task's arguments among those of all.
  struct Place {
    size_t first;
    size_t count;
  };

  static detail::Recipe recipe_of(const std::vector<Task>& tasks, const Options& options) {
    TORCH_CHECK_VALUE(!tasks.empty(), kName, ": task_metrics must have a task, got none");
    detail::Recipe recipe(kName, {});
    std::vector<detail::Recipe> bases;
    std::vector<size_t> counts;
    for (const auto& [name, metric] : tasks) {
      const detail::Recipe& base = bases.emplace_back(metric.recipe_for(kName));
      TORCH_CHECK_VALUE(!name.empty() && !base.members.empty(), kName,
                        ": each task must have a name and a metric, got none in \"", name, "\"");
      for (const std::string& argument : base.arguments())
        recipe.feeds[0].push_back(argument + " of " + detail::in_quotes(name));
      counts.push_back(base.arguments().size());
      recipe.add_feeds(base.arguments());
      recipe.describe(detail::in_quotes(name) + ' ', base);
    }
    recipe.junctions.push_back(
        {kName, [counts](const detail::Call& call, const at::Tensor& /*counter*/, detail::Junction::Emit emit) {
           const Input* const* next = call.inputs.data();
           for (const size_t count : counts) {
             detail::Arguments arguments;
             while (arguments.size() < count) arguments.push_back(**next++);
             emit(std::move(arguments));
           }
         }});
    detail::ResultNames names;
    for (size_t task = 0; task < tasks.size(); ++task) {
      names.expect_new(recipe, tasks[task].first, bases[task]);
      recipe.include(tasks[task].first, bases[task], 1 + task);
    }
    recipe.prefix = options.prefix;
    recipe.postfix = options.postfix;
    return recipe;
  }

  std::vector<const Input*> arrange(const std::array<const TaskInputs*, 4>& given) const {
    static const Input absent;
    std::vector<const Input*> inputs(blueprint().recipe().arguments().size(), &absent);
    for (size_t position = 0; position < given.size(); ++position) {
      for (const auto& [name, value] : given[position]->values) {
        const auto task = tasks_.find(name);
        TORCH_CHECK_VALUE(task != tasks_.end(), kName, ": a task must be one of ", names(), ", got \"", name, "\"");
        const auto [first, count] = task->second;
        TORCH_CHECK_VALUE(position < count, kName, ": \"", name, "\" takes ", count, " arguments, got ", position + 1);
        TORCH_CHECK_VALUE(inputs[first + position] == &absent, kName,
                          ": each task must be given once in an argument, got \"", name, "\" twice");
        inputs[first + position] = &value;
      }
    }
    return inputs;
  }

  std::string names() const {
    std::string all;
    for (const auto& task : tasks_) all += (all.empty() ? "" : ", ") + task.first;
    return all;
  }

  detail::CopiedOnMove<std::map<std::string, Place, std::less<>>> tasks_;
};

}  // namespace syncless
