#include "syncless/core/metric_collection.hpp"
#include "syncless/detail/runtime/metric_impl.hpp"

namespace syncless {

SYNCLESS_API MetricCollection::MetricCollection(const Options& options)
    : TypedMetric(detail::MetricSpec(kName, {}).with_names(options.prefix, options.postfix)) {}

SYNCLESS_API MetricCollection& MetricCollection::add(const std::string& name, const AnyMetric& metric) {
  TORCH_CHECK_VALUE(!name.empty(), kName, ": name must have a character, got \"\"");
  TORCH_CHECK(!impl().is_sealed, kName, ": add must come before the first update, merge or wrapper, got \"", name,
              "\" after it");
  const detail::MetricSpec inner = metric.impl().spec_for(kName);
  TORCH_CHECK_VALUE(!inner.members.empty(), kName, ": metric must have a member, got none in \"", name, "\"");
  detail::StateSize size = impl().size_bound + metric.impl().metric_layout().size();

  detail::MetricSpec& spec = impl().draft();
  if (!spec.members.empty()) spec.expect_same_arguments(inner);
  impl().member_names.expect_new(spec, name, inner);
  if (!size.fits()) {  // members that share their state may fit all the same
    detail::MetricSpec attempt = spec;
    attempt.include(name, inner);
    size = detail::MetricLayout(std::move(attempt)).size();
  }
  spec.include(name, inner);
  spec.input_sets[0] = inner.arguments();
  spec.describe(detail::in_quotes(name) + ' ', inner);
  impl().size_bound = size;
  return *this;
}

SYNCLESS_API MetricCollection MetricCollection::clone(const Options& options) const {
  MetricCollection copy;
  copy.impl().rebuild(
      (impl().is_sealed ? impl().spec() : impl().spec_for(kName)).with_names(options.prefix, options.postfix));
  copy.impl().size_bound = impl().size_bound;
  if (impl().is_sealed) copy.merge(*this);
  return copy;
}

}  // namespace syncless
