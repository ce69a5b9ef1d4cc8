// What correct programs can rely on: counts, busy streams, graphs and two devices.
#include <ATen/ops/nonzero.h>
#include <unistd.h>

#include "checks/tools.hpp"

using simulator::Counts;

TEST_CASE("the simulator says what it is") {
  REQUIRE(simulator::is_active());
  check_passes([] {
    CHECK(c10::cuda::device_count() == 2);
    cudaDeviceProp properties{};
    cudaGetDeviceProperties(&properties, 1);
    CHECK(std::string(properties.name) == "simulated device 1");
  });
}

TEST_CASE("each kind of call is counted") {
  check_passes([] {
    Tensor x;
    Tensor host;
    CUfunction copy = nullptr;
    CHECK(counts_of([&] { x = filled(2); }) == Counts{.operations = 1, .device_allocations = 1});
    CHECK(counts_of([&] { host = pinned(2); }) == Counts{.pinned_allocations = 1});
    CHECK(counts_of([&] { copy = load(kCopy); }) == Counts{.waits = 1, .module_loads = 1});
    CHECK(counts_of([&] { launch(copy, x, x); }) == Counts{.launches = 1});
    CHECK(counts_of([&] { x.view({16, 16}).t().mul(2).sum(); }) == Counts{.operations = 2});
    CHECK(counts_of([&] { x.copy_(host, /*non_blocking=*/true); }) == Counts{.copies = 1});
    CHECK(counts_of([&] { host.copy_(x, /*non_blocking=*/true); }) == Counts{.copies = 1});
    CHECK(counts_of([&] { host.copy_(x); }) == Counts{.waits = 1, .copies = 1});
    CHECK(counts_of([&] { x.cpu(); }) == Counts{.waits = 1, .copies = 1});
    CHECK(counts_of([&] { x.copy_(filled(2, at::kCPU), /*non_blocking=*/true); }) == Counts{.waits = 1, .copies = 1});
    CHECK(counts_of([&] { x.nonzero(); }).waits == 1);
    CHECK(counts_of([&] { x[0].item(); }).waits == 1);
    CHECK(counts_of([&] { c10::cuda::device_synchronize(); }) == Counts{.waits = 1});
  });
  const Outcome outcome = run_in_child([] {
    launch(load(kCopy), filled(2, kSecond), filled(0));
    std::printf("%ld counted\n", simulator::counts().faults);
  });
  CHECK(outcome.output.find("1 counted") != std::string::npos);
}

TEST_CASE("a stream stays busy until the host waits, and so does one that follows it") {
  check_passes([] {
    const CUDAStream first = c10::cuda::getCurrentCUDAStream();
    const CUDAStream follower = c10::cuda::getStreamFromPool();
    c10::cuda::CUDAEvent before;
    c10::cuda::CUDAEvent after;
    before.record(first);
    keep_busy();
    after.record(first);
    after.block(follower);
    usleep(5000);  // longer than the sleep
    CHECK(before.query());
    CHECK(c10::cuda::getStreamFromPool().query());
    CHECK(!after.query());
    CHECK(!first.query());
    CHECK(!follower.query());
    follower.synchronize();
    CHECK(after.query());
    CHECK(first.query());
  });
}

TEST_CASE("a capture runs nothing, and each replay runs all") {
  check_passes([] {
    const CUfunction add = load("out[t] += in[t];");
    const Tensor x = filled(1);
    const Tensor sum = filled(0);
    const Tensor host = pinned(0);
    at::cuda::CUDAGraph graph;
    capture(graph, [&] {
      const Tensor square = x.view({16, 16});
      launch(add, square.mm(square).add(1), sum);  // a product's rehearsal ends early, and a sum's does not
      C10_CUDA_CHECK(cudaMemcpyAsync(host.data_ptr(), sum.data_ptr(), sum.nbytes(), cudaMemcpyDeviceToHost,
                                     c10::cuda::getCurrentCUDAStream()));
    });
    CHECK(total(sum) == 0);
    graph.replay();
    x.fill_(2);
    graph.replay();
    c10::cuda::device_synchronize();
    CHECK(total(host) == 256 * (17 + 65));
  });
}

TEST_CASE("operations follow libtorch's rules for CUDA") {
  check_passes([] {
    const Tensor x = filled(2);
    CHECK(at::empty({1}, kSecond).isnan().item<bool>());
    CHECK(total(x.to(kSecond).add(filled(1, kSecond))) == 768);
    CHECK_THROWS_WITH(x.add(filled(1, kSecond)), doctest::Contains("same device"));
    CHECK_THROWS_WITH(x.add(filled(1, at::kCPU)), doctest::Contains("same device"));
    const Tensor integers = x.to(at::kLong).view({16, 16});
    CHECK_THROWS_WITH(integers.mm(integers), doctest::Contains("not implemented for 'Long'"));
    CHECK(total(x.lgamma()) == 0);  // libtorch compiles this one at run time
    Tensor places = at::empty({0}, integers.options());
    at::nonzero_out(places, x);
    CHECK(total(places) == 255 * 128);
  });
}
