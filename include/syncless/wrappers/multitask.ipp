#include "syncless/wrappers/detail/specs.hpp"
#include "syncless/wrappers/multitask.hpp"

namespace syncless {
namespace detail {

inline MetricSpec multitask_spec(const std::vector<MultitaskWrapper::Task>& tasks, const CollectionOptions& options) {
  constexpr const char* kName = MultitaskWrapper::kName;
  TORCH_CHECK_VALUE(!tasks.empty(), kName, ": task_metrics must have a task, got none");
  MetricSpec spec(kName, {});
  std::vector<MetricSpec> bases;
  std::vector<size_t> counts;
  for (const auto& [name, metric] : tasks) {
    const MetricSpec& base = bases.emplace_back(metric.impl().spec_for(kName));
    TORCH_CHECK_VALUE(!name.empty() && !base.members.empty(), kName,
                      ": each task must have a name and a metric, got none in \"", name, "\"");
    for (const std::string& argument : base.arguments())
      spec.input_sets[0].push_back(argument + " of " + in_quotes(name));
    counts.push_back(base.arguments().size());
    spec.add_input_sets(base.arguments());
    spec.describe(in_quotes(name) + ' ', base);
  }
  spec.transforms.push_back(
      {kName, [counts](const Call& call, const at::Tensor& /*counter*/, InputTransform::Emit emit) {
         const Input* const* next = call.inputs.data();
         for (const size_t count : counts) {
           Arguments arguments;
           while (arguments.size() < count) arguments.push_back(**next++);
           emit(std::move(arguments));
         }
       }});
  ResultNames names;
  for (size_t task = 0; task < tasks.size(); ++task) {
    names.expect_new(spec, tasks[task].first, bases[task]);
    spec.include(tasks[task].first, bases[task], 1 + task);
  }
  return std::move(spec).with_names(options.prefix, options.postfix);
}

}  // namespace detail

SYNCLESS_API MultitaskWrapper::MultitaskWrapper(const std::vector<Task>& task_metrics, const Options& options)
    : TypedMetric(detail::multitask_spec(task_metrics, options)) {
  size_t first = 0;
  for (const auto& [name, metric] : task_metrics) {
    const size_t count = metric.impl().arguments().size();
    tasks_.emplace(name, Place{first, count});
    first += count;
  }
}

SYNCLESS_API void MultitaskWrapper::update(const TaskInputs& task_preds, const TaskInputs& task_targets,
                                           const TaskInputs& third, const TaskInputs& fourth) {
  update_all(arrange({&task_preds, &task_targets, &third, &fourth}), /*counts=*/true);
}

SYNCLESS_API void MultitaskWrapper::prepare(const TaskInputs& task_preds, const TaskInputs& task_targets,
                                            const TaskInputs& third, const TaskInputs& fourth) {
  update_all(arrange({&task_preds, &task_targets, &third, &fourth}), /*counts=*/false);
}

SYNCLESS_API Results MultitaskWrapper::forward(const TaskInputs& task_preds, const TaskInputs& task_targets,
                                               const TaskInputs& third, const TaskInputs& fourth) {
  return forward_all(arrange({&task_preds, &task_targets, &third, &fourth}));
}

SYNCLESS_API std::vector<const Input*> MultitaskWrapper::arrange(const std::array<const TaskInputs*, 4>& given) const {
  static const Input absent;
  const auto names = [&] {
    std::vector<std::string> all;
    for (const auto& task : tasks_) all.push_back(task.first);
    return all;
  };
  std::vector<const Input*> inputs(impl().arguments().size(), &absent);
  for (size_t position = 0; position < given.size(); ++position) {
    for (const auto& [name, value] : given[position]->values) {
      const auto task = tasks_.find(name);
      TORCH_CHECK_VALUE(task != tasks_.end(), kName, ": a task must be one of ", c10::Join(", ", names()), ", got \"",
                        name, "\"");
      const auto [first, count] = task->second;
      TORCH_CHECK_VALUE(position < count, kName, ": \"", name, "\" takes ", count, " arguments, got ", position + 1);
      TORCH_CHECK_VALUE(inputs[first + position] == &absent, kName,
                        ": each task must be given once in an argument, got \"", name, "\" twice");
      inputs[first + position] = &value;
    }
  }
  return inputs;
}

}  // namespace syncless
