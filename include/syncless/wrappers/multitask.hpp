// Metrics of several tasks, each with its own inputs.
#pragma once

#include "syncless/core/metric_collection.hpp"

namespace syncless {

/// One argument for each of several tasks.
struct TaskInputs {
  /// Gives no task an argument.
  TaskInputs() = default;
  /// Takes a list in braces, such as `{{"class", logits}, {"depth", depths}}`.
  TaskInputs(std::initializer_list<NamedValue> given) : values(given) {}

  /// Takes a map from the names of tasks to tensors. It must outlive this.
  template <class Map>
    requires requires { typename Map::mapped_type; }
  TaskInputs(const Map& given) {
    for (const auto& [name, value] : given) values.push_back({name, value});
  }

  std::vector<NamedValue> values;  ///< The name and the argument of each task.
};

/// Metrics or collections that each have inputs of their own, and are read in one copy.
///
/// A result has the name of its task, or "task.name" if the task has several.
///
/// ```cpp
/// sl::MultitaskWrapper tasks({{"depth", sl::MeanAbsoluteError()}, {"class", sl::BinaryAccuracy()}});
/// tasks.update({{"depth", at::tensor({2.0})}, {"class", at::tensor({0.9})}},
///              {{"depth", at::tensor({2.5})}, {"class", at::tensor({1})}});
/// tasks.compute()["depth"];  // => 0.5
/// ```
class MultitaskWrapper : public TypedMetric<Results, AnyMetric> {
 public:
  using Options = CollectionOptions;               ///< The type of its options.
  using Task = std::pair<std::string, AnyMetric>;  ///< The name of a task, and its metric.
  /// \private
  static constexpr const char* kName = "MultitaskWrapper";

  /// Takes copies of metrics that hold no data.
  SYNCLESS_API explicit MultitaskWrapper(const std::vector<Task>& task_metrics, const Options& options = {});

  /// Gives each task its entries of these arguments, in order. For most that is `preds`, `target` and perhaps a weight.
  SYNCLESS_API void update(const TaskInputs& task_preds, const TaskInputs& task_targets = {},
                           const TaskInputs& third = {}, const TaskInputs& fourth = {});
  /// Compiles and allocates what `update` needs, and counts nothing.
  SYNCLESS_API void prepare(const TaskInputs& task_preds, const TaskInputs& task_targets = {},
                            const TaskInputs& third = {}, const TaskInputs& fourth = {});
  /// Adds a batch as `update` does, and returns the results of this batch alone on the device.
  SYNCLESS_API Results forward(const TaskInputs& task_preds, const TaskInputs& task_targets = {},
                               const TaskInputs& third = {}, const TaskInputs& fourth = {});

  /// \private Puts the inputs in the order of `argument_names()`.
  SYNCLESS_API std::vector<const Input*> arrange(const std::array<const TaskInputs*, 4>& given) const;

 private:
  /// Where a task's arguments lie among those of all tasks.
  struct Place {
    size_t first;
    size_t count;
  };

  detail::CopiedOnMove<std::map<std::string, Place, std::less<>>> tasks_;
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/wrappers/multitask.ipp")
