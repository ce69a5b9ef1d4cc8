#include "syncless/core/any_metric.hpp"
#include "syncless/detail/runtime/metric_impl.hpp"

namespace syncless {

SYNCLESS_API AnyMetric::AnyMetric(detail::MetricSpec&& spec)
    : impl_(std::make_unique<detail::MetricImpl>(std::move(spec))) {}

SYNCLESS_API AnyMetric::AnyMetric(const detail::MetricDefinition& definition, std::initializer_list<const char*> inputs)
    : AnyMetric(detail::MetricSpec(definition, {inputs.begin(), inputs.end()})) {}

SYNCLESS_API AnyMetric::AnyMetric(const AnyMetric& other) : impl_(std::make_unique<detail::MetricImpl>(other.impl())) {}

// Both keep an impl, so that `other` can still be used.
SYNCLESS_API AnyMetric::AnyMetric(AnyMetric&& other) noexcept
    : impl_(std::make_unique<detail::MetricImpl>(std::move(other.impl()))) {
  other.impl_->holds_data = false;
}

SYNCLESS_API AnyMetric::~AnyMetric() = default;

SYNCLESS_API void AnyMetric::update(const Input& first, const Input& second, const Input& third, const Input& fourth,
                                    const Input& fifth) {
  impl_->apply(impl_->used({&first, &second, &third, &fourth, &fifth}), detail::Action::update);
}

SYNCLESS_API void AnyMetric::prepare(const Input& first, const Input& second, const Input& third, const Input& fourth,
                                     const Input& fifth) {
  impl_->apply(impl_->used({&first, &second, &third, &fourth, &fifth}), detail::Action::prepare);
}

SYNCLESS_API void AnyMetric::forward_results(const std::array<const Input*, 5>& given,
                                             c10::function_ref<void(Results)> take) {
  impl_->forward(impl_->used(given), take);
}

SYNCLESS_API void AnyMetric::update_all(detail::Inputs inputs, bool counts) {
  impl_->apply(inputs, counts ? detail::Action::update : detail::Action::prepare);
}

SYNCLESS_API Results AnyMetric::forward_all(detail::Inputs inputs) { return impl_->forward(inputs); }

SYNCLESS_API void AnyMetric::reset() {
  impl_->state().reset();
  impl_->holds_data = false;
  impl_->merges = 0;
}

SYNCLESS_API void AnyMetric::merge(const AnyMetric& other) {
  if (description() != other.description()) {
    const auto [ours, theirs] = detail::first_difference(description(), other.description());
    TORCH_CHECK_VALUE(false, class_name(), ": other must accumulate the same as this, with ", ours, ", got ", theirs);
  }
  const bool both_placed = impl_->state().named_device() && other.impl_->state().named_device();
  TORCH_CHECK_VALUE(!both_placed || device() == other.device(), class_name(),
                    ": other must be on this metric's device, ", device(), ", got ", other.device(),
                    "; to() moves a metric");
  const bool shuffles = impl_->holds_data && !impl_->metric_layout().spec().resamples.empty();
  impl_->state().merge(other.impl_->state(), shuffles ? ++impl_->merges : 0);
  impl_->holds_data |= other.impl_->holds_data;
  impl_->is_sealed = true;
}

SYNCLESS_API void AnyMetric::reserve(int64_t samples) {
  detail::expect_count(class_name(), "samples", samples, 0, int64_t{1} << 36);
  impl_->state().reserve(samples);
}

SYNCLESS_API void AnyMetric::to(at::Device device) { impl_->state().move_to(device); }
SYNCLESS_API at::Device AnyMetric::device() const { return impl_->state().device(); }
SYNCLESS_API std::string_view AnyMetric::backend() const { return detail::backend_for(device()).name; }
SYNCLESS_API bool AnyMetric::keeps_samples() const { return impl_->metric_layout().sample_keeper() != nullptr; }
SYNCLESS_API bool AnyMetric::computes_on_device() const {
  return !keeps_samples() && !impl_->metric_layout().host_reader();
}
SYNCLESS_API const std::string& AnyMetric::class_name() const { return impl_->state().class_name(); }
SYNCLESS_API const std::vector<std::string>& AnyMetric::argument_names() const { return impl_->arguments(); }
SYNCLESS_API bool AnyMetric::holds_data() const { return impl_->holds_data; }
SYNCLESS_API const std::string& AnyMetric::description() const { return impl_->metric_layout().description(); }
SYNCLESS_API Results AnyMetric::results() const { return impl_->results(); }

SYNCLESS_API Pending<Results> AnyMetric::results_async() const {
  detail::MetricImpl::Snapshot snapshot = impl_->snapshot("compute_async");
  std::function<bool()> is_ready = [download = snapshot.download] { return download.is_done(); };
  return {std::move(is_ready), [snapshot = std::move(snapshot)] { return snapshot.results(); }};
}

SYNCLESS_API Results AnyMetric::results_on_device() const {
  impl_->expect_results_on_device("compute_on_device");
  const detail::PlainMode plain;
  return impl_->metric_layout().on_device(impl_->state().views(), device());
}

SYNCLESS_API std::vector<at::Tensor> AnyMetric::stored_tensors(uint64_t shuffle) const {
  return impl_->state().tensors(shuffle);
}

SYNCLESS_API void AnyMetric::load_stored_tensors(std::span<const at::Tensor> tensors) {
  impl_->state().load(tensors);
  impl_->holds_data = impl_->is_sealed = true;
  // Later merges must not shuffle as those before the save did, and the count of updates has grown with each.
  const bool has_count = !tensors.empty() && tensors[0].is_cpu();
  impl_->merges =
      has_count ? static_cast<uint64_t>(tensors[0].const_data_ptr<double>()[detail::kUpdatesSlot]) << 20U : 0;
}

SYNCLESS_API at::Tensor detail::only_tensor(const Results& results) {
  TORCH_CHECK(results.size() == 1, "Metric: compute on a plain Metric gives one tensor, got ", results.size(), " (",
              c10::Join(", ", results.names()), "): call results()");
  return results.begin()->second;
}

}  // namespace syncless
