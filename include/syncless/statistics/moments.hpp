#pragma once

#include <string_view>

#include "syncless/core/batch.hpp"
#include "syncless/core/statistic.hpp"
#include "syncless/statistics/series.hpp"

namespace syncless::detail {

/// A field that merges as `Merge::moments`.
struct Moments {
  explicit Moments(const at::Tensor& field)
      : weight(field.select(-1, kWeight)), mean(field.select(-1, kMeanX)), comoment(field.select(-1, kComoment)) {}

  at::Tensor weight;
  at::Tensor mean;
  at::Tensor comoment;
};

class ValueMoments : public Statistic {
 public:
  ValueMoments(std::string_view metric, NanStrategy nan_strategy)
      : Statistic(metric, nan_strategy, "moments of values") {}

  void accumulate(Batch& batch) const override {
    const Number value = batch.value(0);
    batch.add_moments(moments_, value, value);
  }

  Moments read(const Fields& fields) const { return Moments(fields[moments_]); }

 private:
  FieldId moments_ = field(Merge::moments);
};

/// The base of statistics that keep the outputs of [samples, outputs] inputs apart.
class SeriesStatistic : public Statistic {
 public:
  void check(const Call& call) const override { call.expect_series(groups()); }

 protected:
  SeriesStatistic(std::string_view metric, NanStrategy nan_strategy, int64_t outputs, std::string_view kind)
      : Statistic(metric, nan_strategy, kind) {
    use_groups(metric, outputs);
  }
};

class PairMoments : public SeriesStatistic {
 public:
  struct Summary {
    Moments preds;
    Moments target;
    Moments both;
  };

  PairMoments(std::string_view metric, NanStrategy nan_strategy, int64_t outputs)
      : SeriesStatistic(metric, nan_strategy, outputs, "moments of pairs") {}

  void accumulate(Batch& batch) const override {
    const auto [preds, target] = read_series(batch);
    batch.add_moments(preds_, preds, preds);
    batch.add_moments(target_, target, target);
    batch.add_moments(both_, preds, target);
  }

  Summary read(const Fields& fields) const {
    return {Moments(fields[preds_]), Moments(fields[target_]), Moments(fields[both_])};
  }

 private:
  FieldId preds_ = field(Merge::moments);
  FieldId target_ = field(Merge::moments);
  FieldId both_ = field(Merge::moments);
};

/// The spread of the target, and of the errors about 0 or about their mean.
class ErrorMoments : public SeriesStatistic {
 public:
  enum Variant : uint8_t { kPlain, kCentredErrors, kWithRange };

  struct Summary {
    at::Tensor squared_errors;
    Moments target;
    at::Tensor range;  // of the target, with `kWithRange`
  };

  ErrorMoments(std::string_view metric, NanStrategy nan_strategy, int64_t outputs, Variant variant)
      : SeriesStatistic(metric, nan_strategy, outputs, "moments of errors"), variant_(variant) {
    identify("centred errors", variant == kCentredErrors);
    identify("range", variant == kWithRange);
  }

  void accumulate(Batch& batch) const override {
    const auto [preds, target] = read_series(batch);
    const Number error = preds - target;
    variant_ == kCentredErrors ? batch.add_moments(errors_, error, error) : batch.add(errors_, square(error));
    batch.add_moments(target_, target, target);
    if (variant_ != kWithRange) return;
    batch.add(least_, target);
    batch.add(greatest_, target);
  }

  Summary read(const Fields& fields) const {
    return {variant_ == kCentredErrors ? Moments(fields[errors_]).comoment : fields[errors_], Moments(fields[target_]),
            variant_ == kWithRange ? fields[greatest_] - fields[least_] : at::Tensor()};
  }

 private:
  Variant variant_;
  FieldId errors_ = field(variant_ == kCentredErrors ? Merge::moments : Merge::sum);
  FieldId target_ = field(Merge::moments);
  FieldId least_ = field(Merge::min);
  FieldId greatest_ = field(Merge::max);
};

}  // namespace syncless::detail
