// Loading this library replaces the CUDA kernels of ATen's operators. Allocations, views, `item` and copies between
// devices stay libtorch's own, and reach the stand-ins for the runtime API.
#include <ATen/Context.h>
#include <c10/cuda/CUDAStream.h>

#include <set>
#include <string_view>
#include <unordered_map>

#include "api/libtorch.hpp"
#include "model/process.hpp"
#include "model/rehearsal.hpp"
#include "operators/operation.hpp"

namespace simulator {
namespace {

constexpr c10::DispatchKey kCuda = c10::DispatchKey::CUDA;

struct Replacements {
  std::unordered_map<c10::OperatorHandle, c10::SafeKernelFunction> cuda_kernels;
  std::vector<c10::RegistrationHandleRAII> registrations;
};

bool should_replace(const c10::OperatorHandle& op) {
  // These have a CUDA kernel that launches nothing.
  static const std::set<std::string_view> kept{"aten::empty",
                                               "aten::empty_strided",
                                               "aten::resize_",
                                               "aten::set_",
                                               "aten::is_set_to",
                                               "aten::record_stream",
                                               "aten::_efficientzerotensor",
                                               "aten::_local_scalar_dense"};
  // These have one kernel for all devices, which goes on to code that only a GPU has.
  static const std::set<std::string_view> added{"aten::copy_", "aten::convolution", "aten::_convolution",
                                                "aten::convolution_backward"};
  const c10::FunctionSchema& schema = op.schema();
  if (!schema.name().starts_with("aten::") || kept.contains(schema.name())) return false;
  for (const c10::Argument& result : schema.returns()) {
    if (result.alias_info() != nullptr && !result.alias_info()->isWrite()) return false;  // it is a view
  }
  return op.hasKernelForDispatchKey(kCuda) || added.contains(schema.name());
}

bool copies_between_devices(const c10::OperatorHandle& op, c10::ArrayRef<c10::IValue> arguments) {
  return op.schema().name() == "aten::copy_" && arguments[0].toTensor().device() != arguments[1].toTensor().device();
}

void run_replacement(const c10::OperatorHandle& op, Stack* stack) {
  const c10::SafeKernelFunction& cuda_kernel = the<Replacements>().cuda_kernels.at(op);
  const size_t count = op.schema().arguments().size();
  if (is_rehearsing() || copies_between_devices(op, torch::jit::last(*stack, count)))
    return cuda_kernel.callBoxed(op, c10::DispatchKeySet(kCuda), stack);
  for (c10::IValue& result : run_operation(op, cuda_kernel, torch::jit::pop(*stack, count)))
    stack->push_back(std::move(result));
}

/// The dispatcher warns when a kernel is replaced.
class IgnoreWarnings : public c10::WarningHandler {
  void process(const c10::Warning& /*warning*/) override {}
};

[[gnu::constructor]] void replace_cuda_kernels() {
  IgnoreWarnings ignore;
  const c10::WarningUtils::WarningHandlerGuard quiet(&ignore);
  auto& dispatcher = c10::Dispatcher::singleton();
  auto& replacements = the<Replacements>();
  for (const c10::OperatorName& name : dispatcher.getAllOpNames()) {
    const std::optional<c10::OperatorHandle> op = dispatcher.findSchema(name);
    if (!op || !should_replace(*op)) continue;
    replacements.cuda_kernels.emplace(*op, op->getComputedKernelForDispatchKey(kCuda));
    replacements.registrations.push_back(
        dispatcher.registerImpl(name, kCuda, c10::KernelFunction::makeFromBoxedFunction<run_replacement>(),
                                std::nullopt, nullptr, "simulator"));
  }
  at::globalContext().setUserEnabledCuDNN(false);  // its operators, such as `cudnn_batch_norm`, have no CPU kernels
}

}  // namespace

cudaStream_t simulator_current_stream() { return c10::cuda::getCurrentCUDAStream(); }

}  // namespace simulator
