// The runtime API's captures and graphs.
#include "api/call.hpp"
#include "model/capture.hpp"

namespace simulator {
namespace {

template <class Handle>
Graph* graph_of(Handle handle) {
  return reinterpret_cast<Graph*>(handle);
}

cudaStreamCaptureStatus capture_status(const Stream& stream) {
  return is_captured(stream) ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
}

}  // namespace

extern "C" {

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  return runtime_call([&] { *mode = exchange_capture_mode(*mode); });
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  return runtime_call([&] { begin_capture(stream_of(stream), mode); });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return runtime_call([&] { *graph = reinterpret_cast<cudaGraph_t>(end_capture(stream_of(stream))); });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return runtime_call([&] { *status = capture_status(stream_of(stream)); });
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t handle, cudaStreamCaptureStatus* status, unsigned long long* number,
                                     cudaGraph_t* graph, const cudaGraphNode_t** /*dependencies*/,
#if CUDART_VERSION >= 13000
                                     const cudaGraphEdgeData** /*edges*/,
#endif
                                     size_t* dependency_count) {
  return runtime_call([&] {
    if (dependency_count != nullptr) *dependency_count = 0;  // a simulated graph has no edges
    const Stream& stream = stream_of(handle);
    *status = capture_status(stream);
    if (!is_captured(stream)) return;
    if (number != nullptr) *number = end_in_capture(stream).capture;
    if (graph != nullptr) *graph = reinterpret_cast<cudaGraph_t>(graph_in_capture());
  });
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* node_count) {
  return runtime_call([&] {
    if (nodes != nullptr) refuse(cudaErrorNotSupported, "the nodes of a graph are not simulated");
    *node_count = graph_of(graph)->size();
  });
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* instance, cudaGraph_t graph, unsigned long long /*flags*/) {
  return runtime_call([&] { *instance = reinterpret_cast<cudaGraphExec_t>(new Graph(*graph_of(graph))); });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t instance, cudaStream_t stream) {
  return runtime_call([&] {
    for (const Work& work : *graph_of(instance)) submit(stream, work);
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return runtime_call([&] { delete graph_of(graph); });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t instance) {
  return runtime_call([&] { delete graph_of(instance); });
}

}  // extern "C"
}  // namespace simulator
