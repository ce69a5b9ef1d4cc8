// These statistics take what a network finds in images: features for FID, or logits for the Inception score.
#pragma once

#include <ATen/ops/arange.h>
#include <ATen/ops/sum.h>

#include <numbers>

#include "syncless/detail/engine/covariance.hpp"
#include "syncless/detail/runtime/definition.hpp"

namespace syncless::detail {

inline void expect_vectors(const Call& call, int64_t length, const char* option) {
  call.expect_given(0);
  TORCH_CHECK_VALUE(call[0].dim() == 2 && call[0].sizes()[1] == length, call.metric, ": ", call.arguments[0],
                    " must have the shape [samples, ", length, "] (", option, "), got ", call[0].sizes());
  call.expect_weight_by_sample();
}

/// Adds the product of the transposed rows and the rows to a square matrix. Only its lower triangle is meant to be
/// read. On the CPU, skipping the other half is worth the extra calls.
inline void add_lower_scatter(const at::Tensor& scatter, const at::Tensor& rows) {
  const int64_t block = !rows.is_cpu() ? rows.size(1) : rows.size(1) < 768 ? 96 : 192;
  for (int64_t first = 0; first < rows.size(1); first += block) {
    scatter.slice(0, first, first + block)
        .slice(1, 0, first + block)
        .addmm_(rows.slice(1, first, first + block).t(), rows.slice(1, 0, first + block));
  }
}

/// Keeps the mean and covariance of generated features, and those of real ones. The inputs are `features` and `real`.
class FeatureCovariances : public Statistic {
 public:
  static constexpr int64_t kMostFeatures = 16384;  ///< Their two covariances take 4 GiB.

  FeatureCovariances(std::string_view metric, NanStrategy nan_strategy, int64_t features)
      : Statistic(metric, nan_strategy, "feature covariances"), features_(features) {
    expect_count(metric, "feature", features, 1, kMostFeatures);
    identify("feature", features);
    for (Side& side : sides_) side = {table("scatter", features, features), centre(features)};
    use_temporaries();
  }

  void check(const Call& call) const override {
    expect_vectors(call, features_, "feature");
    call.expect_given(kReal);
    TORCH_CHECK_VALUE(call[kReal].dim() == 0 || call[kReal].sizes() == call[0].sizes().slice(0, 1), call.metric,
                      ": real must be one bool, or one for each of the ", call[0].sizes()[0],
                      " samples, got the shape ", call[kReal].sizes());
  }

  std::vector<int64_t> weight_shape(const Call& call) const override { return call.shape_of_samples(); }

  void extend(const Call& call, const Temporaries& temporaries) const override {
    const int64_t samples = call[0].sizes()[0];
    temporaries.add(temporaries.allocate({samples}));
    temporaries.add(with_nan_replaced(call[0], nan_strategy()));
    temporaries.add(temporaries.allocate({samples + 1, features_}));
    temporaries.add(temporaries.allocate({samples}, at::kBool));
    temporaries.add(temporaries.allocate({samples + features_ + 2}));
    if (!temporaries.device.is_cuda()) return;
    // This starts cuBLAS in `prepare`, and lets it refuse its settings before any state has changed.
    const at::Tensor square = temporaries.allocate({2, 2}).zero_();
    square.mm(square);
  }

  /// Only checks the samples and stores their weights. `add_directly` does the rest.
  void accumulate(Pass& pass) const override {
    pass.use_rows(1, NanScope::row);
    pass.mark_undefined(abs(pass.value(0)) == kInfinity);
    pass.flag(bad_side_, is_not_index(pass.label(kReal), 2));
    pass.store_weighted(pass.temporary(0), 1);
  }

  /// Adds the scatter about the batch's mean as one product of matrices. An extra row accounts for the shift in the
  /// mean.
  void add_directly(const Call& call, std::span<const Input> temporaries, const FieldValues& fields,
                    const at::Tensor& is_excluded) const override {
    const at::Tensor& rows = temporaries[2].tensor();
    const at::Tensor samples = rows.slice(0, 0, -1);
    const at::Tensor& is_left_out = temporaries[3].tensor();
    const std::vector<at::Tensor> spare = temporaries[4].tensor().split_with_sizes({samples.size(0), 1 + features_, 1});
    const at::Tensor& weight = spare[0];
    const at::Tensor& centre = spare[1];
    for (const int side : {0, 1}) {
      if (call[kReal].is_number() && call[kReal].number() != side) continue;
      call[kReal].is_number() ? weight.fill_(1) : weight.copy_(call[kReal].tensor()).eq_(side);
      weight.mul_(temporaries[0].tensor());
      if (is_excluded.defined()) weight.masked_fill_(is_excluded, 0);
      is_left_out.copy_(weight).logical_not_();
      samples.copy_(temporaries[1].tensor()).masked_fill_(is_left_out.unsqueeze(1), 0);
      at::Tensor total = centre.slice(0, 0, 1);
      at::sum_out(total, weight, 0, /*keepdim=*/true);
      // Without samples the mean is 0 / 0. Replacing that hides no NaN input, which is still among the samples.
      const at::Tensor mean = centre.slice(0, 1).addmv_(samples.t(), weight, /*beta=*/0).div_(total).nan_to_num_(0);
      samples.sub_(mean).mul_(weight.sqrt_().unsqueeze(1));
      rows[-1].copy_(merge_centres(fields[sides_[side].centre], centre, spare[2]));
      add_lower_scatter(fields[sides_[side].scatter], rows);
    }
  }

  struct Gaussian {
    at::Tensor weight;
    at::Tensor mean;
    at::Tensor lower_scatter;
  };

  /// Returns the generated side, and then the real one.
  std::array<Gaussian, 2> read(const FieldValues& fields) const {
    const auto gaussian = [&](const Side& side) {
      return Gaussian{fields[side.centre][0], fields[side.centre].slice(0, 1), fields[side.scatter]};
    };
    return {gaussian(sides_[0]), gaussian(sides_[1])};
  }

 private:
  static constexpr int kReal = 1;

  struct Side {
    Field scatter;
    Field centre;
  };

  int64_t features_;
  std::array<Side, 2> sides_{};
  BadValue bad_side_ = bad_value("real must be true or false", "Give true with the features of real images");
};

/// Keeps, for each split, the sums of the samples' probabilities and of their entropies.
class SplitDistributions : public Statistic {
 public:
  struct Summary {
    at::Tensor probabilities;  ///< Their shape is [splits, classes].
    at::Tensor entropy;
    at::Tensor weight;
  };

  SplitDistributions(std::string_view metric, NanStrategy nan_strategy, int64_t classes, int64_t splits)
      : Statistic(metric, nan_strategy, "split distributions"), classes_(classes), splits_(splits) {
    expect_count(metric, "num_classes", classes, 2, 1 << 18);
    expect_count(metric, "splits", splits, 1, 1 << 10);
    identify("num_classes", classes);
    identify("splits", splits);
    use_temporaries();
  }

  void check(const Call& call) const override { expect_vectors(call, classes_, "num_classes"); }
  std::vector<int64_t> weight_shape(const Call& call) const override { return call.shape_of_samples(); }

  /// Assigns each sample to a split. Multiples of the golden ratio deal them out evenly, even if their classes repeat
  /// with some period.
  void extend(const Call& call, const Temporaries& temporaries) const override {
    const at::Tensor places = at::arange(call[0].sizes()[0], at::TensorOptions(temporaries.device).dtype(at::kDouble));
    temporaries.add(
        places.add_(temporaries.earlier(samples_)).mul_(std::numbers::phi).frac_().mul_(splits_).to(at::kShort));
  }

  void accumulate(Pass& pass) const override {
    pass.use_rows(1, NanScope::row);
    const Number logit = pass.value(0);
    const Number top = row_max(logit);
    pass.flag(no_softmax_, !isfinite(top));
    const Number scaled = exp(logit - top);
    const Number total = row_sum(scaled);
    const Number split = pass.label(pass.temporary(0));
    pass.add_to_cell(probabilities_, split, class_index(), scaled * (1 / total));
    pass.add_to_cell(totals_, 0, split, log(total) - row_sum(select(scaled == 0, 0, scaled * (logit - top))) / total);
    pass.add_to_cell(totals_, 1, split);

    Pass& counting = pass.next_pass();
    counting.make_preliminary();
    counting.use_part(pass.temporary(0));
    counting.label(pass.temporary(0));
    counting.count(samples_);
  }

  Summary read(const FieldValues& fields) const {
    return {fields[probabilities_], fields[totals_][0], fields[totals_][1]};
  }

 private:
  int64_t classes_;
  int64_t splits_;
  Field probabilities_ = table("probabilities", splits_, classes_);
  Field totals_ = table("totals", 2, splits_);
  Field samples_ = sample_count();
  BadValue no_softmax_ = bad_value("the highest logit of a row must be finite", "Mask such rows");
};

}  // namespace syncless::detail
