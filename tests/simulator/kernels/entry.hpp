// Follows each kernel's source.
#pragma once

[[gnu::no_sanitize("thread")]] static void run_thread(const void* arguments) {
  kernel::update(*static_cast<const kernel::Arguments*>(arguments));
}

static_assert(sizeof(kernel::Arguments) % 8 == 0, "the simulator reads the arguments as words of 8 bytes");

extern "C" [[gnu::visibility("default")]] const simulator::KernelEntry simulator_kernel{
    run_thread, sizeof(kernel::Arguments), &kernel::threadIdx.x, &kernel::blockIdx.x, &kernel::gridDim.x};
