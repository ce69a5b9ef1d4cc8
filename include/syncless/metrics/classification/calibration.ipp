#include "syncless/metrics/classification/calibration.hpp"
#include "syncless/metrics/classification/detail/calibration.hpp"

namespace syncless {
namespace detail {

inline at::Tensor calibration_error(const CalibrationBins::Summary& bins, Norm norm) {
  const at::Tensor gaps = divide_or(bins.confidence - bins.positives, bins.weight, 0).abs();
  const at::Tensor total = bins.weight.sum();
  if (norm == Norm::max) return nan_unless(total.gt(0), gaps.max());
  // `dot` would start cuBLAS, which fails inside the capture of a CUDA graph.
  return norm == Norm::l1 ? (gaps * bins.weight).sum() / total : ((gaps.square() * bins.weight).sum() / total).sqrt();
}

template <class Options>
MetricDefinition define_calibration_error(std::string_view name, const Options& options) {
  return define(name, CalibrationBins(name, options, options.n_bins),
                [=](const CalibrationBins::Summary& bins) { return calibration_error(bins, options.norm); });
}

inline NamedTensors calibration_curve(const CalibrationBins::Summary& bins) {
  return {{"confidence", bins.confidence / bins.weight},
          {"frequency", bins.positives / bins.weight},
          {"weight", bins.weight}};
}

template <class Options>
MetricDefinition define_calibration_curve(std::string_view name, const Options& options) {
  return define(name, CalibrationBins(name, options, options.n_bins), calibration_curve);
}

}  // namespace detail

SYNCLESS_DEFINE(BinaryCalibrationCurve, define_calibration_curve(kName, options));
SYNCLESS_DEFINE(MulticlassCalibrationCurve, define_calibration_curve(kName, options));
SYNCLESS_DEFINE(BinaryCalibrationError, define_calibration_error(kName, options));
SYNCLESS_DEFINE(MulticlassCalibrationError, define_calibration_error(kName, options));

}  // namespace syncless
