// These statistics keep every value. One that was left out is kept too, and a mask marks it.
#pragma once

#include <cstring>

#include "syncless/detail/runtime/definition.hpp"

namespace syncless::detail {

/// Keeps a value and a mask for each sample. It uses the first two temporaries of its statistic.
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

/// Defines a metric that returns the values from `MaskedValues::read`, without those that were left out.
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

}  // namespace syncless::detail
