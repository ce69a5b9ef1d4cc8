#pragma once

#include <c10/core/GradMode.h>
#include <c10/core/InferenceMode.h>
#include <c10/core/impl/LocalDispatchKeySet.h>

#include "syncless/config.hpp"

namespace syncless::detail {

/// Shields ATen calls from the caller's inference, gradient and autocast modes. A tensor made in `InferenceMode` could
/// not be updated outside it. Leaving that mode turns gradients back on, so the order of the members matters.
struct PlainMode {
  c10::InferenceMode no_inference{false};
  c10::NoGradGuard no_grad;
  // Skipping autograd's dispatch keys saves a fifth of the time of a small call, and half of that of a view.
  c10::impl::ExcludeDispatchKeyGuard no_layers{c10::autocast_dispatch_keyset |
                                               c10::autograd_dispatch_keyset_with_ADInplaceOrView};
};

}  // namespace syncless::detail
