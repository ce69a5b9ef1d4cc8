#include <ATen/ops/stack.h>

#include "syncless/metrics/detection/detail/panoptic/segment_matches.hpp"
#include "syncless/metrics/detection/panoptic_quality.hpp"

namespace syncless {
namespace detail {

inline MetricDefinition define_panoptic(std::string_view name, const PanopticQualityOptions& options,
                                        bool is_modified) {
  return define(name, panoptic::SegmentMatches(name, options, is_modified), [=](const at::Tensor& sums) {
    using Sum = panoptic::MatchSegments;
    const at::Tensor overlap = sums[Sum::kOverlap];
    const at::Tensor matches = sums[Sum::kMatches];
    // Each match counts two segments, so this is TP + FP / 2 + FN / 2.
    const at::Tensor divisor = sums[Sum::kSegments] / 2;
    at::Tensor quality = overlap / divisor;
    if (options.return_sq_and_rq)
      quality = at::stack({quality, nan_unless(divisor > 0, divide_or(overlap, matches, 0)), matches / divisor}, 1);
    return options.return_per_class ? quality : quality.nansum(0) / divisor.gt(0).sum();
  });
}

}  // namespace detail

SYNCLESS_DEFINE(PanopticQuality, define_panoptic(kName, options, /*is_modified=*/false));
SYNCLESS_DEFINE(ModifiedPanopticQuality, define_panoptic(kName, options, /*is_modified=*/true));

}  // namespace syncless
