// Streams and the work on them. Work runs at once, in the order of its issue. The streams only keep account of what
// a GPU could still be doing, and of what it would be free to reorder.
#pragma once

#include <driver_types.h>

#include <functional>
#include <map>
#include <string_view>
#include <vector>

#include "model/memory.hpp"
#include "model/progress.hpp"

namespace simulator {

/// A kernel, a copy or an ATen operation.
struct Work {
  std::string_view name;          ///< For messages. Its text is never freed.
  std::function<Accesses()> run;  ///< Does the work, and returns what it read and wrote.
  Clock::duration length{};       ///< How long it keeps its stream busy.
};

/// The last work of a stream that made some access.
struct LastUse {
  Step step;
  std::string_view name;
};

/// What a `cudaStream_t` points at. No stream waits for the default stream unless it is told to, as in libtorch's pool.
struct Stream {
  size_t number;
  int device;
  Progress end{};
  std::map<Access, LastUse> unfinished{};  ///< The accesses that the host does not know to be done.
};

/// Creates a stream that lives as long as the process.
cudaStream_t create_stream(int device);

/// The stream of a handle. The null handle stands for the default stream of the current device.
Stream& stream_of(cudaStream_t handle);

/// Runs work and reports its races, or records it if the stream is being captured. A rehearsal drops it.
void submit(cudaStream_t handle, const Work& work);

/// The point after all work that a device has been given.
Progress end_of_device(int device);

/// Notes that the host knows a point to be reached. All later work follows it.
void learn(const Progress& done);

/// Counts a wait, and returns when the host knows the point to be reached.
void wait_for(const Progress& point);

/// A wait that CUDA may make but does not promise, so it orders nothing.
void stall_until(const Progress& point);

/// Whether the point is reached. If so, all later work follows it. A point after `at::cuda::sleep` is not reached until
/// the host waits for it, however slow the simulation is, or until ten seconds after the sleep, so that polling ends.
bool is_reached(const Progress& point);

}  // namespace simulator
