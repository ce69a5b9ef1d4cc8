#include <ATen/ops/_foreach_mul.h>
#include <ATen/ops/_foreach_norm.h>
#include <ATen/ops/linalg_vector_norm.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/zeros.h>

#include "syncless/detail/runtime/definition.hpp"
#include "syncless/diagnostics/detail/sum_of_squares.hpp"
#include "syncless/diagnostics/gradients.hpp"

namespace syncless {
namespace detail {

/// Holds the gradients that have elements. They are sorted by dtype, because one call of libtorch's `_foreach`
/// operators takes a few launches for any number of tensors, but only if they have one dtype.
class Gradients {
 public:
  Gradients(std::string_view caller, at::TensorList parameters, double norm_type)
      : parameters_(std::ssize(parameters)), norm_type_(norm_type) {
    TORCH_CHECK_VALUE(!is_nan(norm_type) && norm_type > 0, caller, ": norm_type must be above 0, got ", norm_type);
    for (size_t i = 0; i < parameters.size(); ++i) {
      TORCH_CHECK_VALUE(parameters[i].defined(), caller, ": parameters must be defined tensors, got none at index ", i);
      const at::Tensor& gradient = parameters[i].grad();
      if (count_ == 0) device_ = parameters[i].device();
      if (!gradient.defined() || gradient.numel() == 0) continue;
      TORCH_CHECK_TYPE(gradient.layout() == at::kStrided && is_floating(gradient.scalar_type()), caller,
                       ": parameters must have dense gradients of float16, bfloat16, float32 or float64, got a ",
                       gradient.layout(), " one of ", gradient.scalar_type(), " at index ", i);
      if (count_++ == 0) device_ = gradient.device();
      TORCH_CHECK_VALUE(gradient.device() == device_, caller,
                        ": parameters must have their gradients on one device, got ", device_, " and ",
                        gradient.device());
      Group& group = by_dtype_[gradient.scalar_type()];
      group.tensors.push_back(gradient);
      group.places.push_back(i);
    }
  }

  /// Returns a vector with a norm for each parameter.
  at::Tensor norms() const {
    if (count_ == 0) return at::zeros({parameters_}, at::TensorOptions(device_).dtype(at::kDouble));
    return uses_host_loops(device_) && norm_type_ == 2 ? euclidean_norms_on_host() : norms_by_libtorch();
  }

  at::Tensor joint_norm(const at::Tensor& norms) const {
    return count_ == 0 ? norms.sum() : at::linalg_vector_norm(norms, norm_type_);
  }

  at::Tensor share_not_finite(const at::Tensor& norms) const {
    return (norms * 0).isnan().sum(at::kDouble) / std::max<int64_t>(count_, 1);
  }

  void clip(const at::Tensor& norm, double max_norm) const {
    constexpr double kGuard = 1e-6;
    if (uses_host_loops(device_)) {
      const double factor = max_norm / (*norm.const_data_ptr<double>() + kGuard);
      if (!is_nan(factor) && factor >= 1) return;
      for (const auto& [dtype, group] : by_dtype_)
        at::_foreach_mul_(group.tensors, tensor_of(factor).to(at::promote_types(dtype, at::kFloat)));
      return;
    }
    const at::Tensor factor = (norm + kGuard).reciprocal_().mul_(max_norm).clamp_max_(1);
    for (const auto& [dtype, group] : by_dtype_) at::_foreach_mul_(group.tensors, factor.to(dtype));
  }

 private:
  struct Group {
    std::vector<at::Tensor> tensors;
    std::vector<size_t> places;  ///< They are the indices of the parameters.
  };

  at::Tensor norms_by_libtorch() const {
    std::vector<at::Tensor> each(parameters_);
    if (count_ < parameters_) std::ranges::fill(each, at::zeros({}, at::TensorOptions(device_).dtype(at::kDouble)));
    for (const auto& [dtype, group] : by_dtype_) {
      const std::vector<at::Tensor> found = at::_foreach_norm(group.tensors, norm_type_, at::kDouble);
      for (size_t i = 0; i < found.size(); ++i) each[group.places[i]] = found[i];
    }
    return at::stack(each);
  }

  at::Tensor euclidean_norms_on_host() const {
    static thread_local SumOfSquares sum_of_squares;
    at::Tensor norms = at::zeros({parameters_}, at::kDouble);
    auto* const each = norms.mutable_data_ptr<double>();
    for (const auto& [dtype, group] : by_dtype_) {
      for (size_t i = 0; i < group.tensors.size(); ++i) {
        const double sum = sum_of_squares(group.tensors[i]);
        const bool fits_float32 = is_finite(sum) && sum > 1e-24;  // Otherwise squares may have left its range.
        each[group.places[i]] =
            fits_float32
                ? std::sqrt(sum)
                : *at::linalg_vector_norm(group.tensors[i], 2, {}, false, at::kDouble).const_data_ptr<double>();
      }
    }
    return norms;
  }

  int64_t parameters_;
  double norm_type_;
  int64_t count_ = 0;
  at::Device device_ = at::kCPU;
  std::map<at::ScalarType, Group> by_dtype_;
};

}  // namespace detail

SYNCLESS_API Results gradient_norms(at::TensorList parameters, const GradientNormOptions& options) {
  TORCH_CHECK_VALUE(options.names.empty() || options.names.size() == parameters.size(),
                    "gradient_norms: names must have one entry for each of the ", parameters.size(),
                    " parameters, got ", options.names.size());
  detail::expect_distinct("gradient_norms", "name", options.names);
  const detail::PlainMode plain;
  const detail::Gradients gradients("gradient_norms", parameters, options.norm_type);
  const at::Tensor norms = gradients.norms();
  return Results({{"norm", gradients.joint_norm(norms)},
                  {"by_parameter", norms},
                  {"non_finite", gradients.share_not_finite(norms)}},
                 [names = std::make_shared<const std::vector<std::string>>(options.names)](std::string_view result) {
                   return result == "by_parameter" ? std::span(*names) : std::span<const std::string>();
                 });
}

SYNCLESS_API at::Tensor clip_grad_norm_(at::TensorList parameters, double max_norm, double norm_type) {
  TORCH_CHECK_VALUE(!detail::is_nan(max_norm) && max_norm >= 0, "clip_grad_norm_: max_norm must be at least 0, got ",
                    max_norm);
  const detail::PlainMode plain;
  const detail::Gradients gradients("clip_grad_norm_", parameters, norm_type);
  at::Tensor norm = gradients.joint_norm(gradients.norms());
  gradients.clip(norm, max_norm);
  return norm;
}

}  // namespace syncless
