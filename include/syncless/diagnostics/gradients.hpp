// Measures and clips the gradients of a model without waiting for the device.
#pragma once

#include "syncless/core/results.hpp"

namespace syncless {

/// Options of `gradient_norms`.
struct GradientNormOptions {
  double norm_type = 2;                 ///< The p of the p-norm. It is above 0, and may be infinity.
  std::vector<std::string> names = {};  ///< A name for each parameter, by which tables and logs show its norm.
};

/// Returns the norms of the parameters' gradients, as float64 tensors on their device. It does not wait.
///
/// The results are `norm`, that of all gradients together; `by_parameter`, with 0 where there is no gradient; and
/// `non_finite`, the share of the gradients that hold a NaN or an infinity. The gradients must be dense, real and on
/// one device.
///
/// ```cpp
/// const std::vector<at::Tensor> parameters{at::zeros({2}), at::zeros({1})};
/// parameters[0].mutable_grad() = at::tensor({3.0F, 4.0F});
/// parameters[1].mutable_grad() = at::tensor({12.0F});
/// sl::gradient_norms(parameters)["by_parameter"];  // => [5, 12]
/// sl::gradient_norms(parameters)["norm"];  // => 13
/// ```
SYNCLESS_API Results gradient_norms(at::TensorList parameters, const GradientNormOptions& options = {});

/// Does the same for a module's `named_parameters()`, whose names it takes unless the options have some.
template <class Dictionary>
  requires requires(const Dictionary& named) { named.keys(), named.values(); }
Results gradient_norms(const Dictionary& named_parameters, GradientNormOptions options = {}) {
  if (options.names.empty()) options.names = named_parameters.keys();
  return gradient_norms(named_parameters.values(), options);
}

/// Scales the gradients in place so that their joint norm is at most `max_norm`, without waiting.
///
/// It returns the norm that they had, as a float64 tensor on their device. Like libtorch's function of this name, which
/// waits, it multiplies by `min(1, max_norm / (norm + 1e-6))`. So a NaN in one gradient spreads to all of them.
///
/// ```cpp
/// const at::Tensor parameter = at::zeros({2});
/// parameter.mutable_grad() = at::tensor({3.0F, 4.0F});
/// sl::clip_grad_norm_({parameter}, 1.0);  // => 5
/// parameter.grad();  // => [0.6, 0.8]
/// ```
SYNCLESS_API at::Tensor clip_grad_norm_(at::TensorList parameters, double max_norm, double norm_type = 2);

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/diagnostics/gradients.ipp")
