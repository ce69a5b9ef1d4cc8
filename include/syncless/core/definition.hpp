// A metric is a statistic and a pure function of it.
#pragma once

#include <ATen/TensorOperators.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/where.h>

#include <algorithm>
#include <any>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "syncless/core/results.hpp"
#include "syncless/core/statistic.hpp"

namespace syncless::detail {

/// The named tensors of one result. A result of one tensor has the empty name.
using Parts = std::vector<Results::Entry>;

struct Definition {
  std::string class_name;
  std::shared_ptr<const Statistic> statistic;
  std::function<Parts(const Fields&)> result;
  /// The rest of the result. With kept samples it gets host tensors, and may read them; otherwise it must not wait.
  std::function<Parts(Parts)> finish = nullptr;
  /// Whether a NaN input shows in its own entry of the result, so that the others can stay.
  bool shows_nan_in_place = false;
  /// Whether `result` reads fixed-size state on the host, so that it cannot serve a device.
  bool needs_host = false;

  /// For the parts of the result that have an entry for each class.
  Results::ClassNames class_names = {};
};

/// `result` takes what the statistic's `read` gives and returns a tensor or `Parts`. It uses only
/// operations that never wait, so that it can serve any device.
template <class Concrete, class Function>
Definition define(std::string_view class_name, Concrete statistic, Function result) {
  auto shared = std::make_shared<const Concrete>(std::move(statistic));
  return {std::string(class_name), shared, [shared, result = std::move(result)](const Fields& fields) -> Parts {
            using Summary = decltype(shared->read(fields));
            if (!fields.summary.has_value()) fields.summary = shared->read(fields);
            auto value = result(std::any_cast<const Summary&>(fields.summary));
            if constexpr (std::is_same_v<decltype(value), Parts>) {
              return value;
            } else {
              return {{"", std::move(value)}};
            }
          }};
}

inline Definition on_host_only(Definition definition) {
  definition.needs_host = true;
  return definition;
}

/// A class name as a template argument. Most metrics are aliases of templates, so that a program compiles only
/// those that it uses.
template <size_t kSize>
struct ClassName {
  constexpr ClassName(const char (&name)[kSize]) { std::copy_n(name, kSize, text); }
  constexpr operator std::string_view() const { return {text, kSize - 1}; }

  char text[kSize]{};
};

inline at::Tensor divide_or(const at::Tensor& numerator, const at::Tensor& denominator, double if_zero) {
  return at::where(denominator.eq(0), if_zero, numerator / denominator);
}

inline at::Tensor nan_unless(const at::Tensor& is_defined, const at::Tensor& value) {
  return at::where(is_defined, value, kNan);
}

/// The sample standard deviation along dimension 0, without NaN. `mean` is their `nanmean(0)`.
inline at::Tensor spread_of_defined(const at::Tensor& values, const at::Tensor& mean) {
  const at::Tensor freedom = values.isnan().logical_not_().sum(0).sub_(1);
  return nan_unless(freedom.gt(0), (values - mean).square_().nansum(0) / freedom).sqrt_();
}

}  // namespace syncless::detail
