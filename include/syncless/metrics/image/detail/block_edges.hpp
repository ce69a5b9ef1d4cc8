// This statistic finds the PSNR-B of Yim and Bovik, which adds a penalty for the edges of blocks to the squared error.
#pragma once

#include <numbers>

#include "syncless/metrics/image/detail/filters.hpp"
#include "syncless/metrics/image/local_quality.hpp"

namespace syncless::detail {

/// Sums, for one line, the squared errors and the squared steps to the next pixel across and down.
SYNCLESS_SHARED_STRUCT(SumSteps, {
  Reals preds;
  Reals target;
  long long height;
  long long width;
  long long block;
  double* errors;
  double* at_edges;
  double* elsewhere;

  SYNCLESS_SHARED void run(long long plane, long long line) const {
    const long long place = plane * height + line;
    preds.is_wide ? sum(preds.doubles() + place * width, target.doubles() + place * width, line, place)
                  : sum(preds.floats() + place * width, target.floats() + place * width, line, place);
  }

  template <class T>
  SYNCLESS_SHARED void sum(const T* x, const T* y, long long line, long long place) const {
    errors[place] = squares(x, y, width, 1);
    const double edges = squares(x + block - 1, x + block, (width - 1) / block, block);
    const double down = line + 1 < height ? squares(x, x + width, width, 1) : 0;
    const bool is_edge = (line + 1) % block == 0;
    at_edges[place] = edges + (is_edge ? down : 0);
    elsewhere[place] = squares(x, x + 1, width - 1, 1) - edges + (is_edge ? 0 : down);
  }

  template <class T>
  SYNCLESS_SHARED static double squares(const T* a, const T* b, long long count, long long step) {
    return Chains::sum(count, [&](long long i) {
      const double gap = static_cast<double>(a[i * step]) - b[i * step];
      return gap * gap;
    });
  }
});
using SumStepsLoop = SerialLoop<SumSteps, Reals, Chains>;

class BlockEdges : public ImageStatistic {
 public:
  BlockEdges(std::string_view metric, const BlockedEffectOptions& options)
      : ImageStatistic(metric, options.nan_strategy, "block edges", options.reduction),
        range_(metric, options.data_range),
        block_(options.block_size) {
    expect_count(metric, "block_size", block_, 2, 1 << 15);
    identify("data_range", range_.bounds);
    identify("block_size", block_);
  }

  void check(const Call& call) const override {
    expect_images(call, 4, 4, "[N, C, H, W]");
    expect_pixels(call, kPreds, block_ + 1);
    expect_weight_by_image(call);
  }

  void extend(const Call& call, const Temporaries& temporaries) const override {
    const at::IntArrayRef shape = call[kPreds].sizes();
    make_room(temporaries, shape.slice(0, 1));
    std::array images = for_loops(call[kPreds], call[kTarget], nan_strategy());
    for (at::Tensor& each : images) {
      if (range_.clamps()) each = each.clamp(range_.bounds[0], range_.bounds[1]);
    }
    std::array<at::Tensor, 3> sums;
    for (at::Tensor& each : sums) each = doubles_beside(images[0], {shape[0], shape[1] * shape[2]});
    SumStepsLoop(images[0].device())
        .run({reals_in(images[0]), reals_in(images[1]), shape[2], shape[3], block_, sums[0].mutable_data_ptr<double>(),
              sums[1].mutable_data_ptr<double>(), sums[2].mutable_data_ptr<double>()},
             shape[0] * shape[1], shape[2]);
    for (const at::Tensor& each : sums) temporaries.add(each.to(temporaries.device));
    // The pairs at edges are counted as TorchMetrics counts them, which is a little too high.
    const auto pixels = static_cast<double>(shape[2] * shape[3]);
    const double at_edges = 2 * (pixels / static_cast<double>(block_) - 1);
    const double elsewhere = 2 * pixels - static_cast<double>(shape[2] + shape[3]) - at_edges;
    for (const double count : {pixels, at_edges, elsewhere}) temporaries.add(count * static_cast<double>(shape[1]));
    temporaries.add(std::log(block_) / std::log(std::min(shape[2], shape[3])));
  }

  void accumulate(Pass& pass) const override {
    const int first = first_own_temporary(pass);
    pass.use_rows(1, NanScope::row, first);
    const auto mean = [&](int i) { return row_sum(pass.label(first + i)) / pass.label(first + 3 + i); };
    const Number penalty = pass.label(first + 6) * maximum(mean(1) - mean(2), 0);
    add_result(pass, 10 / std::numbers::ln10 * log(square(range_.span()) / (mean(0) + penalty)));
  }

 private:
  DataRange range_;
  int64_t block_;
};

}  // namespace syncless::detail
