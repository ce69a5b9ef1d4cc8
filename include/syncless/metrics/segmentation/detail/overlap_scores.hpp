// This scores one image from the overlap of each class, in formulas or in tensors. A score is 0 where it is undefined,
// and comes with a count that is 1 where it is defined, so that both can be summed over images.
#pragma once

#include "syncless/detail/statistics/generic.hpp"

namespace syncless::detail {

template <class N>
struct OverlapScores {
  enum ClassScore : uint8_t { kIou, kDice, kOccurs, kClassScores };
  /// The generalized scores follow in the order of `DiceWeight`.
  enum ImageScore : uint8_t {
    kHasPixels,  ///< No result reads this, but checkpoints hold it.
    kHasClasses,
    kMicro,
    kMacro,
    kWeighted,
    kGeneralized,
    kImageScores = kGeneralized + 3
  };

  OverlapScores() = default;

  /// `pixels` counts those that are only predicted, only true, and both. `is_scored` is 1 or 0 for each class.
  OverlapScores(const std::array<N, 3>& pixels, const N& is_scored)
      : OverlapScores(pixels[2] * is_scored, (pixels[1] + pixels[2]) * is_scored, (pixels[0] + pixels[1]) * is_scored,
                      row_sum(pixels[0] + pixels[1] + pixels[2])) {}

  std::array<N, kClassScores> by_class;
  std::array<N, kImageScores> by_image;

 private:
  OverlapScores(const N& both, const N& support, const N& wrong, const N& all)
      : by_class{ratio_or_zero(both, both + wrong), ratio_or_zero(2 * both, 2 * both + wrong),
                 is_positive(both + wrong)},
        by_image{is_positive(all),
                 is_positive(row_sum(by_class[kOccurs])),
                 micro(both, wrong),
                 ratio_or_zero(row_sum(by_class[kDice]), row_sum(by_class[kOccurs])),
                 ratio_or_zero(row_sum(by_class[kDice] * support), row_sum(support)),
                 generalized(both, wrong, support * support),
                 generalized(both, wrong, support),
                 micro(both, wrong)} {}

  static N is_positive(const N& x) { return ratio_or_zero(x, x); }

  static N micro(const N& both, const N& wrong) { return ratio_or_zero(row_sum(2 * both), row_sum(2 * both + wrong)); }

  /// Weighs each class by 1 / `size`. A class that is absent from the target weighs as much as the heaviest other.
  static N generalized(const N& both, const N& wrong, const N& size) {
    const N own = pick(size == 0, 0.0, 1 / size);
    const N weight = pick(size == 0, row_max(own), own);
    return micro(both * weight, wrong * weight);
  }
};

}  // namespace syncless::detail
