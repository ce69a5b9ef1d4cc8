// Stands in for NVRTC. It compiles for the host, whatever the architecture.
#include <nvrtc.h>

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "kernels/compile.hpp"
#include "kernels/image.hpp"
#include "model/rehearsal.hpp"

namespace simulator {
namespace {

constexpr std::array kKnownArchitectures{75, 80, 86, 89, 90};

/// What an `nvrtcProgram` points at.
struct Program {
  std::string source;
  std::string log{};
  std::string machine_code{};
  std::string ptx{};
};

Program& program_of(nvrtcProgram handle) { return *reinterpret_cast<Program*>(handle); }

/// The kind of code that the options ask for, or nothing if its architecture is unknown.
std::optional<Image> find_target(std::span<const char* const> options) {
  std::string_view name = "compute_75";
  for (const std::string_view option : options) {
    if (option.starts_with("--gpu-architecture=") || option.starts_with("-arch="))
      name = option.substr(option.find('=') + 1);
  }
  for (const int architecture : kKnownArchitectures) {
    for (const bool is_ptx : {false, true}) {
      Image target{is_ptx, architecture};
      if (target.name() == name) return target;
    }
  }
  return std::nullopt;
}

/// Outputs end in a null character, which counts. One that was not made has size 0.
nvrtcResult measure(const std::string& output, size_t* size) {
  *size = output.empty() ? 0 : output.size() + 1;
  return NVRTC_SUCCESS;
}

nvrtcResult read_out(const std::string& output, char* to) {
  if (!output.empty()) std::copy_n(output.c_str(), output.size() + 1, to);
  return NVRTC_SUCCESS;
}

}  // namespace

extern "C" {

const char* nvrtcGetErrorString(nvrtcResult result) {
  switch (result) {
    case NVRTC_SUCCESS: return "NVRTC_SUCCESS";
    case NVRTC_ERROR_INVALID_OPTION: return "NVRTC_ERROR_INVALID_OPTION";
    case NVRTC_ERROR_COMPILATION: return "NVRTC_ERROR_COMPILATION";
    default: return "NVRTC_ERROR unknown";
  }
}

/// Some of libtorch's operators compile their kernels at run time, and they ask this first.
nvrtcResult nvrtcVersion(int* major, int* minor) {
  end_rehearsal_at_library();
  *major = CUDA_MAJOR;
  *minor = 0;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetNumSupportedArchs(int* count) {
  *count = kKnownArchitectures.size();
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetSupportedArchs(int* architectures) {
  std::ranges::copy(kKnownArchitectures, architectures);
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram* program, const char* source, const char* /*name*/, int /*header_count*/,
                               const char* const* /*headers*/, const char* const* /*header_names*/) {
  *program = reinterpret_cast<nvrtcProgram>(new Program{source});
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram* program) {
  delete &program_of(*program);
  *program = nullptr;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram handle, int option_count, const char* const* options) {
  Program& program = program_of(handle);
  program = {program.source};
  std::optional<Image> image = find_target({options, static_cast<size_t>(option_count)});
  if (!image) {
    program.log = "nvrtc: error: invalid value for --gpu-architecture (-arch)";
    return NVRTC_ERROR_INVALID_OPTION;
  }
  try {
    image->library = compile_for_host(program.source);
  } catch (const std::exception& error) {
    program.log = error.what();
    return NVRTC_ERROR_COMPILATION;
  }
  if (!image->is_ptx) program.machine_code = image->text();
  image->is_ptx = true;  // machine code is made from PTX, so there always is some
  program.ptx = image->text();
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, size_t* size) {
  return measure(program_of(program).machine_code, size);
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char* to) { return read_out(program_of(program).machine_code, to); }
nvrtcResult nvrtcGetPTXSize(nvrtcProgram program, size_t* size) { return measure(program_of(program).ptx, size); }
nvrtcResult nvrtcGetPTX(nvrtcProgram program, char* to) { return read_out(program_of(program).ptx, to); }

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram program, size_t* size) {
  *size = program_of(program).log.size() + 1;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetProgramLog(nvrtcProgram program, char* to) {
  *to = '\0';
  return read_out(program_of(program).log, to);
}

}  // extern "C"
}  // namespace simulator
