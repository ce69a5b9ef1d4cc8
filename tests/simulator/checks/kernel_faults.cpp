// Mistakes of kernels and their launches. Each is planted once, and left out once.
#include "checks/tools.hpp"

/// Checks that a kernel fails with the statements `planted`, and passes with `corrected`.
static void check_kernel(const std::string& message, const char* planted, const char* corrected) {
  check_fault(message, [&](bool is_planted) { launch(load(is_planted ? planted : corrected), filled(2), filled(0)); });
}

TEST_CASE("a load of a vector is misaligned") {
  check_fault("a kernel made a misaligned load", [](bool is_planted) {
    const Tensor out = filled(0);
    launch(load(R"(struct alignas(16) Pack { float item[4]; };
                   const Pack pack = *reinterpret_cast<const Pack*>(in);
                   out[t] = pack.item[t % 4];)"),
           filled(2).slice(0, is_planted ? 2 : 4), out);
    CHECK(total(out) == 512);
  });
}

TEST_CASE("not all threads meet") {
  const char* const barrier = "__syncthreads();";
  check_kernel("not all threads of a block reach a barrier", "if (t != 77) __syncthreads();", barrier);
  check_kernel("not all threads of a block reach a barrier", "if (t < 64) __syncthreads();", barrier);
  check_kernel("not all threads of a block reach a barrier", "if (t < 64) __syncthreads(); else __syncthreads();",
               barrier);
  check_kernel("not all lanes of a warp reach a shuffle", "if (t < 48) __shfl_sync(~0u, t, 0);",
               "if (t < 64) __shfl_sync(~0u, t, 0);");
}

TEST_CASE("a kernel leaves its memory") {
  check_kernel("a kernel accessed memory that is not allocated", "out[t + (1 << 26)] = in[t];", kCopy);
  check_fault("a kernel accessed memory that is neither on its device nor pinned",
              [](bool is_planted) { launch(load(kCopy), is_planted ? filled(2, at::kCPU) : pinned(2), filled(0)); });
}

TEST_CASE("a kernel has too many arguments") {
  check_fault("a kernel has more than 4 KiB of arguments", [](bool is_planted) {
    launch(load(kCopy, is_planted ? kMostWords : kMostWords - 1), filled(2), filled(0));
  });
}

TEST_CASE("a launch mixes devices") {
  check_fault("a kernel was given memory of the wrong device",
              [](bool is_planted) { launch(load(kCopy), filled(2, is_planted ? kSecond : kFirst), filled(0)); });
  check_fault("a kernel was launched on a stream of the wrong device", [](bool is_planted) {
    const Tensor x = at::empty({256}, kFirst);
    launch(load(kCopy), x, x, 1, c10::cuda::getStreamFromPool(false, is_planted ? 1 : 0));
  });
  check_fault("a kernel was launched in the context of the wrong device", [](bool is_planted) {
    const CUfunction on_first = load(kCopy);
    const c10::cuda::CUDAGuard on_second(kSecond);
    launch(is_planted ? on_first : load(kCopy), filled(2, kSecond), filled(0, kSecond));
  });
}

/// Launches a kernel on the default stream, and then runs `action` on another stream without any order.
static void launch_beside(CUfunction kernel, const Tensor& in, const Tensor& out, const std::function<void()>& action) {
  c10::cuda::device_synchronize();
  launch(kernel, in, out);
  const CUDAStreamGuard side(c10::cuda::getStreamFromPool());
  action();
}

TEST_CASE("two streams may read one input, but not write one output, even with the values that are there") {
  check_fault("a race between streams: a kernel writes memory that a kernel writes", [](bool is_planted) {
    const CUfunction copy = load(kCopy);
    const Tensor in = filled(2);
    const Tensor out = filled(2);
    const Tensor other_out = is_planted ? out : filled(2);
    launch_beside(copy, in, out, [&] { launch(copy, in, other_out); });
  });
}

TEST_CASE("a kernel races with an operation for the last element that it reads") {
  check_fault("a race between streams: aten::fill_ writes memory that a kernel reads", [](bool is_planted) {
    const Tensor in = filled(2, kFirst, 512);
    launch_beside(load(kCopy), in, filled(0), [&] { in.slice(0, is_planted ? 255 : 256).fill_(3); });
  });
}

TEST_CASE("an atomic addition writes") {
  check_fault("a race between streams: aten::sum reads memory that a kernel writes", [](bool is_planted) {
    const Tensor in = filled(2);
    const Tensor out = filled(0);
    launch_beside(load("atomicAdd(reinterpret_cast<unsigned*>(out), 0);"), in, out,
                  [&] { (is_planted ? out : in).sum(); });
  });
}
