// All that a compiled kernel and the simulator know of each other. It includes nothing, so that kernels compile fast.
#pragma once

namespace simulator {

inline constexpr unsigned kWarpThreads = 32;
inline constexpr unsigned kBlockThreads = 256;
inline constexpr unsigned long kStackBytes = 256 << 10;

/// What a kernel's library exports, under the name `simulator_kernel`.
struct KernelEntry {
  void (*run_thread)(const void* arguments);
  unsigned long argument_bytes;
  unsigned* thread_index;
  unsigned* block_index;
  unsigned* block_count;
};

/// Waits for all lanes of the warp, and returns the word that each one brought.
const unsigned long long* meet_warp(unsigned mask, unsigned long long word);

/// Waits for all threads of the block. They must all call it from the same place.
void meet_block();

/// Is told of each load and store outside the thread's stack and the kernel's own variables.
void note_access(const void* address, unsigned long bytes, bool writes);

}  // namespace simulator
