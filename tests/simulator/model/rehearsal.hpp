// A rehearsal runs the host side of one of libtorch's CUDA operators, and drops the work that it issues. So libtorch
// itself decides which devices and dtypes an operator takes, and whether it waits.
#pragma once

namespace simulator {

/// Thrown through libtorch where a rehearsal cannot go on.
struct EndOfRehearsal {
  bool waits;  ///< Whether it ends at a wait. Otherwise it needs one of NVIDIA's libraries.
};

/// Whether this thread is in a rehearsal.
inline bool& is_rehearsing() {
  static thread_local bool flag = false;
  return flag;
}

/// Ends this thread's rehearsal, if there is one, at a call that would wait.
inline void end_rehearsal_at_wait() {
  if (is_rehearsing()) throw EndOfRehearsal{true};
}

/// Ends this thread's rehearsal, if there is one, at a call of a library that needs a real GPU.
inline void end_rehearsal_at_library() {
  if (is_rehearsing()) throw EndOfRehearsal{false};
}

}  // namespace simulator
