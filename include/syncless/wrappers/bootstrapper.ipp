#include <ATen/ops/stack.h>
#include <ATen/ops/where.h>

#include "syncless/detail/statistics/by_sample.hpp"
#include "syncless/detail/statistics/weighted_sum.hpp"
#include "syncless/wrappers/bootstrapper.hpp"
#include "syncless/wrappers/detail/resampling.hpp"
#include "syncless/wrappers/detail/specs.hpp"

namespace syncless {
namespace detail {

/// Returns linearly interpolated quantiles along dimension 0, skipping NaN, which sorts last. `at::nanquantile` would
/// wait for the device to check its arguments.
inline at::Tensor quantiles_of_defined(const at::Tensor& values, const std::vector<double>& fractions) {
  const at::Tensor sorted = sorted_with_nan_last(values);
  const at::Tensor last = values.isnan().logical_not_().sum(0, /*keepdim=*/true, at::kDouble).sub_(1).clamp_min_(0);
  std::vector<at::Tensor> each;
  for (const double fraction : fractions) {
    const at::Tensor place = last * fraction;
    const at::Tensor low = sorted.gather(0, place.floor().to(at::kLong));
    const at::Tensor high = sorted.gather(0, place.ceil().to(at::kLong));
    each.push_back(at::where(low.eq(high), low, low.lerp(high, place.frac())).squeeze(0));
  }
  return at::stack(each);
}

/// Returns the requested summaries of the resamples. They are NaN wherever the result on the whole data is.
inline NamedTensors summarise(const NamedTensors& whole, const NamedTensors& resampled,
                              const BootStrapper::Options& options) {
  NamedTensors parts;
  for (size_t i = 0; i < whole.size(); ++i) {
    const auto add = [&](const char* name, at::Tensor value) {
      parts.emplace_back(joined(whole[i].first, name), std::move(value));
    };
    const at::Tensor& values = resampled[i].second;
    TORCH_CHECK_VALUE(values.sizes().slice(1) == whole[i].second.sizes(), BootStrapper::kName,
                      ": the results of the metric must have one shape, got ", whole[i].second.sizes(), " and ",
                      values.sizes().slice(1));
    const at::Tensor raw = values.masked_fill(whole[i].second.isnan(), kNan);
    const at::Tensor mean = raw.nanmean(0);
    if (options.mean) add("mean", mean);
    if (options.std) add("std", spread_of_defined(raw, mean));
    if (!options.quantile.empty()) add("quantile", quantiles_of_defined(raw, options.quantile));
    if (options.raw) add("raw", raw);
  }
  return parts;
}

/// Returns the shape of the weight tensor. Without one, it returns the shape of lowest rank that a member asks for,
/// because some members that weigh elements can also weigh rows.
inline std::vector<int64_t> weight_shape(const std::vector<Member>& members, const Call& call) {
  if (call.weight().dim() > 0) return call.weight().sizes().vec();
  std::optional<std::vector<int64_t>> smallest;
  for (const Member& member : members) {
    std::vector<int64_t> shape = member.definition.statistic->weight_shape(call);
    if (!smallest || shape.size() < smallest->size()) smallest = std::move(shape);
  }
  return smallest.value_or(std::vector<int64_t>());
}

/// Emits the number of samples, and then the arguments of each resample, whose weight says how often each sample was
/// drawn.
inline void resample(const Call& call, const std::vector<int64_t>& shape, const at::Tensor& earlier,
                     const BootStrapper::Options& options, InputTransform::Emit emit) {
  const int64_t samples = shape.empty() ? 1 : shape[0];
  std::optional<at::Device> device;
  call.expect_one_device(device);
  const at::Tensor count = moved(earlier, device.value_or(earlier.device()));
  const at::Tensor weight = as_tensor(call.weight());

  emit({samples, std::nullopt});
  draw_repeats(options.sampling_strategy, options.seed, options.num_bootstraps, count, samples,
               [&](at::Tensor repeats) {
                 if (shape.size() != 1) repeats = shape.empty() ? repeats.squeeze() : along_samples(repeats, shape);
                 Arguments arguments = arguments_of(call);
                 arguments.back() = weight.defined() ? repeats.to(dtype_for_weights(call.weight())) * weight : repeats;
                 emit(std::move(arguments));
               });
}

/// Builds a spec whose derived input sets are the number of samples, followed by the resamples. One more copy of the
/// base gets the original data, so that it can report bad values.
inline MetricSpec bootstrap_spec(const MetricSpec& base, const BootStrapper::Options& options) {
  expect_count(BootStrapper::kName, "num_bootstraps", options.num_bootstraps, 2, BootStrapper::kMaxBootstraps);
  for (const double fraction : options.quantile) expect_fraction(BootStrapper::kName, "quantile", fraction);
  TORCH_CHECK_VALUE(options.mean || options.std || options.raw || !options.quantile.empty(), BootStrapper::kName,
                    ": one of mean, std, quantile and raw must be asked for, got none");
  const bool is_poisson = options.sampling_strategy == SamplingStrategy::poisson;
  MetricSpec spec = around(base, BootStrapper::kName,
                           {setting("num_bootstraps", options.num_bootstraps),
                            setting("sampling_strategy", is_poisson ? "poisson" : "multinomial")});
  const auto split = [options, members = base.members](const Call& call, const at::Tensor& earlier,
                                                       InputTransform::Emit emit) {
    resample(call, weight_shape(members, call), earlier, options, emit);
  };
  spec.transforms.push_back({BootStrapper::kName, split, /*counter=*/0});
  const MetricSpec counter(define_sum(BootStrapper::kName, NanStrategy(), value_formula(), /*is_mean=*/false),
                           {"samples"});
  spec.include("", counter, spec.add_input_sets(counter.arguments()));
  spec.members[0].role = Member::Role::counter;
  const size_t first_input_set = spec.add_input_sets(base.arguments(), options.num_bootstraps);
  spec.include("", base);
  MetricSpec copy = base;
  for (Member& member : copy.members) {
    if (member.role == Member::Role::measure) member.role = Member::Role::resample;
  }
  spec.resamples.push_back({spec.members.size(), copy.members.size(), static_cast<size_t>(options.num_bootstraps)});
  for (int64_t i = 0; i < options.num_bootstraps; ++i) spec.include("", copy, first_input_set + i);
  spec.combine([options](const std::vector<NamedTensors>& found) {
    return summarise(found[1], stacked(BootStrapper::kName, std::span(found).subspan(2)), options);
  });
  return spec;
}

}  // namespace detail

SYNCLESS_API BootStrapper::BootStrapper(const AnyMetric& base_metric, const Options& options)
    : TypedMetric(detail::bootstrap_spec(base_metric.impl().spec_for(kName), options)) {}

}  // namespace syncless
