// These statistics of images sum a formula of their pixels.
#pragma once

#include <numbers>

#include "syncless/detail/statistics/generic.hpp"
#include "syncless/detail/statistics/images.hpp"
#include "syncless/detail/statistics/stable.hpp"

namespace syncless::detail {

/// Finds a peak signal-to-noise ratio for each index of the dimensions that are not in `dims`.
class PeakRatios : public ReducedStatistic {
 public:
  PeakRatios(std::string_view metric, NanStrategy nan_strategy, Reduction reduction, DataRange range, double base,
             std::vector<int64_t> dims)
      : ReducedStatistic(metric, nan_strategy, "peak ratios", reduction),
        range_(std::move(range)),
        base_(base),
        dims_(std::move(dims)) {
    identify("data_range", range_.bounds);
    identify("base", base);
    identify("dim", dims_);
    use_temporaries();
  }

  void check(const Call& call) const override {
    call.expect_alike();
    std::vector<int64_t> dims = dims_in(call);
    std::sort(dims.begin(), dims.end());
    const bool are_valid = dims.front() >= 0 && dims.back() < call[kPreds].dim() &&
                           std::adjacent_find(dims.begin(), dims.end()) == dims.end();
    int64_t size = are_valid ? 1 : 0;
    for (size_t i = 0; are_valid && i < dims.size(); ++i) size *= call[kPreds].sizes()[dims[i]];
    TORCH_CHECK_VALUE(size >= 1 && size <= kLongestRow, call.metric, ": dim must name distinct dimensions of preds, ",
                      call[kPreds].sizes(), ", with from 1 to ", kLongestRow, " values, got ", spelled(dims_));
    if (call.weight().sizes() == call[kPreds].sizes()) return;
    TORCH_CHECK_VALUE(call.weight().dim() == 0 || call.weight().sizes() == at::IntArrayRef(weight_shape(call)),
                      call.metric, ": weight must have the shape ", at::IntArrayRef(weight_shape(call)),
                      " for images or ", call[kPreds].sizes(), " for their values, got ", call.weight().sizes());
    expect_fitting_weight(call);
  }

  std::vector<int64_t> weight_shape(const Call& call) const override {
    const std::vector<int64_t> dims = dims_in(call);
    std::vector<int64_t> shape;
    for (int64_t dim = 0; dim < call[kPreds].dim(); ++dim) {
      if (std::find(dims.begin(), dims.end(), dim) == dims.end()) shape.push_back(call[kPreds].sizes()[dim]);
    }
    return shape;
  }

  void extend(const Call& call, const Temporaries& temporaries) const override {
    // An image that stands alone becomes a batch of one.
    const bool is_alone = std::ssize(dims_) == call[kPreds].dim();
    const auto batched = [&](const Input& input) { return is_alone ? input.tensor().unsqueeze(0) : input.tensor(); };
    const Pieces pieces =
        is_alone ? Pieces::from(batched(call[kPreds]), 1) : Pieces(call[kPreds].tensor(), dims_in(call));
    make_room(temporaries, pieces.shape_of_totals());
    for (const int input : {kPreds, kTarget}) temporaries.add(pieces.of(batched(call[input])));
    temporaries.add(call.weight().dim() == call[kPreds].dim() ? pieces.of(batched(call.weight())) : at::Tensor());
    for (int i = 0; i < 3; ++i) pieces.add_sums(temporaries);
  }

  void accumulate(Pass& pass) const override {
    const int first = first_own_temporary(pass);
    const bool weighs_values = !pass.input(first + 2).is_absent();
    pass.make_preliminary();
    pass.use_rows(-1, NanScope::row, first);
    const Number weight = weighs_values ? pass.weigh_elements(first + 2) : 1;
    const Number given = range_.clamped(pass.value(first)) - range_.clamped(pass.value(first + 1));
    const Number error = weighs_values ? select(weight == 0, 0, given) : given;
    const auto [errors, weights, heaviest] = std::array{first + 3, first + 5, first + 7};
    pass.store(errors, row_sum(weight * error * error));
    pass.store(weights, weighs_values ? row_sum(weight) : class_count());
    if (weighs_values) pass.store(heaviest, row_max(weight));

    Pass& images = pass.next_pass();
    images.use_rows(-1, NanScope::row, errors + 1);
    if (weighs_values) images.weigh_by(row_max(images.label(heaviest + 1)));
    const Number count = row_sum(images.label(weights + 1));
    images.leave_out(count == 0);
    add_result(images, 10 / std::log(base_) * log(square(range_.span()) * count / row_sum(images.label(errors + 1))));
  }

 private:
  std::vector<int64_t> dims_in(const Call& call) const {
    std::vector<int64_t> dims = dims_;
    for (int64_t& dim : dims) dim += dim < 0 ? call[kPreds].dim() : 0;
    return dims;
  }

  DataRange range_;
  double base_;
  std::vector<int64_t> dims_;
};

/// Sums the absolute differences between neighbouring pixels, down and across.
class Variations : public ImageStatistic {
 public:
  Variations(std::string_view metric, NanStrategy nan_strategy, Reduction reduction)
      : ImageStatistic(metric, nan_strategy, "variations", reduction) {}

  void check(const Call& call) const override {
    expect_images(call, 4, 4, "[N, C, H, W]");
    expect_weight_by_image(call);
  }

  void extend(const Call& call, const Temporaries& temporaries) const override {
    const at::Tensor& images = call[0].tensor();
    make_room(temporaries, images.sizes().slice(0, 1));
    std::vector<Pieces> both;
    for (const int64_t dim : {2, 3}) {
      // Without a neighbour a pixel is compared with itself.
      const int64_t step = images.size(dim) > 1 ? 1 : 0;
      const at::Tensor first = images.narrow(dim, 0, images.size(dim) - step);
      const Pieces& pieces = both.emplace_back(Pieces::from(first, 1));
      temporaries.add(pieces.of(first));
      temporaries.add(pieces.of(images.slice(dim, step)));
    }
    const at::Tensor sums = temporaries.allocate({images.size(0), both[0].count() + both[1].count()});
    temporaries.add(sums.slice(1, 0, both[0].count()).view(both[0].shape_of_sums()));
    temporaries.add(sums.slice(1, both[0].count()).view(both[1].shape_of_sums()));
    temporaries.add(sums);
  }

  void accumulate(Pass& first_pass) const override {
    const int first = first_own_temporary(first_pass);
    Pass* pass = &first_pass;
    for (const int direction : {0, 1}) {
      const int input = first + 2 * direction;
      pass->make_preliminary();
      pass->use_rows(-1, NanScope::row, input);
      pass->store(first + 4 + direction, row_sum(abs(pass->value(input + 1) - pass->value(input))));
      pass = &pass->next_pass();
    }
    pass->use_rows(-1, NanScope::row, first + 6);
    add_result(*pass, row_sum(pass->label(first + 6)));
  }
};

/// Finds the root mean square, over the bands, of each band's error relative to its mean.
class BandErrors : public ImageStatistic {
 public:
  BandErrors(std::string_view metric, NanStrategy nan_strategy, Reduction reduction, double ratio)
      : ImageStatistic(metric, nan_strategy, "band errors", reduction), ratio_(ratio) {
    expect_positive(metric, "ratio", ratio);
    identify("ratio", ratio);
  }

  void check(const Call& call) const override {
    expect_images(call, 4, 4, "[N, C, H, W]");
    expect_weight_by_image(call);
  }

  void extend(const Call& call, const Temporaries& temporaries) const override {
    const at::IntArrayRef shape = call[kPreds].sizes();
    make_room(temporaries, shape.slice(0, 1));
    const Pieces pieces = Pieces::from(call[kPreds].tensor(), 2);
    for (const int input : {kPreds, kTarget}) temporaries.add(pieces.of(call[input].tensor()));
    for (int i = 0; i < 2; ++i) pieces.add_sums(temporaries);
    temporaries.add(temporaries.allocate(pieces.shape_of_totals()));
    temporaries.add(shape[2] * shape[3]);
  }

  void accumulate(Pass& pass) const override {
    const int first = first_own_temporary(pass);
    pass.make_preliminary();
    pass.use_rows(-1, NanScope::row, first);
    const Number target = pass.value(first + 1);
    const auto [errors, targets, by_band, pixels] = std::array{first + 2, first + 4, first + 6, first + 7};
    pass.store(errors, row_sum(square(pass.value(first) - target)));
    pass.store(targets, row_sum(target));

    Pass& bands = pass.next_pass();
    bands.make_preliminary();
    bands.use_rows(-1, NanScope::row, errors + 1);
    const Number error = row_sum(bands.label(errors + 1));
    bands.store(by_band,
                select(error == 0, 0, bands.label(pixels) * error / square(row_sum(bands.label(targets + 1)))));

    Pass& images = bands.next_pass();
    images.use_rows(-1, NanScope::row, by_band);
    add_result(images, 100 / ratio_ * sqrt(row_sum(images.label(by_band)) / class_count()));
  }

 private:
  double ratio_;
};

/// Finds the angle between the two spectra of each pixel.
class SpectralAngles : public ReducedStatistic {
 public:
  SpectralAngles(std::string_view metric, NanStrategy nan_strategy, Reduction reduction)
      : ReducedStatistic(metric, nan_strategy, "spectral angles", reduction) {}

  void check(const Call& call) const override {
    expect_images(call, 4, 4, "[N, C, H, W]");
    TORCH_CHECK_VALUE(call[kPreds].sizes()[1] > 1, call.metric, ": preds must have at least 2 channels, got the shape ",
                      call[kPreds].sizes());
    call.expect_weight_by_row();
    expect_fitting_weight(call);
  }

  std::vector<int64_t> weight_shape(const Call& call) const override { return call.shape_of_rows(); }
  void extend(const Call& call, const Temporaries& temporaries) const override {
    make_room(temporaries, call.shape_of_rows());
  }

  /// Takes the angle from the parts of one spectrum along and across the other, because an arc cosine loses its digits
  /// at small angles.
  void accumulate(Pass& pass) const override {
    pass.use_rows(1, NanScope::row);
    const Number x = pass.value(kPreds);
    const Number y = pass.value(kTarget);
    // x and x - y have the same part across y. The shorter of them gives it with less rounding.
    const Number power = row_sum(y * y);
    const Number dot = row_sum(x * y);
    const Mask is_close = 2 * dot > power;
    const Number shorter = select(is_close, x - y, x);
    const Number share = select(is_close, row_sum((x - y) * y), dot) / power;
    const Number angle = angle_of(sqrt(row_sum(square(shorter - share * y))), abs(dot) / sqrt(power));
    add_result(pass, select(dot < 0, std::numbers::pi - angle, angle));
  }
};

}  // namespace syncless::detail
