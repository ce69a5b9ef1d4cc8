// Compiles the kernels that a GPU would run, which needs NVRTC but no GPU.
#pragma once

#include <string>
#include <vector>

#include "cases.hpp"

struct KernelCode {
  std::string cubin;
  int registers;
  int spilled_bytes;
};

/// Returns the machine code for an H100 of each kernel in one update. The update gets CPU tensors, and adds nothing.
std::vector<KernelCode> compile_for_sm_90(const Run& update);
