// A loaded kernel, and its launches.
#pragma once

#include <string>

#include "kernels/interface.hpp"
#include "model/streams.hpp"

namespace simulator {

/// What a `CUmodule` or a `CUfunction` points at.
class Kernel {
 public:
  /// Loads a library that `compile_for_host` made.
  Kernel(const std::string& library, int device);

  /// The device that it was loaded for.
  int device() const { return device_; }

  /// Checks and copies the arguments, and returns work that runs the blocks one after another, in a shuffled order.
  /// Every word of the arguments that lies in device memory or pinned memory is taken for an address.
  Work launch(unsigned blocks, const void* arguments) const;

 private:
  const KernelEntry* entry_;
  int device_;
};

}  // namespace simulator
