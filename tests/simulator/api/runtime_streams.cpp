// The runtime API's streams and events.
#include <optional>

#include "api/call.hpp"
#include "api/waits.hpp"
#include "model/capture.hpp"
#include "model/rehearsal.hpp"

/// What a `cudaEvent_t` points at.
struct CUevent_st {
  int device;
  bool has_timing;
  simulator::Progress point{};
  std::optional<simulator::Clock::time_point> time{};  ///< Empty until it is recorded outside a capture.
  std::optional<simulator::CapturedPoint> captured{};  ///< Set if it was last recorded in a capture.
};

namespace simulator {
namespace {

cudaError_t query(const Progress& point) { return is_reached(point) ? cudaSuccess : cudaErrorNotReady; }

void expect_host_may_use(const CUevent_st& event, const char* action) {
  expect_capture_allows(action);
  if (event.captured) refuse(cudaErrorCapturedEvent, std::string(action) + ", which was recorded during a capture");
}

void record(CUevent_st& event, const Stream& stream) {
  if (event.device != stream.device)
    refuse(cudaErrorInvalidResourceHandle, "an event was recorded on a stream of the wrong device");
  event = {event.device, event.has_timing};
  if (is_captured(stream)) {
    event.captured = end_in_capture(stream);
  } else {
    event.point = stream.end;
    event.time = std::max(Clock::now(), stream.end.busy_until);
  }
}

}  // namespace

extern "C" {

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int /*priority*/) {
  return runtime_call([&] {
    if (flags != cudaStreamNonBlocking) refuse(cudaErrorNotSupported, "blocking streams are not simulated");
    *stream = create_stream(use_context());
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return runtime_call([&] { synchronize(stream_of(stream)); });
}

cudaError_t cudaDeviceSynchronize() {
  return runtime_call([&] {
    end_rehearsal_at_wait();
    if (graph_in_capture() != nullptr) refuse_in_capture("a wait");
    wait_for(end_of_device(use_context()));
  });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return runtime_call([&] {
    if (is_captured(stream_of(stream))) refuse_in_capture("a query of a stream");
    expect_capture_allows("a query of a stream");
    return query(stream_of(stream).end);
  });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t handle, cudaEvent_t event, unsigned /*flags*/) {
  return runtime_call([&] {
    Stream& stream = stream_of(handle);
    if (event->captured) return join_capture(stream, *event->captured);
    if (is_captured(stream) && event->time)
      refuse(cudaErrorStreamCaptureIsolation, "a captured stream waited for an event from outside the capture");
    stream.end.follow(event->point);
  });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return runtime_call([&] { *event = new CUevent_st{use_context(), (flags & cudaEventDisableTiming) == 0}; });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) { return cudaEventCreateWithFlags(event, cudaEventDefault); }

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return runtime_call([&] { delete event; });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return runtime_call([&] { record(*event, stream_of(stream)); });
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  return runtime_call([&] {
    if (flags != cudaEventRecordDefault) refuse(cudaErrorNotSupported, "external events are not simulated");
    record(*event, stream_of(stream));
  });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return runtime_call([&] {
    expect_host_may_use(*event, "a query of an event");
    return query(event->point);
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return runtime_call([&] {
    end_rehearsal_at_wait();
    expect_host_may_use(*event, "a wait for an event");
    wait_for(event->point);
  });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t first, cudaEvent_t last) {
  return runtime_call([&] {
    for (const CUevent_st* event : {first, last}) {
      expect_host_may_use(*event, "a query of an event");
      if (!event->has_timing || !event->time || event->device != first->device)
        refuse(cudaErrorInvalidResourceHandle, "only recorded events with timing, of one device, can be timed");
      if (!is_reached(event->point)) return cudaErrorNotReady;
    }
    *milliseconds = std::chrono::duration<float, std::milli>(*last->time - *first->time).count();
    return cudaSuccess;
  });
}

}  // extern "C"
}  // namespace simulator
