// It does not include its header, so that `syncless::compiled` builds without utf8proc.
#include "syncless/detail/runtime/metric_impl.hpp"
#include "syncless/metrics/text/detail/strings/string_batch.hpp"

namespace syncless::detail::text {

SYNCLESS_API StringInput input_for(const AnyMetric& metric, StringLists preds, StringLists target, const Weight& weight,
                                   const Unicode& unicode) {
  metric.impl().metric_layout().spec().expect_parts(typeid(Strings), "strings");
  TORCH_CHECK_VALUE(preds.samples() == target.samples(), metric.class_name(),
                    ": target must have as many samples as preds, ", preds.samples(), ", got ", target.samples());
  const at::Device device = metric.impl().state().named_device().value_or(weight.is_tensor() ? weight.tensor().device()
                                                                                             : at::Device(at::kCPU));
  TORCH_CHECK(!is_capturing(device), metric.class_name(), ": update in a CUDA graph needs token ids, got strings");
  const PlainMode plain;
  const at::Tensor lead =
      at::empty({static_cast<int64_t>(preds.samples())}, at::TensorOptions(device).dtype(at::kByte));
  const auto batch = std::make_shared<const StringBatch>(std::move(preds), std::move(target), unicode);
  return {batch, Input(lead, *batch)};
}

}  // namespace syncless::detail::text
