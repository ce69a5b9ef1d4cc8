#include "syncless/metrics/classification/confusion_matrix.hpp"
#include "syncless/metrics/classification/detail/counts.hpp"

namespace syncless {
namespace detail {

/// Divides the counts by their sums. An empty row or column stays 0, but without any data the result is NaN.
inline at::Tensor normalized(const at::Tensor& matrix, Normalize normalize) {
  const at::Tensor total = matrix.sum({-2, -1}, true);
  const at::Tensor sums =
      normalize == Normalize::all ? total : matrix.sum(normalize == Normalize::target ? -1 : -2, true);
  return matrix / nan_unless(total.sum().gt(0), sums + sums.eq(0));
}

template <class Options>
MetricDefinition define_confusion_matrix(std::string_view name, const Options& options) {
  const auto as_counted = [](const auto& matrix) { return matrix; };
  if (options.normalize == Normalize::none) return define_from_matrix<decltype(as_counted)>(name, options, as_counted);
  return define_from_matrix(name, options,
                            [=](const at::Tensor& matrix) { return normalized(matrix, options.normalize); });
}

}  // namespace detail

SYNCLESS_DEFINE(BinaryConfusionMatrix, define_confusion_matrix(kName, options));
SYNCLESS_DEFINE(MulticlassConfusionMatrix, define_confusion_matrix(kName, options));
SYNCLESS_DEFINE(MultilabelConfusionMatrix, define_confusion_matrix(kName, options));

}  // namespace syncless
