// What C++ users write without a library: a batch's totals from the fastest ATen calls, which check nothing.
#include <ATen/ATen.h>

#include <map>
#include <string>

#include "module.hpp"

namespace {

using Totals = Tensors (*)(const Tensors&);

Tensor counts(const Tensor& indices, const Tensor& amounts, int64_t size) {
  return at::zeros({size}, indices.options()).scatter_add_(0, indices, amounts);
}

Tensor counts(const Tensor& indices, int64_t size) {
  return counts(indices, at::ones({1}, indices.options()).expand_as(indices), size);
}

Tensor sum_of(const Tensor& x) { return x.dim() == 0 ? x : x.sum(); }

Tensors errors(const Tensors& in) {
  const Tensor error = in[0] - in[1];
  return {error.dot(error), error.abs_().sum()};
}

Tensors classes(const Tensors& in) {
  const int64_t size = in[0].size(1);
  const Tensor best = std::get<1>(in[0].topk(5, 1));
  const Tensor hits = best.eq(in[1].unsqueeze(1));
  return {hits.sum(), counts(in[1], hits.select(1, 0).to(at::kLong), size), counts(in[1], size),
          counts(best.select(1, 0), size), at::cross_entropy_loss(in[0], in[1], {}, at::Reduction::Sum)};
}

Tensors tokens(const Tensors& in) {
  return {at::nll_loss(in[0].log_softmax(1, at::kFloat), in[1], {}, at::Reduction::Sum),
          in[0].argmax(1).eq(in[1]).sum()};
}

Tensors pixels(const Tensors& in) {
  const int64_t size = in[0].size(1);
  return {counts(std::get<1>(in[0].max(1)).add_(in[1], size).view(-1), size * size)};
}

/// As in syncless, only the nearest threshold is compared.
Tensors trials(const Tensors& in) {
  constexpr int64_t kThresholds = 200;
  const Tensor nearest = (in[0] * (kThresholds - 1)).round_();
  const Tensor cells = nearest.to(at::kLong).add_(in[0].ge(nearest / (kThresholds - 1))).add_(in[1], kThresholds + 1);
  return {counts(cells, 2 * (kThresholds + 1))};
}

Totals totals_for(const std::string& name) {
  static const std::map<std::string, Totals> all{
      {"mean", [](const Tensors& in) { return Tensors{sum_of(in[0])}; }},
      {"weighted",
       [](const Tensors& in) { return Tensors{in[0].dim() == 0 ? in[0] * in[1] : in[0].dot(in[1]), sum_of(in[1])}; }},
      {"scalars", [](const Tensors& in) { return in; }},
      {"errors", errors},
      {"classes", classes},
      {"tokens", tokens},
      {"pixels", pixels},
      {"trials", trials}};
  return all.at(name);
}

/// The second of the pair holds the sums.
std::pair<Run, Tensors> adding_on_device(const std::string& name, const Tensors& inputs) {
  const Totals totals_of = totals_for(name);
  Tensors sums;
  for (const Tensor& total : totals_of(inputs)) sums.push_back(at::zeros_like(total));
  const auto update = [=] {
    const Tensors totals = totals_of(inputs);
    for (size_t i = 0; i < sums.size(); ++i) sums[i].add_(totals[i]);
  };
  return {repeating(update), sums};
}

std::pair<Run, Tensors> adding_on_host(const std::string& name, const Tensors& inputs) {
  const Totals totals_of = totals_for(name);
  Tensors sums;
  for (const Tensor& total : totals_of(inputs))
    sums.push_back(at::zeros(total.sizes(), total.dim() == 0 ? at::kDouble : total.scalar_type()));
  const auto update = [=] {
    const Tensors totals = totals_of(inputs);
    for (size_t i = 0; i < sums.size(); ++i) {
      if (totals[i].dim() == 0) {
        *static_cast<double*>(sums[i].mutable_data_ptr()) += totals[i].item<double>();
      } else {
        sums[i].add_(totals[i].cpu());
      }
    }
  };
  return {repeating(update), sums};
}

}  // namespace

void bind_by_hand(pybind11::module_& module) {
  module.def("adding_on_device", adding_on_device);
  module.def("adding_on_host", adding_on_host);
}
