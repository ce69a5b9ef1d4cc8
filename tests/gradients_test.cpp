// The norms of gradients, and clipping.
#include <torch/nn/utils/clip_grad.h>
#include <torch/ordered_dict.h>

#include "support/support.hpp"

namespace gradients_test {

Tensor with_gradient(const Tensor& gradient, at::Device device) {
  Tensor parameter = at::zeros_like(gradient, device);
  parameter.mutable_grad() = gradient.to(device, gradient.scalar_type(), false, /*copy=*/true);
  return parameter;
}

TEST_SUITE_BEGIN("gradients");

TEST_CASE("norms and clipped gradients equal libtorch's in float64") {
  const std::vector<Tensor> gradients{at::randn({300, 400}), at::randn({3, 5, 7}).permute({2, 0, 1}), at::randn({}),
                                      at::randn({9}, at::kDouble), at::zeros({4})};
  on_each_target([&](at::Device device) {
    for (const double norm_type : {2.0, 1.0, 3.5, kInfinity}) {
      for (const double max_norm : {0.5, 1e9}) {
        std::vector<Tensor> ours{at::ones({2}, device), with_gradient(at::zeros({0}), device)};
        std::vector<Tensor> theirs;
        std::vector<double> norms{0, 0};
        for (const Tensor& gradient : gradients) {
          ours.push_back(with_gradient(gradient, device));
          theirs.push_back(with_gradient(gradient.to(at::kDouble), at::kCPU));
          norms.push_back(theirs.back().grad().norm(norm_type).item<double>());
        }
        const sl::Results found = on_host(sl::gradient_norms(ours, {.norm_type = norm_type}));
        const Tensor norm = sl::clip_grad_norm_(ours, max_norm, norm_type);
        CHECK(norm.device() == device);
        CHECK_CLOSE(norm.cpu(), torch::nn::utils::clip_grad_norm_(theirs, max_norm, norm_type), 1e-7);
        CHECK_CLOSE(found["norm"], norm.cpu(), 0);
        CHECK_CLOSE(found["by_parameter"], doubles(norms), 1e-7);
        CHECK_CLOSE(found["non_finite"], 0, 0);
        for (size_t i = 0; i < theirs.size(); ++i)
          CHECK_CLOSE(ours[i + 2].grad().cpu().to(at::kDouble), theirs[i].grad(), 3e-7);
      }
    }
  });
}

TEST_CASE("squares do not overflow or underflow, and only NaN and infinities are not finite") {
  on_each_target([](at::Device device) {
    std::vector<Tensor> parameters{at::ones({1}, device)};
    for (const double x : {0x1p100, 0x1p-100, kNan, -kInfinity})
      parameters.push_back(with_gradient(at::full({4}, x), device));
    for (const at::ScalarType dtype : {at::kHalf, at::kBFloat16})
      parameters.push_back(with_gradient(at::full({100}, 0x1p15, dtype), device));
    const sl::Results found = on_host(sl::gradient_norms(parameters));
    const Tensor expected = doubles({0, 0x1p101, 0x1p-99, kNan, kInfinity, 10 * 0x1p15, 10 * 0x1p15});
    CHECK_CLOSE(found["by_parameter"], expected, 1e-15, 0);
    CHECK_CLOSE(found["non_finite"], 2.0 / 6, 1e-15);
    CHECK_CLOSE(sl::clip_grad_norm_(parameters, 1).cpu(), kNan, 0);
    CHECK(parameters[1].grad().isnan().all().item<bool>());
  });
}

TEST_CASE("named parameters name their norms, and no gradients have the norm 0") {
  torch::OrderedDict<std::string, Tensor> named;
  named.insert("fc.weight", with_gradient(floats({3, 4}), at::kCPU));
  named.insert("frozen", at::ones({2}));
  const sl::Results found = sl::gradient_norms(named);
  CHECK(std::ranges::equal(found.class_names("by_parameter"), named.keys()));
  CHECK_CLOSE(sl::gradient_norms({}, {.norm_type = kInfinity})["norm"], 0, 0);
  CHECK_CLOSE(sl::clip_grad_norm_({named["frozen"]}, 1), 0, 0);
}

TEST_CASE("bad arguments are refused before any gradient changes") {
  const Tensor dense = with_gradient(floats({3, 4}), at::kCPU);
  const Tensor sparse = at::zeros({2});
  sparse.mutable_grad() = floats({0, 1}).to_sparse();
  CHECK_ERROR(sl::clip_grad_norm_({dense, sparse}, 1), "clip_grad_norm_: parameters must have dense gradients");
  CHECK_ERROR(sl::clip_grad_norm_({dense, Tensor()}, 1), "parameters must be defined tensors, got none at index 1");
  CHECK_ERROR(sl::clip_grad_norm_({dense}, -1), "clip_grad_norm_: max_norm must be at least 0, got -1");
  CHECK_ERROR(sl::clip_grad_norm_({dense}, 1, 0), "clip_grad_norm_: norm_type must be above 0, got 0");
  CHECK_ERROR(sl::gradient_norms({dense}, {.names = {"a", "b"}}),
              "names must have one entry for each of the 1 parameters");
  CHECK_ERROR(sl::gradient_norms({dense, dense}, {.names = {"a", "a"}}), "each name must be used once");
  CHECK(dense.grad().equal(floats({3, 4})));
}

TEST_SUITE_END();

}  // namespace gradients_test
