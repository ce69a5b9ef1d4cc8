#pragma once

#include <c10/core/GradMode.h>
#include <c10/core/InferenceMode.h>
#include <c10/core/impl/LocalDispatchKeySet.h>

#include "syncless/config.hpp"

namespace syncless::detail {

/// Shields ATen calls from the caller's modes. A tensor made in `InferenceMode` could not be updated
/// outside it, and leaving that mode turns gradients back on, so the order of the members matters.
struct PlainMode {
  c10::InferenceMode no_inference{false};
  c10::NoGradGuard no_grad;
  // Without autograd's layers a small call takes a fifth less time, and a view half.
  c10::impl::ExcludeDispatchKeyGuard no_layers{c10::autocast_dispatch_keyset |
                                               c10::autograd_dispatch_keyset_with_ADInplaceOrView};
};

}  // namespace syncless::detail
