#include "syncless/detail/statistics/weighted_sum.hpp"
#include "syncless/metrics/aggregation/formulas.hpp"

namespace syncless {

SYNCLESS_API std::shared_ptr<const detail::MetricDefinition> detail::define_formula(const Number& traced, bool is_pair,
                                                                                    bool is_mean,
                                                                                    const AggregateOptions& options) {
  const char* const name = is_mean ? "mean_of" : "sum_of";
  const Formula formula(traced, is_pair ? 2 : 1);
  TORCH_CHECK_VALUE(
      !formula.needs_rows(), name,
      ": formula must work on single elements, got one that uses row_sum or its like. Use a CustomMetric");
  return std::make_shared<const MetricDefinition>(define_sum(name, options.nan_strategy, formula, is_mean));
}

}  // namespace syncless
