#include "syncless/metrics/segmentation/detail/overlaps.hpp"
#include "syncless/metrics/segmentation/overlap.hpp"

namespace syncless {
namespace detail {

using OverlapSums = OverlapScores<at::Tensor>;

/// Averages over the pairs of an image and a class that occurs in it.
inline at::Tensor overlap_result(const OverlapSums& sums, const MeanIoUOptions& options) {
  const at::Tensor& scores = sums.by_class[OverlapSums::kIou];
  const at::Tensor& counts = sums.by_class[OverlapSums::kOccurs];
  return options.per_class ? scores / counts : scores.sum() / counts.sum();
}

inline at::Tensor overlap_result(const OverlapSums& sums, const DiceScoreOptions& options) {
  if (options.average == Average::none) return sums.by_class[OverlapSums::kDice] / sums.by_class[OverlapSums::kOccurs];
  return sums.by_image[OverlapSums::kMicro + static_cast<size_t>(options.average)] /
         sums.by_image[OverlapSums::kHasClasses];
}

/// Averages over the images in which the class, or any class that is scored, occurs.
inline at::Tensor overlap_result(const OverlapSums& sums, const GeneralizedDiceScoreOptions& options) {
  const size_t score = OverlapSums::kGeneralized + static_cast<size_t>(options.weight_type);
  return options.per_class ? sums.by_class[OverlapSums::kDice] / sums.by_class[OverlapSums::kOccurs]
                           : sums.by_image[score] / sums.by_image[OverlapSums::kHasClasses];
}

template <class Options>
MetricDefinition define_overlap(std::string_view name, const Options& options) {
  return define(name, Overlaps(name, options), [=](const OverlapSums& sums) { return overlap_result(sums, options); });
}

}  // namespace detail

SYNCLESS_DEFINE(MeanIoU, define_overlap(kName, options));
SYNCLESS_DEFINE(DiceScore, define_overlap(kName, options));
SYNCLESS_DEFINE(GeneralizedDiceScore, define_overlap(kName, options));

}  // namespace syncless
