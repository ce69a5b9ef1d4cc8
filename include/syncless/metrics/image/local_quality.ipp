#include "syncless/metrics/image/detail/block_edges.hpp"
#include "syncless/metrics/image/detail/window_scores.hpp"
#include "syncless/metrics/image/local_quality.hpp"

namespace syncless {

SYNCLESS_DEFINE(RootMeanSquaredErrorUsingSlidingWindow,
                define_reduced(kName, WindowErrors(kName, options, /*is_relative=*/false)));
SYNCLESS_DEFINE(RelativeAverageSpectralError,
                define_reduced(kName, WindowErrors(kName, options, /*is_relative=*/true)));
SYNCLESS_DEFINE(SpatialCorrelationCoefficient, define_reduced(kName, DetailCorrelations(kName, options)));
SYNCLESS_DEFINE(VisualInformationFidelity, define_reduced(kName, InformationShares(kName, options)));
SYNCLESS_DEFINE(PeakSignalNoiseRatioWithBlockedEffect, define_reduced(kName, BlockEdges(kName, options)));

}  // namespace syncless
