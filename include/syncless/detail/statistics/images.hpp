// These are the checks and helpers that statistics of whole images share.
#pragma once

#include <numeric>

#include "syncless/core/one_or_each.hpp"
#include "syncless/detail/statistics/reduced.hpp"

namespace syncless::detail {

/// The span of the values that images may have. If it is given as two bounds, values are also clamped to them.
struct DataRange {
  DataRange(std::string_view metric, const OneOrEach<double>& given) : bounds(given.values) {
    const bool is_valid = (bounds.size() == 1 || clamps()) && is_finite(span()) && span() > 0;
    TORCH_CHECK_VALUE(is_valid, metric,
                      ": data_range must be set to a number above 0, such as 1 or 255, or to a lower and ",
                      "a higher bound, got ", spelled(bounds));
  }

  bool clamps() const { return bounds.size() == 2; }
  double span() const { return clamps() ? bounds[1] - bounds[0] : bounds[0]; }
  Number clamped(const Number& x) const { return clamps() ? clamp(x, bounds[0], bounds[1]) : x; }

  std::vector<double> bounds;
};

/// Throws unless the inputs are images of one shape, with `least_rank` to `most_rank` dimensions.
inline void expect_images(const Call& call, int64_t least_rank, int64_t most_rank, const char* layout) {
  call.expect_alike();
  const at::IntArrayRef shape = call[0].sizes();
  const bool has_rank = call[0].dim() >= least_rank && call[0].dim() <= most_rank;
  const int64_t size = has_rank ? c10::multiply_integers(shape.slice(1)) : 0;
  TORCH_CHECK_VALUE(size >= 1 && size <= kLongestRow, call.metric, ": ", call.arguments[0], " must have the shape ",
                    layout, ", with from 1 to ", kLongestRow, " values in an image, got ", shape);
  constexpr int64_t kMostColours = 4;
  const bool has_channels_last =
      shape.back() <= kMostColours && shape[1] > kMostColours && shape[shape.size() - 2] > kMostColours;
  TORCH_CHECK_VALUE(!has_channels_last, call.metric, ": ", call.arguments[0], " must have the shape ", layout, ", got ",
                    shape,
                    ", which seems to have its channels last. Use movedim(-1, 1); or, for images that really are so "
                    "narrow, transpose(-1, -2)");
}

/// Cuts a sum over several dimensions into rows. A first pass can then sum the rows in parallel and in the order of
/// memory, and a second pass adds their sums in float64.
class Pieces {
 public:
  /// Plans for tensors laid out as `like` is. The dimensions `summed` go last, and the innermost are joined into rows.
  Pieces(const at::Tensor& like, std::vector<int64_t> summed) : kept_(like.dim() - std::ssize(summed)) {
    for (int64_t dim = 0; dim < like.dim(); ++dim) {
      if (std::find(summed.begin(), summed.end(), dim) == summed.end()) order_.push_back(dim);
    }
    std::stable_sort(summed.begin(), summed.end(),
                     [&](int64_t a, int64_t b) { return like.stride(a) > like.stride(b); });
    order_.insert(order_.end(), summed.begin(), summed.end());
    for (const int64_t dim : order_) shape_.push_back(like.size(dim));
    // Short rows are slow. Joining them is worth a copy if they are very short, or if the copy stays in the cache.
    const bool is_small = like.numel() <= 1 << 17;
    for (size_t dim = shape_.size() - 1; dim > kept_; --dim) {
      const bool is_view = like.stride(order_[dim - 1]) == like.stride(order_[dim]) * like.size(order_[dim]);
      if (shape_[dim] >= (is_view || is_small ? 256 : 32)) break;
      shape_[dim - 1] *= shape_[dim];
      shape_.pop_back();
    }
  }

  /// Plans a sum over all dimensions from `first` on.
  static Pieces from(const at::Tensor& like, int64_t first) {
    std::vector<int64_t> summed(like.dim() - first);
    std::iota(summed.begin(), summed.end(), first);
    return {like, summed};
  }

  /// Returns the tensor cut into rows. That is a view, unless its strides allow none.
  at::Tensor of(const at::Tensor& tensor) const {
    return (std::is_sorted(order_.begin(), order_.end()) ? tensor : tensor.permute(order_)).reshape(shape_);
  }

  at::IntArrayRef shape_of_totals() const { return at::IntArrayRef(shape_).slice(0, kept_); }
  at::IntArrayRef shape_of_sums() const { return at::IntArrayRef(shape_).slice(0, shape_.size() - 1); }
  /// Returns how many rows add up to one total.
  int64_t count() const { return c10::multiply_integers(shape_of_sums().slice(kept_)); }

  /// Adds two views of one temporary. The first pass stores the sum of each row in the first view. The second view has
  /// those sums as one row for each total.
  void add_sums(const Temporaries& temporaries) const {
    std::vector<int64_t> by_total = shape_of_totals().vec();
    by_total.push_back(count());
    const at::Tensor sums = temporaries.allocate(by_total);
    temporaries.add(sums.view(shape_of_sums()));
    temporaries.add(sums);
  }

 private:
  size_t kept_;
  std::vector<int64_t> order_;
  std::vector<int64_t> shape_;
};

/// The base of statistics that find one number for each image, and take one weight for each.
class ImageStatistic : public ReducedStatistic {
 public:
  std::vector<int64_t> weight_shape(const Call& call) const override { return call.shape_of_samples(); }

 protected:
  ImageStatistic(std::string_view metric, NanStrategy nan_strategy, std::string_view kind, Reduction reduction)
      : ReducedStatistic(metric, nan_strategy, kind, reduction) {
    use_temporaries();
  }

  void expect_weight_by_image(const Call& call) const {
    call.expect_weight_by_sample();
    expect_fitting_weight(call);
  }
};

}  // namespace syncless::detail
