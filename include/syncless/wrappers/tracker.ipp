#include <ATen/ops/full_like.h>

#include "syncless/wrappers/detail/specs.hpp"
#include "syncless/wrappers/tracker.hpp"

namespace syncless {
namespace detail {

SYNCLESS_API StepHistory::StepHistory(const AnyMetric& metric, OneOrEach<bool> maximize)
    : maximize_(std::move(maximize)) {
  metric.impl().spec_for(kName);  // This refuses a metric that has data.
}

SYNCLESS_API int64_t StepHistory::n_steps(const AnyMetric& metric) const {
  return std::ssize(earlier_) + (has_started_ || metric.impl().holds_data ? 1 : 0);
}

SYNCLESS_API Results StepHistory::compute_all(const AnyMetric& metric) const {
  const Results current = current_results(metric);
  std::vector<NamedTensors> steps;
  steps.reserve(finished_.size() + 1);
  for (const Results& step : finished_) steps.emplace_back(step.begin(), step.end());
  steps.emplace_back(current.begin(), current.end());
  const PlainMode plain;
  for (NamedTensors& step : steps) {
    if (!step.empty()) continue;
    for (const auto& [name, tensor] : current) step.emplace_back(name, at::full_like(tensor, kNan));
  }
  return Results(stacked(kName, steps), metric.impl().metric_layout().class_names());
}

SYNCLESS_API BestMetric StepHistory::best(const AnyMetric& metric, std::string_view name) const {
  const Results current = current_results(metric);
  const at::Tensor chosen = name.empty() && current.size() == 1 ? current.begin()->second : current[name];
  const auto is_chosen = [&](const Results::Entry& entry) { return entry.second.is_same(chosen); };
  const auto index = std::find_if(current.begin(), current.end(), is_chosen) - current.begin();
  const std::vector<bool>& each = maximize_.values;
  const auto improved = [&](const BestMetric& best, const Results& results, size_t step) {
    if (results.size() == 0) return best;
    const at::Tensor& result = results.begin()[index].second;
    TORCH_CHECK_VALUE(result.numel() == 1, kName, ": best_metric needs a single number, got the shape ",
                      result.sizes());
    TORCH_CHECK_VALUE(each.size() == 1 || each.size() == results.size(), kName,
                      ": maximize must be one bool, or one for each of the ", results.size(), " results, got ",
                      each.size());
    const double value = *result.const_data_ptr<double>();
    const bool is_better = maximize_[index] ? value > best.value : value < best.value;
    return !is_nan(value) && (best.step < 0 || is_better) ? BestMetric{value, static_cast<int64_t>(step)} : best;
  };
  auto& [best, steps] = leaders_[index];
  for (; steps < finished_.size(); ++steps) best = improved(best, finished_[steps], steps);
  return improved(best, current, steps);
}

SYNCLESS_API std::vector<at::Tensor> StepHistory::stored_tensors(const AnyMetric& metric) const {
  std::vector<at::Tensor> tensors;
  const auto add = [&](const std::vector<at::Tensor>& step) {
    tensors.insert(tensors.end(), step.begin(), step.end());
  };
  for (const AnyMetric& step : earlier_) add(step.stored_tensors());
  if (n_steps(metric) > 0) add(metric.stored_tensors());
  return tensors;
}

SYNCLESS_API void StepHistory::load(AnyMetric& metric, std::span<const at::Tensor> tensors) {
  if (tensors.empty()) return clear(metric);
  const size_t for_each = stored_tensor_count(metric.impl().metric_layout());
  std::vector<AnyMetric> earlier;
  for (; for_each > 0 && tensors.size() > for_each; tensors = tensors.subspan(for_each))
    earlier.emplace_back(metric.impl().spec()).load_stored_tensors(tensors.first(for_each));
  metric.load_stored_tensors(tensors);
  earlier_ = std::move(earlier);
  finished_.clear();
  leaders_.clear();
  has_started_ = true;
}

SYNCLESS_API Results StepHistory::current_results(const AnyMetric& metric) const {
  TORCH_CHECK(n_steps(metric) > 0, kName, ": compute_all needs a step, got none: call increment or update first");
  Results current = metric.results();
  while (finished_.size() < earlier_.size()) finished_.push_back(results_of_step(finished_.size()));
  return current;
}

SYNCLESS_API Results StepHistory::results_of_step(size_t step) const {
  const auto warn = [&](const std::string& metric, const std::string& error) {
    TORCH_WARN(kName, ": step ", step, " has the result NaN, because of ", metric, ": ", error);
  };
  try {
    return earlier_[step].impl().results(warn);
  } catch (const c10::ValueError& error) {
    warn("an error", error.msg());
    return {};
  }
}

}  // namespace detail

}  // namespace syncless
