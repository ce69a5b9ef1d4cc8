// This statistic sums a ratio of signal to noise, in decibels, over clips.
#pragma once

#include <ATen/ops/view_as_real.h>

#include <numbers>

#include "syncless/detail/statistics/generic.hpp"
#include "syncless/detail/statistics/weighted_sum.hpp"

namespace syncless::detail {

/// Says which of the last dimensions make up one clip.
enum class Clip : uint8_t {
  waveform,  ///< Inputs are [..., time].
  sources,   ///< Inputs are [..., sources, time].
  spectrum,  ///< Inputs are [..., frequency, time, 2], or complex without the last dimension.
};

class SignalRatios : public SumStatistic {
 public:
  SignalRatios(std::string_view metric, NanStrategy nan_strategy, Clip clip, bool zero_mean, bool scale_invariant)
      : SumStatistic(metric, nan_strategy, "signal ratios"),
        clip_(clip),
        zero_mean_(zero_mean),
        scale_invariant_(scale_invariant) {
    identify("clip", kLayouts[static_cast<size_t>(clip)]);
    identify("zero_mean", zero_mean);
    identify("scale_invariant", scale_invariant);
    if (clip != Clip::waveform) use_temporaries();
  }

  bool takes_complex() const override { return clip_ == Clip::spectrum; }

  void check(const Call& call) const override {
    call.expect_given(kPreds);
    call.expect_given(kTarget);
    const std::vector<int64_t> shape = real_shape(call[kPreds]);
    TORCH_CHECK_VALUE(real_shape(call[kTarget]) == shape, call.metric, ": target must have the shape of preds, ",
                      call[kPreds].sizes(), ", got ", call[kTarget].sizes());
    const at::IntArrayRef whole(shape);
    const size_t rank = static_cast<size_t>(clip_) + 1;
    const int64_t length = whole.size() < rank ? 0 : c10::multiply_integers(whole.slice(whole.size() - rank));
    TORCH_CHECK_VALUE(length >= 1 && length <= kLongestRow && (clip_ != Clip::spectrum || shape.back() == 2),
                      call.metric, ": preds must have the shape ", kLayouts[rank - 1], ", with from 1 to ", kLongestRow,
                      " values in a clip, got ", call[kPreds].sizes());
    const at::IntArrayRef weight = call.weight().sizes();
    const at::IntArrayRef steps = whole.slice(0, whole.size() - (clip_ == Clip::spectrum ? 1 : 0));
    TORCH_CHECK_VALUE(!c10::isComplexType(call.weight().dtype()) &&
                          (weight.empty() || weight == whole.slice(0, whole.size() - rank) || weight == steps),
                      call.metric, ": weight must be real, with the shape ", whole.slice(0, whole.size() - rank),
                      " for clips or ", steps, " for their steps, got ", weight);
  }

  std::vector<int64_t> weight_shape(const Call& call) const override {
    std::vector<int64_t> shape = real_shape(call[kPreds]);
    shape.resize(shape.size() - std::min(shape.size(), static_cast<size_t>(clip_) + 1));
    return shape;
  }

  void extend(const Call& call, const Temporaries& temporaries) const override {
    if (clip_ == Clip::sources) {
      for (int i = 0; i < 4; ++i)
        temporaries.add(temporaries.allocate(call[kPreds].sizes().slice(0, call[kPreds].dim() - 1)));
    } else if (clip_ == Clip::spectrum) {
      for (const int input : {kPreds, kTarget}) {
        const at::Tensor given = call[input].tensor().detach();
        temporaries.add((given.is_complex() ? at::view_as_real(given.resolve_conj()) : given).flatten(-3));
      }
      const std::vector<int64_t> shape = real_shape(call[kPreds]);
      const bool weighs_steps = call.weight().dim() + 1 == std::ssize(shape);
      temporaries.add(weighs_steps ? call.weight().tensor().unsqueeze(-1).expand(shape).flatten(-3) : at::Tensor());
    }
  }

  void accumulate(Pass& pass) const override {
    const bool weighs_steps = pass.weight().dim() == pass.input(kPreds).dim();
    if (clip_ == Clip::sources) return accumulate_sources(pass, weighs_steps);
    const int step_weights = clip_ == Clip::spectrum ? pass.temporary(2) : weighs_steps ? pass.weight_index() : kNone;
    const Fit clip = fit(pass, clip_ == Clip::spectrum ? pass.temporary(0) : kPreds, step_weights);
    add_term(pass, decibels(clip.scale, clip.power, clip.noise));
  }

 private:
  static constexpr std::array kLayouts{"[..., time]", "[..., sources, time]", "[..., frequency, time, 2]"};

  /// Describes `preds` as `scale` times the target, plus noise.
  struct Fit {
    Number scale;
    Number power;  ///< The energy of the target.
    Number noise;
    Number weight;
  };

  static std::vector<int64_t> real_shape(const Input& input) {
    std::vector<int64_t> shape = input.sizes().vec();
    if (c10::isComplexType(input.dtype())) shape.push_back(2);
    return shape;
  }

  /// Returns the ratio, limited to the 313 dB either side of 0 that float64 can resolve. Adding an epsilon instead
  /// would spoil quiet clips and high ratios. An estimate that holds nothing of the target scores the least, even if it
  /// is silent. Two silent signals give NaN.
  static Number decibels(const Number& scale, const Number& power, const Number& noise) {
    constexpr double kWidest = 0x1p104;
    const Number ratio = select(scale == 0 && power > 0, 0, square(scale) * power / noise);
    return 10 / std::numbers::ln10 * log(clamp(ratio, 1 / kWidest, kWidest));
  }

  /// Fits each clip in float64. The noise is summed from its own values, because a difference of energies would cancel.
  Fit fit(Pass& pass, int first_input, int step_weights) const {
    pass.widen();
    pass.use_rows(-1, NanScope::row, first_input);
    const bool is_weighted = step_weights != kNone && !pass.input(step_weights).is_absent();
    const Number weight = is_weighted ? pass.weigh_elements(step_weights) : 1;
    const Number steps = is_weighted ? row_sum(weight) : class_count();
    const auto read = [&](int input) {
      Number x = is_weighted ? select(weight == 0, 0, pass.value(input)) : pass.value(input);
      if (!zero_mean_) return x;
      // Rounding can put the mean of a constant signal beside its value. Clamped, it leaves exact silence. Equal
      // float32 values have an exact sum in float64, so they need no clamp.
      if (!is_weighted && !needs_float64(pass.input(input).dtype()))
        return x - select(steps == 0, 0, row_sum(x) / steps);
      const auto highest = [&](const Number& y) {
        return row_max(is_weighted ? select(weight == 0, -kInfinity, y) : y);
      };
      return x - select(steps == 0, 0, clamp(row_sum(weight * x) / steps, -highest(-x), highest(x)));
    };
    const Number preds = read(first_input);
    const Number target = read(first_input + 1);
    const Number power = row_sum(weight * target * target);
    const Number scale = scale_invariant_ ? ratio_or_zero(row_sum(weight * target * preds), power) : 1;
    const Number error = scale * target - preds;
    return {scale, power, row_sum(weight * error * error), is_weighted ? row_max(weight) : 1};
  }

  /// Fits each source alone, and then moves them all to one scale. That adds to a source's noise its power times the
  /// square of the change in scale.
  void accumulate_sources(Pass& pass, bool weighs_steps) const {
    pass.make_preliminary();
    const Fit each = fit(pass, kPreds, weighs_steps ? pass.weight_index() : kNone);
    int next = pass.temporary(0);
    for (const Number& term : {each.scale, each.power, each.noise, each.weight}) pass.store(next++, term);

    Pass& clips = pass.next_pass();
    clips.use_rows(-1, NanScope::row, pass.temporary(0));
    const auto [scale, power, noise, weight] = Fit{clips.label(pass.temporary(0)), clips.label(pass.temporary(1)),
                                                   clips.label(pass.temporary(2)), clips.label(pass.temporary(3))};
    if (weighs_steps) clips.weigh_by(row_max(weight));
    clips.leave_out(row_max(weight) == 0);
    const Number common = scale_invariant_ ? ratio_or_zero(row_sum(scale * power), row_sum(power)) : 1;
    add_term(clips, decibels(common, row_sum(power), row_sum(noise + square(scale - common) * power)));
  }

  Clip clip_;
  bool zero_mean_;
  bool scale_invariant_;
};

}  // namespace syncless::detail
