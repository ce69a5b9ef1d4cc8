// The means of several named scalars.
#pragma once

#include "syncless/core/metric.hpp"

namespace syncless {

/// Options of `NamedMeans`.
struct NamedMeansOptions {
  std::vector<std::string> names = {};  ///< Required. The names of the scalars, which are also those of the results.
  NanStrategy nan_strategy = NanStrategy::propagate;  ///< What NaN inputs do.
  SYNCLESS_OPTIONS(names, nan_strategy);
};

/// The weighted means of several scalars, such as a loss and a gradient norm.
///
/// Each value is a number or a tensor of one element, and an update may give any of the names. On a GPU it takes one
/// launch for every 28 names. A name that was never given has the mean NaN.
///
/// ```cpp
/// sl::NamedMeans means({.names = {"loss", "grad_norm"}});
/// means.update({{"loss", at::tensor({2.0})}, {"grad_norm", 0.5}});
/// means.update({{"loss", 1.0}});
/// means.compute()["loss"];  // => 1.5
/// ```
class NamedMeans : public TypedMetric<Results, AnyMetric> {
 public:
  using Options = NamedMeansOptions;         ///< The type of its options.
  static constexpr size_t kMaxNames = 4096;  ///< The most names that it takes.

  /// Throws if there is no name, or one is repeated.
  SYNCLESS_API explicit NamedMeans(const Options& options);

  /// Adds any of the names, in any order, without waiting. The weight applies to all of them.
  SYNCLESS_API void update(c10::ArrayRef<NamedValue> values, const Weight& weight = std::nullopt);
  /// Compiles and allocates what `update` needs, and counts nothing.
  SYNCLESS_API void prepare(c10::ArrayRef<NamedValue> values, const Weight& weight = std::nullopt);
  /// Adds the values as `update` does, and returns the results of this call alone on the device.
  SYNCLESS_API Results forward(c10::ArrayRef<NamedValue> values, const Weight& weight = std::nullopt);

  /// \private Puts the values in the order of `argument_names()`. The result lasts until the next call.
  SYNCLESS_API detail::Inputs arrange(c10::ArrayRef<NamedValue> values, const Weight& weight);

 private:
  detail::CopiedOnMove<std::map<std::string, size_t, std::less<>>> indices_;
  std::vector<const Input*> inputs_;  // It is kept, so that updates allocate nothing.
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/metrics/aggregation/named_means.ipp")
