#include "syncless/detail/statistics/by_sample.hpp"
#include "syncless/wrappers/detail/group_summary.hpp"
#include "syncless/wrappers/detail/grouped_statistic.hpp"
#include "syncless/wrappers/grouped.hpp"

namespace syncless {
namespace detail {

/// Returns a metric whose results have a first dimension with each group and then all groups together. One more tensor
/// follows them, which says which groups have data.
inline MetricDefinition by_group(const MetricDefinition& inner,
                                 const std::shared_ptr<const GroupedStatistic>& grouped) {
  const auto result = [inner, grouped](const FieldValues& fields) {
    GroupedStatistic::Parts& parts = grouped->parts_of(fields);
    std::vector<NamedTensors> each(parts.summaries.size());
    for (int64_t group = 0; group < std::ssize(each); ++group) {
      each[group] = inner.result(grouped->fields_of(parts, group));
      if (inner.finish) each[group] = inner.finish(std::move(each[group]));
    }
    NamedTensors all = stacked(Grouped::kName, each);
    for (auto& [name, values] : all) {
      values = moved(values, parts.has_nan.device());
      if (grouped->nan_strategy().mode() == NanStrategy::propagate)
        values.masked_fill_(along_samples(parts.has_nan, values.sizes()), kNan);
    }
    all.emplace_back("", parts.has_data);
    return all;
  };
  return {inner.class_name, grouped, result, nullptr, /*shows_nan_in_place=*/true, inner.needs_host};
}

/// Makes an input transform pass the groups on, except to the input sets of counters.
inline void pass_groups_on(InputTransform& transform, const MetricSpec& base, const std::set<size_t>& of_counters) {
  transform.split = [split = std::move(transform.split), arguments = base.input_sets[transform.input_set], of_counters,
                     first = transform.first_input_set](const Call& call, const at::Tensor& counter,
                                                        InputTransform::Emit emit) {
    size_t next = first;
    split(UngroupedCall(call, arguments), counter, [&](Arguments made) {
      if (!of_counters.contains(next++)) made.insert(made.end() - 1, *call.inputs[arguments.size() - 1]);
      emit(std::move(made));
    });
  };
}

/// Presents each group as the base would present its own results, and then compares the groups.
inline Presenter group_presenter(const MetricSpec& base, int64_t groups) {
  std::vector<bool> is_grouped;
  is_grouped.reserve(base.members.size());
  for (const Member& member : base.members) is_grouped.push_back(member.role != Member::Role::counter);
  return [present = base.presenter(), is_grouped, groups](std::span<NamedTensors> found) {
    std::vector<std::vector<NamedTensors>> members(groups + 1, std::vector<NamedTensors>(found.size()));
    at::Tensor has_data;
    for (size_t i = 0; i < found.size(); ++i) {
      if (is_grouped[i]) {
        has_data = found[i].back().second.logical_or(has_data.defined() ? has_data : found[i].back().second);
        found[i].pop_back();
      }
      for (const auto& [name, values] : found[i]) {
        for (int64_t group = 0; group <= groups; ++group)
          members[group][i].emplace_back(name, is_grouped[i] ? values[group] : values);
      }
    }
    std::vector<NamedTensors> each;
    each.reserve(members.size());
    for (std::vector<NamedTensors>& of_group : members) each.push_back(present(of_group));
    NamedTensors parts;
    for (const auto& [name, values] : stacked(Grouped::kName, each))
      std::ranges::move(group_summary(name, values[groups], values.slice(0, 0, groups), has_data),
                        back_inserter(parts));
    return parts;
  };
}

/// Names the last dimension of each result: by the base's classes if it has any, and otherwise by the groups' labels.
inline ClassNamesByResult names_by_group(const MetricSpec& base, const std::vector<std::string>& labels) {
  ClassNamesByResult names;
  for (const auto& [result, classes] : base.class_names) {
    for (const char* part : kGroupResults) names[joined(base.with_affixes(result), part)] = classes;
  }
  if (labels.empty()) return names;
  const auto shared = std::make_shared<const std::vector<std::string>>(labels);
  MetricSpec unnamed = base;
  unnamed.class_name.clear();  // Otherwise a single result would take this name.
  for (const auto& [result, value] : results_without_data(std::move(unnamed))) {
    if (value.dim() == 0) names[joined(result, "by_group")] = shared;
  }
  return names;
}

inline MetricSpec grouped_spec(const MetricSpec& base, const Grouped::Options& options) {
  constexpr const char* kName = Grouped::kName;
  const int64_t groups = options.num_groups;
  expect_count(kName, "num_groups", groups, 1, Grouped::kMaxGroups);
  TORCH_CHECK_VALUE(options.labels.empty() || std::ssize(options.labels) == groups, kName,
                    ": labels must have one entry for each of the ", groups, " groups, got ", options.labels.size());
  expect_distinct(kName, "label", options.labels);
  TORCH_CHECK_VALUE(base.arguments().size() <= UngroupedCall::kMostArguments, kName,
                    ": base_metric must take at most three inputs and a weight, got one that takes (",
                    c10::Join(", ", base.arguments()), ")");

  MetricSpec spec = base;
  spec.description = around(base, kName, {setting("num_groups", groups)}).description;
  spec.class_name = kName;
  std::set<size_t> of_counters;
  std::map<const Statistic*, std::shared_ptr<const GroupedStatistic>> statistics;
  for (Member& member : spec.members) {
    if (member.role == Member::Role::counter) {
      of_counters.insert(member.input_set);
      continue;
    }
    const std::shared_ptr<const Statistic> inner = member.definition.statistic;
    TORCH_CHECK_VALUE(!inner->keeps_samples(), kName, ": base_metric must have state of a fixed size, got ",
                      member.label(), ", which keeps samples");
    TORCH_CHECK_VALUE(!inner->grouping(), kName, ": base_metric must have no groups of its own, got ", member.label(),
                      " with some. Combine the two into one index");
    auto& grouped = statistics[inner.get()];
    if (!grouped) grouped = std::make_shared<const GroupedStatistic>(inner, base.input_sets[member.input_set], groups);
    member.definition = by_group(member.definition, grouped);
  }
  for (size_t i = 0; i < spec.input_sets.size(); ++i) {
    if (!of_counters.contains(i)) spec.input_sets[i].insert(spec.input_sets[i].end() - 1, "groups");
  }
  for (InputTransform& transform : spec.transforms) pass_groups_on(transform, base, of_counters);
  spec.outputs = {{"", 0, spec.members.size(), group_presenter(base, groups)}};
  spec.combines = true;
  spec.class_names = names_by_group(base, options.labels);
  return std::move(spec).with_names("", "");
}

}  // namespace detail

SYNCLESS_API Grouped::Grouped(const AnyMetric& base_metric, const Options& options)
    : TypedMetric(detail::grouped_spec(base_metric.impl().spec_for(kName), options)) {}

}  // namespace syncless
