// Mistakes of the host's code. Each is planted once, and left out once.
#include <unistd.h>

#include "checks/tools.hpp"

TEST_CASE("the host touches device memory") {
  check_fault("the host read device memory", [](bool is_planted) {
    const Tensor x = filled(2);
    CHECK((is_planted ? x : x.cpu()).data_ptr<float>()[3] == 2);
  });
  check_fault("the host wrote to device memory",
              [](bool is_planted) { (is_planted ? filled(2) : pinned(2)).data_ptr<float>()[3] = 0; });
}

TEST_CASE("operations race between streams") {
  check_fault("a race between streams: aten::sum reads memory that aten::fill_ writes", [](bool is_planted) {
    const Tensor x = filled(2);
    const CUDAStreamGuard side(c10::cuda::getStreamFromPool());
    if (!is_planted) follow(side.original_stream());
    CHECK(total(x) == 512);
  });
  check_fault("a race between streams: aten::fill_ writes memory that aten::sum reads", [](bool is_planted) {
    Tensor x = filled(2);
    c10::cuda::device_synchronize();
    const CUDAStream side = c10::cuda::getStreamFromPool();
    {
      const CUDAStreamGuard on_side(side);
      keep_busy();
      x.sum();
    }
    if (!is_planted) x.record_stream(side);
    x.reset();
    filled(3);  // gets the memory of `x`, unless the allocator knows of the other stream
  });
}

TEST_CASE("a wait that CUDA does not promise orders nothing") {
  check_fault("a race between streams", [](bool is_planted) {
    const Tensor x = filled(2);
    load(kCopy);
    if (!is_planted) c10::cuda::device_synchronize();
    const CUDAStreamGuard side(c10::cuda::getStreamFromPool());
    x.fill_(3);
  });
}

TEST_CASE("a download is read early") {
  check_fault("the host used the target of a download", [](bool is_planted) {
    const Tensor host = pinned(0);
    host.copy_(filled(2), /*non_blocking=*/true);
    if (!is_planted) c10::cuda::getCurrentCUDAStream().synchronize();
    CHECK(host.data_ptr<float>()[255] == 2);
  });
}

TEST_CASE("the source of an upload changes early") {
  check_fault("the host changed the source of an upload", [](bool is_planted) {
    const Tensor host = pinned(2);
    const Tensor x = host.slice(0, 0, 100).to(kFirst, /*non_blocking=*/true);
    CHECK(total(host) == 512);
    host.data_ptr<float>()[is_planted ? 99 : 100] = 0;
    CHECK(total(x) == 200);
  });
}

/// Checks that `action` may come before a capture, but not in it.
static void check_refused_in_capture(const std::string& message, const std::function<void(const Tensor&)>& action) {
  check_fault(message + " during a capture", [&](bool is_planted) {
    const Tensor x = filled(2);
    if (!is_planted) action(x);
    at::cuda::CUDAGraph graph;
    capture(graph, [&] {
      x.add_(1);
      if (is_planted) action(x);
    });
  });
}

TEST_CASE("a capture is disturbed") {
  check_refused_in_capture("a wait", [](const Tensor& x) { total(x); });
  check_refused_in_capture("a wait", [](const Tensor& x) { x.nonzero(); });
  check_refused_in_capture("a wait", [](const Tensor&) { cudaDeviceSynchronize(); });
  check_refused_in_capture("a module load", [](const Tensor&) { load(kCopy); });
  check_refused_in_capture("a query of an event", [](const Tensor&) {
    c10::cuda::CUDAEvent event;
    event.record(c10::cuda::getDefaultCUDAStream());
    cudaEventQuery(event);
  });
  check_refused_in_capture("an allocation of pinned memory", [](const Tensor&) {
    void* address = nullptr;
    cudaHostAlloc(&address, 8, cudaHostAllocDefault);
  });
}

TEST_CASE("a capture's streams are not joined") {
  check_fault("a capture ended without waiting for a stream", [](bool is_planted) {
    const Tensor x = filled(2);
    at::cuda::CUDAGraph graph;
    capture(graph, [&] {
      const CUDAStream branch = c10::cuda::getStreamFromPool();
      {
        const CUDAStreamGuard on_branch(branch);
        follow(on_branch.original_stream());
        x.add_(1);
      }
      if (!is_planted) follow(branch);
    });
  });
  check_fault("a captured stream waited for an event from outside", [](bool is_planted) {
    const Tensor x = filled(2);
    at::cuda::CUDAGraph graph;
    capture(graph, [&] {
      follow(is_planted ? c10::cuda::getDefaultCUDAStream() : c10::cuda::getCurrentCUDAStream());
      x.add_(1);
    });
  });
}

TEST_CASE("an event is recorded on the wrong device") {
  check_fault("an event was recorded on a stream of the wrong device", [](bool is_planted) {
    cudaEvent_t event = nullptr;
    cudaEventCreate(&event);
    cudaEventRecord(event, c10::cuda::getStreamFromPool(false, is_planted ? 1 : 0));
  });
}

TEST_CASE("an operation would fail an assertion on the device") {
  check_fault("aten::index_select would fail an assertion",
              [](bool is_planted) { filled(2).index_select(0, filled(is_planted ? 256 : 255).to(at::kLong)); });
}

TEST_CASE("a forked child uses CUDA") {
  check_fault("cudaGetDevice was called in a child forked after CUDA was used", [](bool is_planted) {
    filled(2);
    const Outcome worker = run_in_child([&] {
      CUcontext context = nullptr;
      int device = 0;
      const bool was_refused = is_planted ? cudaGetDevice(&device) == cudaErrorInitializationError
                                          : cuCtxGetCurrent(&context) == CUDA_ERROR_NOT_INITIALIZED;
      _exit(was_refused ? EXIT_SUCCESS : EXIT_FAILURE);  // as a loader's worker does, so that its parent must fail
    });
    if (worker.succeeded) std::fputs(worker.output.c_str(), stdout);
    CHECK(worker.succeeded);
  });
}
