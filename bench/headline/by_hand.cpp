// What C++ users write without a library: a batch's totals from the fastest ATen calls, which check nothing.
#include <ATen/ATen.h>

#include <map>
#include <string>

#include "cases.hpp"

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

/// Takes the counts of negatives and of positives between each two thresholds, the lowest first.
Tensor roc_area(const Tensor& cells) {
  const Tensor reaching = cells.view({2, -1}).flip(1).cumsum(1).flip(1);
  const Tensor rates = reaching / reaching.slice(1, 0, 1);
  return -at::trapezoid(rates[1], rates[0]);
}

}  // namespace

Tensors results_of_totals(const Case& c, const Tensors& inputs, const Tensors& totals) {
  Tensors sums;
  for (const Tensor& total : totals) sums.push_back(total.to(at::kCPU, at::kDouble));
  if (c.kind == "weighted") return {sums[0] / sums[1]};
  if (c.kind == "trials") return {roc_area(sums[0])};
  if (c.kind == "tokens") return {(sums[0] / inputs[1].numel()).exp(), sums[1] / inputs[1].numel()};
  if (c.kind == "classes") {
    const int64_t rows = inputs[1].numel();
    return {sums[1].sum() / rows, sums[0] / rows, (2 * sums[1] / (sums[2] + sums[3])).nanmean(), sums[4] / rows};
  }
  if (c.kind == "pixels") {
    const Tensor matrix = sums[0].view({inputs[0].size(1), -1});
    return {(matrix.diag() / (matrix.sum(0) + matrix.sum(1) - matrix.diag())).nanmean()};
  }
  for (Tensor& sum : sums) sum = sum / inputs[0].numel();
  return sums;
}

Way with_aten(const Case& c, const Tensors& inputs) {
  const Totals totals_of = totals_for(c.kind);
  Tensors sums;
  for (const Tensor& total : totals_of(inputs)) sums.push_back(at::zeros_like(total));
  const auto update = [=] {
    const Tensors totals = totals_of(inputs);
    for (size_t i = 0; i < sums.size(); ++i) sums[i].add_(totals[i]);
  };
  return {"ATen", repeating(update), [=] { return results_of_totals(c, inputs, sums); }};
}

Way with_item(const Case& c, const Tensors& inputs) {
  const Totals totals_of = totals_for(c.kind);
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
  return {".item()", repeating(update), [=] { return results_of_totals(c, inputs, sums); }};
}

Way with_waiting_checks(const Case& c, const Tensors& inputs) {
  const std::string strategy = c.members[0].second.at("nan_strategy");
  const Tensor sum = at::zeros({}, inputs[0].options());
  const Tensor total_weight = at::zeros_like(sum);
  const auto update = [=, looks_for_nan = strategy != "disable"] {
    Tensor value = inputs[0];
    Tensor weight = at::ones({}).to(value.device()).expand_as(value);
    if (looks_for_nan && (value.isnan() | weight.isnan()).any().item<bool>()) {
      TORCH_CHECK(strategy != "error", "the mean met NaN");
      if (strategy == "0.0") value = value.nan_to_num(0);
      if (strategy == "warn") {
        TORCH_WARN("the mean left out NaN");
      }
      if (strategy == "warn" || strategy == "ignore") {
        const Tensor is_number = value.isnan().logical_not();
        value = value.masked_select(is_number);
        weight = weight.masked_select(is_number);
      }
    }
    sum.add_((value * weight).sum());
    total_weight.add_(weight.sum());
  };
  return {".item()", repeating(update), [=] { return Tensors{sum / total_weight}; }};
}
