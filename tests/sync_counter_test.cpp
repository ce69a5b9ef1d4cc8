#include <torch/csrc/autograd/custom_function.h>

#include "support/support.hpp"

namespace {

constexpr sl::SyncOptions kOnHost{.host_tensors = true};

struct ReadsItsGradient : torch::autograd::Function<ReadsItsGradient> {
  static Tensor forward(torch::autograd::AutogradContext* /*context*/, const Tensor& x) { return x.clone(); }
  static std::vector<Tensor> backward(torch::autograd::AutogradContext* /*context*/, std::vector<Tensor> gradients) {
    gradients[0].sum().item();
    return gradients;
  }
};

}  // namespace

TEST_SUITE_BEGIN("sync_counter");

TEST_CASE("planted waits are counted once and named") {
  const Tensor x = floats({1, 0, 2});
  const Tensor labels = longs({1, 0, 2});
  const sl::SyncCounter counter(kOnHost);
  (x * 2 + 1).softmax(0).sum();
  at::one_hot(labels, 3);
  x.repeat_interleave(2);
  CHECK(counter.summary() == "0 syncs");
  x.sum().item<float>();
  x[0].item<float>();
  x.nonzero();
  CHECK(counter.summary() == "3 syncs: aten::item x2, aten::nonzero x1");
  x.index({x.gt(0)});
  x.masked_select(x.gt(0));
  x.repeat_interleave(labels);
  at::_unique2(x);
  labels.bincount();
  at::one_hot(labels);
  x.equal(x);
  for (const char* name : {"index", "masked_select", "repeat_interleave", "_unique2", "bincount", "one_hot", "equal"}) {
    CHECK_MESSAGE(counter.operations()[std::string("aten::") + name] == 1, std::string(name));
  }
  CHECK(counter.count() == 10);
}

TEST_CASE("scopes nest and restore") {
  const Tensor x = floats({1});
  std::optional<sl::SyncCounter> outer(kOnHost);
  x.item();
  {
    const sl::SyncCounter inner(kOnHost);
    const sl::SyncCounter only_devices({.host_tensors = false});
    x.item();
    CHECK(inner.count() == 1);
    CHECK(only_devices.count() == 0);
  }
  x.item();
  CHECK(outer->count() == 3);
  outer.reset();
  CHECK(!at::hasThreadLocalCallbacks());
}

TEST_CASE("a wait in a backward pass is seen") {
  const bool on_gpu = has_gpu();
  const Tensor x = at::ones({3}, on_gpu ? at::kCUDA : at::kCPU).requires_grad_();
  const sl::SyncCounter counter;
  ReadsItsGradient::apply(x).sum().backward();
  CHECK(counter.summary() == "1 sync: aten::item x1");
}

TEST_CASE("the guard throws for item and nonzero, but not over another error") {
  const Tensor x = floats({1});
  const auto guarded = [](const std::function<void()>& action) {
    return error_of([&] {
      const sl::NoSyncGuard guard(kOnHost);
      action();
    });
  };
  CHECK(guarded([&] { sl::MeanMetric().update(x); }) == "no error");
  CHECK(guarded([&] { x.item(); }) == "NoSyncGuard: the scope must not wait for the device, got 1 sync: aten::item x1");
  CHECK(guarded([&] { x.nonzero(); }).ends_with("aten::nonzero x1"));
  CHECK(guarded([&] { TORCH_CHECK(x.item<float>() == 0, "first error"); }) == "first error");
  sl::NoSyncGuard guard(kOnHost);
  x.item();
  CHECK_ERROR(guard.check(), "aten::item");
}

TEST_SUITE_END();
