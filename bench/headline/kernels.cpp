#include "kernels.hpp"

#include <syncless/detail/engine/cuda/compile.hpp>
#include <syncless/detail/engine/cuda/kernel_source.hpp>
#include <syncless/detail/engine/kernel.hpp>

namespace {

namespace engine = syncless::detail;

/// Returns the number that precedes `unit` in the compiler's report.
int number_before(const std::string& log, std::string_view unit) {
  const size_t end = log.find(unit);
  TORCH_CHECK(end != std::string::npos, "NVRTC did not report", unit, ": ", log);
  return std::stoi(log.substr(log.rfind(' ', end - 1)));
}

struct CompiledOnly : engine::Kernel {
  using Kernel::Kernel;

  void bind(engine::Inputs inputs, at::Device /*device*/) override {
    engine::BatchLayout layout;
    layout.bind(program(), inputs);
    const std::string source = engine::cuda::kernel_source(program(), engine::cuda::shape_for(program(), layout));
    const auto [code, log] = engine::cuda::compile(source, 90);
    compiled.push_back({code, number_before(log, " registers"), number_before(log, " bytes spill stores")});
  }
  void run(engine::Inputs /*inputs*/, const engine::Destination& /*state*/) override {}

  static inline std::vector<KernelCode> compiled;
};

}  // namespace

std::vector<KernelCode> compile_for_sm_90(const Run& update) {
  static constexpr engine::Backend kBackend{"nvrtc", engine::make_kernel<CompiledOnly>};
  const engine::BackendOverride chosen(kBackend);
  update(1);
  return std::exchange(CompiledOnly::compiled, {});
}
