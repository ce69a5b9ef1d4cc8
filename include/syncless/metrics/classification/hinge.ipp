#include "syncless/metrics/classification/detail/hinge.hpp"
#include "syncless/metrics/classification/hinge.hpp"

namespace syncless {
namespace detail {

template <class Options>
MetricDefinition define_hinge(std::string_view name, const Options& options) {
  bool is_by_class = false;
  if constexpr (kTaskOf<Options> == Task::multiclass) is_by_class = options.multiclass_mode == HingeMode::one_vs_all;
  return define(name, HingeSums(name, options, options.squared, is_by_class), mean_result);
}

}  // namespace detail

SYNCLESS_DEFINE(BinaryHingeLoss, define_hinge(kName, options));
SYNCLESS_DEFINE(MulticlassHingeLoss, define_hinge(kName, options));

}  // namespace syncless
