// Compiles kernel source with NVRTC. This needs no GPU.
#pragma once

#include <ATen/Context.h>
#include <c10/util/ScopeExit.h>
#include <dlfcn.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <string>
#include <vector>

#include "syncless/detail/engine/cuda/driver.hpp"

namespace syncless::detail::cuda {

/// Has libtorch open its NVRTC, whose name differs between its packages, and returns the file's path.
inline std::string find_nvrtc() {
  // libtorch's table of functions starts with nvrtcVersion. A first call replaces that entry with NVRTC's own.
  const auto first_entry = [] {
    int (*entry)(int*, int*) = nullptr;
    std::memcpy(&entry, static_cast<const void*>(&at::Context::getNVRTC()), sizeof entry);
    return entry;
  };
  int major = 0;
  int minor = 0;
  first_entry()(&major, &minor);
  Dl_info file{};
  TORCH_CHECK(dladdr(reinterpret_cast<void*>(first_entry()), &file) != 0, "syncless: cannot find libtorch's NVRTC");
  // NVRTC opens its builtins library by name, and in CUDA 13's wheels it does not look in its own folder. So that
  // library is opened first, as Python's torch does.
  const std::string builtins = c10::str("libnvrtc-builtins.so.", major, '.', minor);
  dlopen(std::filesystem::path(file.dli_fname).replace_filename(builtins).c_str(), RTLD_NOW);
  return file.dli_fname;
}

/// The functions of NVRTC. Each but `describe_error` returns 0 or an error code.
struct Nvrtc {
  void check(int result) const { TORCH_CHECK(result == 0, "syncless: NVRTC: ", describe_error(result)); }

  /// Returns the compute capabilities that it compiles for, such as 90, in ascending order.
  std::vector<int> architectures() const {
    int count = 0;
    check(count_architectures(&count));
    std::vector<int> all(count);
    check(list_architectures(all.data()));
    return all;
  }

  std::string path = find_nvrtc();
  at::DynamicLibrary library{path.c_str()};
  const char* (*describe_error)(int) = Symbol(library, "nvrtcGetErrorString");
  int (*count_architectures)(int*) = Symbol(library, "nvrtcGetNumSupportedArchs");
  int (*list_architectures)(int*) = Symbol(library, "nvrtcGetSupportedArchs");
  int (*create)(Handle*, const char*, const char*, int, const char* const*,
                const char* const*) = Symbol(library, "nvrtcCreateProgram");
  int (*destroy)(Handle*) = Symbol(library, "nvrtcDestroyProgram");
  int (*compile)(Handle, int, const char* const*) = Symbol(library, "nvrtcCompileProgram");

  struct Output {
    int (*measure)(Handle, size_t*);
    int (*read)(Handle, char*);
  };
  Output machine_code{Symbol(library, "nvrtcGetCUBINSize"), Symbol(library, "nvrtcGetCUBIN")};
  Output ptx{Symbol(library, "nvrtcGetPTXSize"), Symbol(library, "nvrtcGetPTX")};
  Output log{Symbol(library, "nvrtcGetProgramLogSize"), Symbol(library, "nvrtcGetProgramLog")};
};

struct Compiled {
  std::string code;
  std::string log;  // For machine code, it reports the registers, spills and shared memory.
};

/// Fused multiply-adds are turned off, so that a formula rounds as it does on the CPU.
inline constexpr std::array kCompileOptions{"--std=c++17", "--fmad=false", "--ptxas-options=-v"};

/// Returns machine code, which even a driver older than NVRTC can load. A GPU that NVRTC does not know gets the PTX of
/// the newest earlier architecture, which its driver then compiles.
inline Compiled compile(const std::string& source, int architecture) {
  const auto& nvrtc = opened<Nvrtc>();
  const std::vector<int> known = nvrtc.architectures();
  const auto newer = std::upper_bound(known.begin(), known.end(), architecture);
  TORCH_CHECK(newer != known.begin(), "syncless: ", nvrtc.path, " needs a GPU of at least sm_", known.front(),
              ", got sm_", architecture);
  const bool is_known = newer[-1] == architecture;
  const std::string target =
      (is_known ? "--gpu-architecture=sm_" : "--gpu-architecture=compute_") + std::to_string(newer[-1]);
  std::vector<const char*> options(kCompileOptions.begin(), kCompileOptions.end());
  options.push_back(target.c_str());

  Handle program = nullptr;
  nvrtc.check(nvrtc.create(&program, source.c_str(), "syncless.cu", 0, nullptr, nullptr));
  const auto destroy = c10::make_scope_exit([&] { nvrtc.destroy(&program); });
  const auto text_of = [&](const Nvrtc::Output& output) {
    size_t size = 0;
    nvrtc.check(output.measure(program, &size));
    std::string text(size, '\0');
    nvrtc.check(output.read(program, text.data()));
    return text;
  };
  const int result = nvrtc.compile(program, static_cast<int>(options.size()), options.data());
  TORCH_CHECK(result == 0, "syncless: ", nvrtc.path, " ", target, ": ", nvrtc.describe_error(result), "\n",
              text_of(nvrtc.log).c_str());
  return {text_of(is_known ? nvrtc.machine_code : nvrtc.ptx), text_of(nvrtc.log)};
}

}  // namespace syncless::detail::cuda
