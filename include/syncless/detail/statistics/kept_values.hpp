// Statistics that keep every value, with its weight: 0 for one that was left out.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

#include "syncless/detail/runtime/definition.hpp"
#include "syncless/detail/statistics/series.hpp"

namespace syncless::detail {

/// One value and a mask for each sample. It takes a statistic's first two temporaries.
struct MaskedValues {
  Field values;
  Field mask;

  void extend(const Temporaries& temporaries, at::ScalarType dtype, at::IntArrayRef shape) const {
    temporaries.add(temporaries.room(values, dtype, shape));
    temporaries.add(temporaries.room(mask, at::kChar, shape));
  }

  void add(Pass& pass, const Number& value) const {
    pass.store_or_nan(pass.temporary(0), value);
    pass.store_weighted(pass.temporary(1), 1);
  }

  NamedTensors read(const FieldValues& fields) const { return {{"values", fields[values]}, {"mask", fields[mask]}}; }
};

/// The metric whose result is the values that `MaskedValues::read` gives, without those left out.
template <class Concrete>
MetricDefinition define_values(std::string_view name, Concrete statistic) {
  MetricDefinition definition = define(name, std::move(statistic), [](const NamedTensors& parts) { return parts; });
  definition.finish = [](const NamedTensors& parts) {
    const at::Tensor& values = parts[0].second;
    const at::Tensor mask = parts[1].second.to(at::kChar);
    const bool keeps_all = mask.numel() == 0 || std::memchr(mask.const_data_ptr(), 0, mask.numel()) == nullptr;
    return NamedTensors{{"", keeps_all ? values : values.masked_select(mask.view(at::kBool))}};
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

  void extend(const Call& call, const Temporaries& temporaries) const override {
    values_.extend(temporaries, dtype_for_values(call[0]), call[0].sizes());
  }
  void accumulate(Pass& pass) const override { values_.add(pass, pass.value(0)); }
  NamedTensors read(const FieldValues& fields) const { return values_.read(fields); }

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

  void extend(const Call& call, const Temporaries& temporaries) const override {
    const at::IntArrayRef shape = call[kPreds].sizes();
    temporaries.add(temporaries.room(preds_, dtype_for_values(call[kPreds]), shape));
    temporaries.add(temporaries.room(target_, dtype_for_values(call[kTarget]), shape));
    temporaries.add(temporaries.room(weight_, dtype_for_weights(call.weight()), shape));
  }

  void accumulate(Pass& pass) const override {
    const auto [preds, target] = read_series(pass);
    pass.store(pass.temporary(0), preds);
    pass.store(pass.temporary(1), target);
    pass.store_weighted(pass.temporary(2), 1);
  }

  NamedTensors read(const FieldValues& fields) const {
    return {{"preds", fields[preds_]}, {"target", fields[target_]}, {"weight", fields[weight_]}};
  }

 private:
  int64_t outputs_;
  Field preds_ = kept({outputs_});
  Field target_ = kept({outputs_});
  Field weight_ = kept({outputs_}, at::kChar);
};

}  // namespace syncless::detail
