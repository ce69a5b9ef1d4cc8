// Waits for a stream. libtorch's blocking copy is a copy and then such a wait, and the two count as one.
#pragma once

#include <optional>
#include <utility>

#include "model/capture.hpp"
#include "model/process.hpp"
#include "model/rehearsal.hpp"

namespace simulator {

/// The last copy of this thread that counted as a wait.
inline thread_local std::optional<Step> waiting_copy;

/// Ends a rehearsal, and refuses the wait if a capture forbids it.
inline void expect_may_wait_for(const Stream& stream) {
  end_rehearsal_at_wait();
  if (is_captured(stream)) refuse_in_capture("a wait");
  expect_capture_allows("a wait");
}

/// The wait of a copy with pageable memory, which is the stream's last work. CUDA promises it only for a download.
inline void wait_in_copy(const Stream& stream, bool is_promised) {
  stall_until(stream.end);
  if (is_promised) learn(stream.end);
  waiting_copy = stream.end.last_of(stream.number);
}

/// Waits for all work of a stream.
inline void synchronize(const Stream& stream) {
  expect_may_wait_for(stream);
  if (std::exchange(waiting_copy, std::nullopt) != stream.end.last_of(stream.number)) stall_until(stream.end);
  learn(stream.end);
}

}  // namespace simulator
