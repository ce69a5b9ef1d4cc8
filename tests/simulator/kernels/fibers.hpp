// Runs the threads of a block as fibers. The lanes of a warp take turns from one meeting to the next, and the next warp
// starts when they have all reached a barrier of the block or the kernel's end.
#pragma once

#include "kernels/interface.hpp"

namespace simulator {

/// Runs one block to its end. The caller holds the lock, and has set the block's index and the count of blocks.
void run_block(const KernelEntry& kernel, const void* arguments);

/// Whether this thread of the host is inside `run_block`.
bool is_in_kernel();

}  // namespace simulator
