#include "syncless/core/detail/settings.hpp"
#include "syncless/registry.hpp"
#include "syncless/registry/detail/all_metrics.hpp"
#include "syncless/registry/detail/read_options.hpp"

namespace syncless {
namespace detail {

using Factory = Metric (*)(const OptionMap&, std::span<const std::string_view>);

template <class Concrete>
Metric make(const OptionMap& options, std::span<const std::string_view> passed_over) {
  return Concrete(read_options<typename Concrete::Options>(Concrete::kName, options, passed_over));
}

inline const std::map<std::string_view, Factory>& factories() {
  static const auto all = []<class... Concrete>(TypeList<Concrete...> /*metrics*/) {
    return std::map<std::string_view, Factory>{{Concrete::kName, make<Concrete>}...};
  }(AllMetrics());
  return all;
}

using WrapperFactory = Metric (*)(std::string_view, const Metric&, const OptionMap&);

template <class Wrapper>
Metric wrap(std::string_view name, const Metric& base, const OptionMap& options) {
  return Wrapper(base, read_options<typename Wrapper::Options>(name, options, {}));
}

inline const std::map<std::string_view, WrapperFactory>& wrapper_factories() {
  static const std::map<std::string_view, WrapperFactory> all{
      {"BinaryTargetTransformer", wrap<BinaryTargetTransformer<Metric>>},
      {"BootStrapper", wrap<BootStrapper>},
      {"ClasswiseWrapper", wrap<ClasswiseWrapper>},
      {"ExponentialMovingAverage", wrap<ExponentialMovingAverage<Metric>>},
      {"Grouped", wrap<Grouped>},
      {"MultioutputWrapper", wrap<MultioutputWrapper>},
      {"Running", wrap<Running<Metric>>}};
  return all;
}

SYNCLESS_API const std::map<std::string_view, std::map<std::string_view, std::string_view>>& task_forms() {
  static const auto all = [] {
    std::map<std::string_view, std::map<std::string_view, std::string_view>> forms;
    for (const auto& entry : factories()) {
      for (const std::string_view task : {"binary", "multiclass", "multilabel"}) {
        if (is_same_in_any_case(entry.first.substr(0, task.size()), task))
          forms[entry.first.substr(task.size())][task] = entry.first;
      }
    }
    std::erase_if(forms, [](const auto& form) { return form.second.size() < 2; });
    return forms;
  }();
  return all;
}

/// Makes the class that the option `task` selects, with the defaults that TorchMetrics gives it.
inline Metric make_for_task(std::string_view name, OptionMap options) {
  const std::map<std::string_view, std::string_view>& classes = task_forms().at(name);
  const auto task = options.extract("task");
  const auto found = task ? classes.find(unquoted(trimmed(task.mapped()))) : classes.end();
  std::vector<std::string_view> tasks;
  tasks.reserve(classes.size());
  for (const auto& entry : classes) tasks.push_back(entry.first);
  TORCH_CHECK_VALUE(found != classes.end(), name, ": task must be one of ", c10::Join(", ", tasks), ", got ",
                    task ? in_quotes(printable(task.mapped())) : "none");
  if (is_among(name, kMicroByDefault)) options.try_emplace("average", "micro");
  std::erase_if(options, [](const auto& option) {
    return option.first != "average" && is_among(option.first, kOptionsOfSomeTasks) && is_none(trimmed(option.second));
  });
  return factories().at(found->second)(options, kOptionsOfSomeTasks);
}

}  // namespace detail

SYNCLESS_API std::vector<std::string> metric_names() {
  std::vector<std::string> names;
  for (const auto& entry : detail::factories()) names.emplace_back(entry.first);
  return names;
}

SYNCLESS_API std::vector<std::string> wrapper_names() {
  std::vector<std::string> names;
  for (const auto& entry : detail::wrapper_factories()) names.emplace_back(entry.first);
  return names;
}

SYNCLESS_API Metric make_wrapper(std::string_view name, const AnyMetric& base, const OptionMap& options) {
  const auto found = detail::wrapper_factories().find(name);
  TORCH_CHECK_VALUE(found != detail::wrapper_factories().end(), "make_wrapper: name must be one of wrapper_names(), ",
                    detail::got_and_nearest(name, wrapper_names()));
  return found->second(name, Metric(std::in_place, base), options);
}

SYNCLESS_API Metric make_metric(std::string_view name, const OptionMap& options) {
  if (const auto found = detail::factories().find(name); found != detail::factories().end())
    return found->second(options, {});
  if (detail::task_forms().contains(name)) return detail::make_for_task(name, options);
  std::vector<std::string> names = metric_names();
  for (const auto& form : detail::task_forms()) names.emplace_back(form.first);
  C10_THROW_ERROR(ValueError,
                  "make_metric: name must be one of metric_names(), " + detail::got_and_nearest(name, names));
}

}  // namespace syncless
