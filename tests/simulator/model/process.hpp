// What the simulator keeps for the whole process: its lock, its counts, its faults, and whether CUDA has been started.
#pragma once

#include <driver_types.h>

#include <mutex>
#include <string>

#include "counts.hpp"

namespace simulator {

/// The one object of a type. It is never destroyed, because programs still call CUDA while they exit.
template <class State>
State& the() {
  static auto* const state = new State;
  return *state;
}

/// Guards all state of the simulator. Its holder must not allocate or free a device tensor, because libtorch's
/// allocators call CUDA under locks of their own.
class Lock {
  std::lock_guard<std::recursive_mutex> guard_{the<std::recursive_mutex>()};
};

/// Adds one to a counter.
void count(int64_t Counts::* counter);

/// Prints a fault. The program goes on, and then exits with status 3.
void report(const std::string& fault);

/// Prints a fault after which the program cannot go on, and aborts.
[[noreturn]] void report_and_abort(const std::string& fault);

/// Ends the CUDA call in progress, which then returns `code`.
struct Failure {
  cudaError_t code;
};

/// Prints a fault, and throws a `Failure`.
[[noreturn]] void refuse(cudaError_t code, const std::string& fault);

/// Notes that the process uses CUDA. Children that it forks from now on cannot.
void start();

/// Whether this process or the one that forked it has called `start`.
bool has_started();

/// Whether this process was forked from one that had called `start`.
bool is_forked_child();

}  // namespace simulator
