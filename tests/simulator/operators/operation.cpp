#include "operators/operation.hpp"

#include <ATen/ops/empty_like.h>
#include <c10/cuda/CUDAGraphsC10Utils.h>
#include <c10/cuda/CUDAGuard.h>
#include <c10/util/ScopeExit.h>

#include <memory>
#include <optional>

#include "model/process.hpp"
#include "model/rehearsal.hpp"
#include "model/streams.hpp"

namespace simulator {
namespace {

struct Rehearsal {
  std::optional<Stack> results;  // empty if it ended early; its tensors have their shapes, but no values
  bool waits = false;
};

Rehearsal rehearse(const c10::OperatorHandle& op, const c10::SafeKernelFunction& cuda_kernel, Stack stack) {
  is_rehearsing() = true;
  const auto end = c10::make_scope_exit([] { is_rehearsing() = false; });
  try {
    cuda_kernel.callBoxed(op, c10::DispatchKeySet(c10::DispatchKey::CUDA), &stack);
    return {std::move(stack)};
  } catch (const EndOfRehearsal& early) {
    return {std::nullopt, early.waits};
  }
}

at::Device device_of(const Stack& arguments) {
  std::optional<at::Device> device;
  for (const c10::IValue& argument : arguments) {
    if (argument.isDevice()) return argument.toDevice();
    change_tensors(argument, [&](const at::Tensor& tensor) {
      if (!device && tensor.is_cuda()) device = tensor.device();
      return tensor;
    });
  }
  return device.value_or(at::kCUDA);
}

std::vector<at::Tensor> tensors_in(const c10::IValue& value) {
  std::vector<at::Tensor> tensors;
  change_tensors(value, [&](const at::Tensor& tensor) { return tensors.emplace_back(tensor); });
  return tensors;
}

/// Copies the CPU tensors that `find_values` returns when the work runs into those of `target`.
template <class FindValues>
void submit_store(std::string_view name, const c10::IValue& target, const FindValues& find_values) {
  std::vector<at::Tensor> views;
  Accesses accesses;
  for (const at::Tensor& tensor : tensors_in(target)) {
    views.push_back(host_view(tensor));
    accesses.push_back(span_of(tensor, true));
  }
  const auto run = [=] {
    const Unobserved unobserved;
    const std::vector<at::Tensor> values = tensors_in(find_values());
    for (size_t i = 0; i < views.size(); ++i) views[i].copy_(values.at(i));
    return accesses;
  };
  submit(c10::cuda::getCurrentCUDAStream(), {name, run});
}

/// A rehearsal that ends early may not have given an `out` argument its size. Then only the CPU's form has it.
void adopt_resized_arguments(std::string_view name, const HostCall& call, const Stack& arguments) {
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (!call.writes(i) || !arguments[i].isTensor()) continue;
    const at::Tensor& tensor = arguments[i].toTensor();
    const at::Tensor& on_host = call.argument(i).toTensor();
    if (!tensor.defined() || tensor.sizes() == on_host.sizes()) continue;
    const at::Tensor values = on_host.clone();
    tensor.resize_(values.sizes());
    submit_store(name, tensor, [values] { return c10::IValue(values); });
  }
}

/// The argument that a result is by the operator's schema, or null for a new result.
const c10::IValue* returned_argument(const c10::FunctionSchema& schema, size_t result, const Stack& arguments) {
  const c10::AliasInfo* const alias = schema.returns()[result].alias_info();
  for (size_t i = 0; alias != nullptr && i < arguments.size(); ++i) {
    const c10::AliasInfo* const other = schema.arguments()[i].alias_info();
    if (other != nullptr && *other == *alias) return &arguments[i];
  }
  return nullptr;
}

/// Runs the CPU kernel after a whole rehearsal. An error is then none that the host would be given by a GPU.
Stack run_without_errors(const std::string& name, const HostCall& call) {
  try {
    return call.run();
  } catch (const c10::Error& error) {
    report(name +
           " would fail an assertion on the device, or the CPU cannot run it: " + error.what_without_backtrace());
    throw;
  }
}

}  // namespace

Stack run_operation(const c10::OperatorHandle& op, const c10::SafeKernelFunction& cuda_kernel, const Stack& arguments) {
  const std::string& name = op.schema().name();
  const c10::cuda::CUDAGuard on_device(device_of(arguments));
  const c10::cuda::CUDAStream stream = c10::cuda::getCurrentCUDAStream();
  const bool is_captured = c10::cuda::currentStreamCaptureStatusMayInitCtx() != c10::cuda::CaptureStatus::None;
  const Rehearsal rehearsal = rehearse(op, cuda_kernel, arguments);
  if (rehearsal.waits && is_captured) stream.synchronize();  // which is refused
  count(&Counts::operations);

  const Unobserved unobserved;
  const auto call = std::make_shared<const HostCall>(op, arguments, is_captured);
  const auto on_host = std::make_shared<Stack>();
  const auto run = [&name, call, on_host, was_rehearsed = rehearsal.results.has_value()] {
    *on_host = was_rehearsed ? run_without_errors(name, *call) : call->run();
    return call->accesses();
  };
  submit(stream, {name, run});
  adopt_resized_arguments(name, *call, arguments);

  // Captured work has not run, but its results need their shapes now.
  Stack results = *on_host;
  if (is_captured) results = rehearsal.results ? *rehearsal.results : call->run_on_copies();
  for (size_t i = 0; i < results.size(); ++i) {
    if (const c10::IValue* const argument = returned_argument(op.schema(), i, arguments)) {
      results[i] = *argument;
      continue;
    }
    results[i] = change_tensors(results[i], [&](const at::Tensor& shape) {
      return at::empty_like(shape, shape.options().device(stream.device()));
    });
    submit_store(name, results[i], [on_host, i] { return on_host->at(i); });
  }
  if (rehearsal.waits) stream.synchronize();
  return results;
}

}  // namespace simulator
