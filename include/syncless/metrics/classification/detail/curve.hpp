// All curve metrics start from the weights of the positives and the negatives that score at or above each threshold.
#pragma once

#include <ATen/TensorOperators.h>
#include <ATen/core/Tensor.h>

#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include "syncless/config.hpp"

namespace syncless::detail {

/// The counts along a curve. Each tensor has a row for each class. Thresholds descend along it, and points may repeat.
struct Curve {
  at::Tensor tp;
  at::Tensor fp;
  at::Tensor thresholds;  ///< They are float32 or float64.
  at::Tensor positives;   ///< The weight of all positives, as one column.
  at::Tensor negatives;
  bool is_exact;    ///< An exact curve starts at the origin, with the threshold +inf, and its last point counts all.
  bool has_logits;  ///< Whether the thresholds are logits.

  Curve rows(int64_t first, int64_t count) const {
    const auto part = [&](const at::Tensor& all) { return all.slice(0, first, first + count); };
    return {part(tp), part(fp), part(thresholds), part(positives), part(negatives), is_exact, has_logits};
  }

  /// Converts thresholds of this curve to what users see. As in TorchMetrics, that of the origin is 1 unless a score is
  /// higher.
  at::Tensor shown(const at::Tensor& chosen) const {
    at::Tensor wide = chosen.to(at::kDouble);
    if (has_logits) return wide.sigmoid();
    if (!is_exact) return wide;
    const at::Tensor top_score = thresholds.narrow(1, std::min<int64_t>(1, thresholds.size(1) - 1), 1);
    return wide.masked_fill(wide.isposinf() & top_score.le(1), 1);
  }
};

/// Holds the curves of each class, and the curve of all classes pooled. Each is made when a metric first asks for it.
class Curves {
 public:
  explicit Curves(std::function<Curve(bool is_pooled)> make) : make_(std::move(make)) {}

  const Curve& get(bool is_pooled) const {
    std::optional<Curve>& curve = is_pooled ? pooled_ : by_class_;
    if (!curve) curve = make_(is_pooled);
    return *curve;
  }

 private:
  std::function<Curve(bool)> make_;
  mutable std::optional<Curve> by_class_;
  mutable std::optional<Curve> pooled_;
};

}  // namespace syncless::detail
