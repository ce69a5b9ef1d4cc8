#include "model/capture.hpp"

#include <memory>
#include <thread>
#include <utility>

#include "model/process.hpp"

namespace simulator {
namespace {

struct Capture {
  uint64_t number = 0;
  std::unique_ptr<Graph> graph;  // null between captures
  const Stream* origin = nullptr;
  std::thread::id thread;
  cudaStreamCaptureMode mode{};
  std::map<const Stream*, Progress> ends;  // of the streams that take part
};

thread_local cudaStreamCaptureMode mode_of_thread = cudaStreamCaptureModeGlobal;

}  // namespace

void begin_capture(const Stream& origin, cudaStreamCaptureMode mode) {
  auto& capture = the<Capture>();
  if (capture.graph) refuse(cudaErrorNotSupported, "two captures at once are not simulated");
  if (origin.number < kDevices) refuse(cudaErrorStreamCaptureUnsupported, "the default stream cannot be captured");
  capture = {capture.number + 1, std::make_unique<Graph>(), &origin, std::this_thread::get_id(), mode, {{&origin, {}}}};
}

Graph* end_capture(const Stream& origin) {
  auto& capture = the<Capture>();
  if (!capture.graph || capture.origin != &origin)
    refuse(cudaErrorStreamCaptureUnmatched, "a capture was ended on a stream that did not begin it");
  std::unique_ptr<Graph> graph = std::move(capture.graph);
  const auto ends = std::exchange(capture.ends, {});
  for (const auto& [stream, end] : ends) {
    const Step last = end.last_of(stream->number);
    if (last.place > 0 && !ends.at(&origin).includes(last))
      refuse(cudaErrorStreamCaptureUnjoined, "a capture ended without waiting for a stream that had joined it");
  }
  return graph.release();
}

bool is_captured(const Stream& stream) { return the<Capture>().ends.contains(&stream); }

Graph* graph_in_capture() { return the<Capture>().graph.get(); }

void record_in_capture(const Stream& stream, const Work& work) {
  the<Capture>().ends.at(&stream).advance(stream.number);
  graph_in_capture()->push_back(work);
}

CapturedPoint end_in_capture(const Stream& stream) { return {the<Capture>().number, the<Capture>().ends.at(&stream)}; }

void join_capture(const Stream& stream, const CapturedPoint& point) {
  auto& capture = the<Capture>();
  if (capture.graph && point.capture == capture.number) capture.ends[&stream].follow(point.progress);
}

cudaStreamCaptureMode exchange_capture_mode(cudaStreamCaptureMode mode) { return std::exchange(mode_of_thread, mode); }

void refuse_in_capture(const std::string& action) {
  refuse(cudaErrorStreamCaptureUnsupported, action + " during a capture");
}

void expect_capture_allows(const char* action) {
  const auto& capture = the<Capture>();
  if (!capture.graph || mode_of_thread == cudaStreamCaptureModeRelaxed) return;
  const bool is_forbidden =
      capture.thread == std::this_thread::get_id()
          ? capture.mode != cudaStreamCaptureModeRelaxed
          : capture.mode == cudaStreamCaptureModeGlobal && mode_of_thread == cudaStreamCaptureModeGlobal;
  if (is_forbidden) refuse_in_capture(action);
}

}  // namespace simulator
