#include "syncless/metrics/classification/areas.hpp"
#include "syncless/metrics/classification/detail/curve_base.hpp"

namespace syncless {
namespace detail {

/// Sums `term(start, end)` over the segments of each curve, skipping NaN. It works in pieces, to need little memory.
template <class Term>
at::Tensor sum_over_segments(const Curve& curve, Term term) {
  const int64_t segments = curve.tp.size(1) - 1;
  const int64_t at_once = curve.tp.is_cpu() ? 1 << 15 : 1 << 24;
  at::Tensor sum;
  for (int64_t first = 0; first == 0 || first < segments; first += at_once) {
    const int64_t count = std::min(at_once, segments - first);
    const auto points = [&](int64_t from) {
      return std::array{curve.fp.narrow(1, from, count), curve.tp.narrow(1, from, count)};
    };
    const at::Tensor piece = term(points(first), points(first + 1)).nansum(1);
    sum = first == 0 ? piece : sum + piece;
  }
  return sum;
}

using Point = std::array<at::Tensor, 2>;  ///< It holds the false and then the true positives.

inline at::Tensor roc_area(const Curve& curve) {
  const at::Tensor twice =
      sum_over_segments(curve, [](const Point& a, const Point& b) { return (b[0] - a[0]).mul_(a[1] + b[1]); });
  return twice / (2 * curve.positives * curve.negatives).squeeze(1);
}

/// Returns the area between two false positive rates, by the trapezoid rule over the rate or its logarithm.
inline at::Tensor roc_area_between(const Curve& curve, double low, double high, bool is_logarithmic) {
  const at::Tensor from = curve.negatives * low;
  const at::Tensor to = curve.negatives * high;
  const at::Tensor twice = sum_over_segments(curve, [&](const Point& a, const Point& b) {
    const at::Tensor left = a[0].clamp(from, to);
    const at::Tensor right = b[0].clamp(from, to);
    // A vertical segment gives NaN, which the sum skips.
    const at::Tensor heights = (left + right).sub_(a[0], 2).mul_(b[1] - a[1]).div_(b[0] - a[0]).add_(a[1], 2);
    return heights.mul_(is_logarithmic ? right.div_(left).log_() : right.sub_(left).div_(curve.negatives));
  });
  return nan_unless(has_both(curve), twice / (2 * curve.positives.squeeze(1)));
}

inline at::Tensor average_precision(const Curve& curve) {
  const auto gain = [](const Point& a, const Point& b) { return (b[1] - a[1]).mul_(b[1]).div_(b[0] + b[1]); };
  return sum_over_segments(curve, gain) / curve.positives.squeeze(1);
}

template <class Options>
MetricDefinition define_auroc(std::string_view name, const Options& options) {
  double limit = 1;
  if constexpr (requires { options.max_fpr; }) limit = options.max_fpr.value_or(1);
  expect_positive_fraction(name, "max_fpr", limit);
  if (limit == 1) return define_curve_score(name, options, roc_area);
  const double chance = limit * limit / 2;
  return define_curve_score(name, options, [=](const Curve& curve) {
    return 0.5 + (roc_area_between(curve, 0, limit, false) - chance) / (2 * (limit - chance));
  });
}

template <class Options>
MetricDefinition define_log_auc(std::string_view name, const Options& options) {
  const double low = options.fpr_range[0];
  const double high = options.fpr_range[1];
  TORCH_CHECK_VALUE(is_finite(low + high) && low > 0 && low < high && high <= 1, name,
                    ": fpr_range must rise from above 0 to at most 1, got ", low, " and ", high);
  return define_curve_score(name, options, [=](const Curve& curve) {
    return roc_area_between(curve, low, high, true) / std::log(high / low);
  });
}

}  // namespace detail

SYNCLESS_DEFINE(BinaryAUROC, define_auroc(kName, options));
SYNCLESS_DEFINE(MulticlassAUROC, define_auroc(kName, options));
SYNCLESS_DEFINE(MultilabelAUROC, define_auroc(kName, options));
SYNCLESS_DEFINE(BinaryAveragePrecision, define_curve_score(kName, options, average_precision));
SYNCLESS_DEFINE(MulticlassAveragePrecision, define_curve_score(kName, options, average_precision));
SYNCLESS_DEFINE(MultilabelAveragePrecision, define_curve_score(kName, options, average_precision));
SYNCLESS_DEFINE(BinaryLogAUC, define_log_auc(kName, options));
SYNCLESS_DEFINE(MulticlassLogAUC, define_log_auc(kName, options));
SYNCLESS_DEFINE(MultilabelLogAUC, define_log_auc(kName, options));

}  // namespace syncless
