// The capture of streams into a graph. There is one capture at a time.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/streams.hpp"

namespace simulator {

/// What a `cudaGraph_t` or a `cudaGraphExec_t` points at. A replay runs the work in the order of its capture.
using Graph = std::vector<Work>;

/// A point in a capture, which an event can carry to another stream.
struct CapturedPoint {
  uint64_t capture = 0;  ///< Captures are numbered from 1.
  Progress progress;
};

/// From now on, the stream's work is recorded and does not run.
void begin_capture(const Stream& origin, cudaStreamCaptureMode mode);

/// Ends the capture, which the origin must have waited for on every other stream. The caller owns the graph.
Graph* end_capture(const Stream& origin);

/// Whether the stream began the capture in progress, or has joined it.
bool is_captured(const Stream& stream);

/// The graph that the capture in progress is filling, or null.
Graph* graph_in_capture();

/// Appends work of a captured stream to the graph.
void record_in_capture(const Stream& stream, const Work& work);

/// The point after the recorded work of a captured stream.
CapturedPoint end_in_capture(const Stream& stream);

/// Makes a stream wait for a point, and so join its capture. A point of a capture that has ended orders nothing.
void join_capture(const Stream& stream, const CapturedPoint& point);

/// Sets how strictly captures limit this thread, and returns the old mode.
cudaStreamCaptureMode exchange_capture_mode(cudaStreamCaptureMode mode);

/// Refuses an action, such as "a wait", that no mode allows during a capture.
[[noreturn]] void refuse_in_capture(const std::string& action);

/// Refuses an action that CUDA calls potentially unsafe, if the modes of a capture and of this thread forbid it.
void expect_capture_allows(const char* action);

}  // namespace simulator
