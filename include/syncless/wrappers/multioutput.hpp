// A metric for each output of a model.
#pragma once

#include "syncless/core/metric.hpp"

namespace syncless {

/// Options of `MultioutputWrapper`.
struct MultioutputOptions {
  int64_t num_outputs = 0;      ///< Required. The size of the inputs in `output_dim`.
  int64_t output_dim = -1;      ///< The dimension that has the outputs.
  bool squeeze_outputs = true;  ///< Whether the metric gets its inputs without that dimension.
  SYNCLESS_OPTIONS(num_outputs, output_dim, squeeze_outputs);
};

/// A copy of a metric for each index of one dimension of the inputs. Results get a first dimension of outputs.
///
/// A weight with the shape of the last input is split like it, and any other weight goes to every output.
///
/// ```cpp
/// sl::MultioutputWrapper highest(sl::MaxMetric(), {.num_outputs = 2});
/// highest.update(at::tensor({1.0, 8.0, 3.0, 4.0}).view({2, 2}));
/// highest.compute();  // => [3, 8]
/// ```
class MultioutputWrapper : public Metric {
 public:
  using Options = MultioutputOptions;             ///< The type of its options.
  static constexpr int64_t kMaxCopies = 1 << 16;  ///< The most outputs that it takes.
  /// \private
  static constexpr const char* kName = "MultioutputWrapper";

  /// Takes copies of a metric or collection that holds no data.
  SYNCLESS_API MultioutputWrapper(const AnyMetric& base_metric, const Options& options);
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/wrappers/multioutput.ipp")
