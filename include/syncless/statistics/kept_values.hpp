// Statistics that keep every value, with its weight: 0 for one that was left out.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

#include "syncless/core/batch.hpp"
#include "syncless/core/definition.hpp"
#include "syncless/statistics/series.hpp"

namespace syncless::detail {

/// One value and a mask for each sample. It takes a statistic's first two extras.
struct MaskedValues {
  FieldId values;
  FieldId mask;

  void extend(const Extras& extras, at::ScalarType dtype, at::IntArrayRef shape) const {
    extras.add(extras.room(values, dtype, shape));
    extras.add(extras.room(mask, at::kChar, shape));
  }

  void add(Batch& batch, const Number& value) const {
    batch.store_or_nan(batch.extra(0), value);
    batch.store_weighted(batch.extra(1), 1);
  }

  Parts read(const Fields& fields) const { return {{"values", fields[values]}, {"mask", fields[mask]}}; }
};

/// The metric whose result is the values that `MaskedValues::read` gives, without those left out.
template <class Concrete>
Definition define_values(std::string_view name, Concrete statistic) {
  Definition definition = define(name, std::move(statistic), [](const Parts& parts) { return parts; });
  definition.finish = [](const Parts& parts) {
    const at::Tensor& values = parts[0].second;
    const at::Tensor mask = parts[1].second.to(at::kChar);
    const bool keeps_all = mask.numel() == 0 || std::memchr(mask.const_data_ptr(), 0, mask.numel()) == nullptr;
    return Parts{{"", keeps_all ? values : values.masked_select(mask.view(at::kBool))}};
  };
  definition.shows_nan_in_place = true;
  return definition;
}

class KeptValues : public Statistic {
 public:
  KeptValues(std::string_view metric, NanStrategy nan_strategy) : Statistic(metric, nan_strategy, "every value") {}

  void check(const Call& call) const override {
    call.expect_elements();
    call.expect_mask();
  }

  void extend(const Call& call, const Extras& extras) const override {
    values_.extend(extras, dtype_for_values(call[0]), call[0].sizes());
  }
  void accumulate(Batch& batch) const override { values_.add(batch, batch.value(0)); }
  Parts read(const Fields& fields) const { return values_.read(fields); }

 private:
  MaskedValues values_{kept({}), kept({}, at::kChar)};
};

/// Reads as `preds`, `target` and `weight`, each [samples, outputs].
class KeptPairs : public Statistic {
 public:
  KeptPairs(std::string_view metric, NanStrategy nan_strategy, int64_t outputs)
      : Statistic(metric, nan_strategy, "every pair"), outputs_(outputs) {
    identify("num_outputs", outputs);
    expect_outputs(metric, outputs);
  }

  void check(const Call& call) const override { call.expect_series(outputs_); }

  void extend(const Call& call, const Extras& extras) const override {
    const at::IntArrayRef shape = call[kPreds].sizes();
    extras.add(extras.room(preds_, dtype_for_values(call[kPreds]), shape));
    extras.add(extras.room(target_, dtype_for_values(call[kTarget]), shape));
    extras.add(extras.room(weight_, dtype_for_weights(call.weight()), shape));
  }

  void accumulate(Batch& batch) const override {
    const auto [preds, target] = read_series(batch);
    batch.store(batch.extra(0), preds);
    batch.store(batch.extra(1), target);
    batch.store_weighted(batch.extra(2), 1);
  }

  Parts read(const Fields& fields) const {
    return {{"preds", fields[preds_]}, {"target", fields[target_]}, {"weight", fields[weight_]}};
  }

 private:
  int64_t outputs_;
  FieldId preds_ = kept({outputs_});
  FieldId target_ = kept({outputs_});
  FieldId weight_ = kept({outputs_}, at::kChar);
};

}  // namespace syncless::detail
