#pragma once

#include <ATen/ops/stack.h>
#include <ATen/ops/where.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "syncless/metrics/aggregation/aggregates.hpp"
#include "syncless/statistics/by_sample.hpp"
#include "syncless/statistics/portable_ops.hpp"
#include "syncless/wrappers/parts.hpp"
#include "syncless/wrappers/resampling.hpp"

namespace syncless {

struct BootStrapperOptions {
  int64_t num_bootstraps = 10;
  bool mean = true;
  bool std = true;
  /// Adds the result "quantile", with a first dimension for these.
  std::vector<double> quantile = {};
  bool raw = false;
  SamplingStrategy sampling_strategy = SamplingStrategy::poisson;
  int64_t seed = 0;
};

/// The spread of a metric over resamples of its data. A sample is an index of dimension 0, and a resample a weight
/// for each. Resamples on which the metric is undefined are left out.
class BootStrapper : public detail::Giving<Results, Metric> {
 public:
  using Options = BootStrapperOptions;
  static constexpr int64_t kMaxBootstraps = 1 << 16;

  explicit BootStrapper(const AnyMetric& base_metric, const Options& options = {})
      : Giving(recipe_of(base_metric.recipe_for(kName), options)) {}

 private:
  static constexpr const char* kName = "BootStrapper";

  /// The feeds are the count of samples, then the resamples. The base also gets the data as it is, to report bad
  /// values.
  static detail::Recipe recipe_of(const detail::Recipe& base, const Options& options) {
    using detail::Member;
    using detail::setting;
    detail::expect_count(kName, "num_bootstraps", options.num_bootstraps, 2, kMaxBootstraps);
    for (const double fraction : options.quantile) detail::expect_fraction(kName, "quantile", fraction);
    TORCH_CHECK_VALUE(options.mean || options.std || options.raw || !options.quantile.empty(), kName,
                      ": one of mean, std, quantile and raw must be asked for, got none");
    const bool is_poisson = options.sampling_strategy == SamplingStrategy::poisson;
    detail::Recipe recipe = detail::around(base, kName,
                                           {setting("num_bootstraps", options.num_bootstraps),
                                            setting("sampling_strategy", is_poisson ? "poisson" : "multinomial")});
    const auto split = [options, members = base.members](const detail::Call& call, const at::Tensor& earlier,
                                                         detail::Junction::Emit emit) {
      resample(call, weight_shape(members, call), earlier, options, emit);
    };
    recipe.junctions.push_back({kName, split, /*counter=*/0});
    const detail::Recipe counter(detail::define_sum(kName, {}, detail::value_formula(), detail::sum_result),
                                 {"samples"});
    recipe.include("", counter, recipe.add_feeds(counter.arguments()));
    recipe.members[0].role = Member::Role::counter;
    const size_t first_feed = recipe.add_feeds(base.arguments(), options.num_bootstraps);
    recipe.include("", base);
    detail::Recipe copy = base;
    for (Member& member : copy.members) {
      if (member.role == Member::Role::measure) member.role = Member::Role::resample;
    }
    recipe.resamples.push_back(
        {recipe.members.size(), copy.members.size(), static_cast<size_t>(options.num_bootstraps)});
    for (int64_t i = 0; i < options.num_bootstraps; ++i) recipe.include("", copy, first_feed + i);
    recipe.combine([options](const std::vector<detail::Parts>& found) {
      return summarise(found[1], detail::stacked(kName, std::span(found).subspan(2)), options);
    });
    return recipe;
  }

  /// The smallest that the members name, since some that weigh elements also weigh rows.
  static std::vector<int64_t> weight_shape(const std::vector<detail::Member>& members, const detail::Call& call) {
    if (call.weight().dim() > 0) return call.weight().sizes().vec();
    std::optional<std::vector<int64_t>> smallest;
    for (const detail::Member& member : members) {
      std::vector<int64_t> shape = member.definition.statistic->weight_shape(call);
      if (!smallest || shape.size() < smallest->size()) smallest = std::move(shape);
    }
    return smallest.value_or(std::vector<int64_t>());
  }

  static void resample(const detail::Call& call, const std::vector<int64_t>& shape, const at::Tensor& earlier,
                       const Options& options, detail::Junction::Emit emit) {
    const int64_t samples = shape.empty() ? 1 : shape[0];
    std::optional<at::Device> device;
    call.expect_one_device(device);
    const at::Tensor count = detail::moved(earlier, device.value_or(earlier.device()));
    const at::Tensor weight = detail::as_tensor(call.weight());

    emit({samples, std::nullopt});
    detail::draw_repeats(
        options.sampling_strategy, options.seed, options.num_bootstraps, count, samples, [&](at::Tensor repeats) {
          if (shape.size() != 1) repeats = shape.empty() ? repeats.squeeze() : detail::along_samples(repeats, shape);
          detail::Arguments arguments = detail::arguments_of(call);
          arguments.back() = weight.defined() ? repeats.to(detail::dtype_for_weights(call.weight())) * weight : repeats;
          emit(std::move(arguments));
        });
  }

  static detail::Parts summarise(const detail::Parts& whole, const detail::Parts& resampled, const Options& options) {
    detail::Parts parts;
    for (size_t i = 0; i < whole.size(); ++i) {
      const auto add = [&](const char* name, at::Tensor value) {
        parts.emplace_back(detail::joined(whole[i].first, name), std::move(value));
      };
      const at::Tensor& values = resampled[i].second;
      TORCH_CHECK_VALUE(values.sizes().slice(1) == whole[i].second.sizes(), kName,
                        ": the results of the metric must have one shape, got ", whole[i].second.sizes(), " and ",
                        values.sizes().slice(1));
      const at::Tensor raw = values.masked_fill(whole[i].second.isnan(), detail::kNan);
      const at::Tensor mean = raw.nanmean(0);
      if (options.mean) add("mean", mean);
      if (options.std) add("std", detail::spread_of_defined(raw, mean));
      if (!options.quantile.empty()) add("quantile", quantiles(raw, options.quantile));
      if (options.raw) add("raw", raw);
    }
    return parts;
  }

  /// Linear, without NaN, which sorts last. `at::nanquantile` would wait to check its arguments.
  static at::Tensor quantiles(const at::Tensor& values, const std::vector<double>& fractions) {
    const at::Tensor sorted = detail::sorted_with_nan_last(values);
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
};

}  // namespace syncless
