// Makes a statistic of a scorer, and a metric of that statistic.
#pragma once

#include "syncless/metrics/text/detail/text_statistic.hpp"

namespace syncless::detail::text {

/// `Helpers` are the shared structs that the scorer uses.
template <class Scorer, class... Helpers>
class ScoredBy : public TextStatistic {
 public:
  using Loop =
      SerialLoop<ScoreIds<Scorer>, Arena, Tokens, Sample, Numbering, IdRows, SpecialIds, IdBatch, Helpers..., Scorer>;

  /// `settings` are the names and values of the options that shape the scorer.
  template <class Options>
  ScoredBy(std::string_view metric, const Options& options, Scoring scoring, const Scorer& scorer,
           std::initializer_list<std::pair<const char*, std::string>> settings = {})
      : TextStatistic(metric, options, std::move(scoring)), scorer_(scorer) {
    for (const auto& [name, value] : settings) identify(name, value);
  }

  int64_t bytes(const Extent& extent) const override { return bytes_for(scorer_, extent); }
  void score(const Sample* forms, Arena arena, double* row) const override { scorer_.score(forms, arena, row); }

 private:
  void score_ids(const IdBatch& batch, at::Device device) const override {
    Loop(device).run({batch, scorer_}, batch.workers, 1);
  }

  Scorer scorer_;
};

/// Defines a metric whose `result` takes the sums of the rows and their weight. It is NaN without data. On the host it
/// gets plain numbers, which are several times faster than tensors.
template <class Concrete, class Function>
MetricDefinition define_text(std::string_view name, Concrete statistic, const Function& result) {
  if (statistic.keeps_samples()) return define_values(name, std::move(statistic));
  return define(name, std::move(statistic), [=](const NamedTensors& parts) {
    const auto unless_empty = [&](const auto& sums, const auto& weight) {
      return nan_unless(weight > 0, result(sums, weight));
    };
    const at::Tensor& sums = parts[0].second;
    const at::Tensor& weight = parts[1].second;
    if (!uses_host_loops(sums.device())) return unless_empty(sums, weight);
    return tensor_of(unless_empty(sums.const_data_ptr<double>(), *weight.const_data_ptr<double>()));
  });
}

/// Defines a metric with a named result for each entry of the rows, which is its mean times `scale`.
template <class Concrete>
MetricDefinition define_means(std::string_view name, Concrete statistic, std::vector<std::string> names, double scale) {
  return define(name, std::move(statistic), [names = std::move(names), scale](const NamedTensors& parts) {
    const std::vector<at::Tensor> means = (parts[0].second * scale / parts[1].second).unbind();
    NamedTensors named;
    for (size_t i = 0; i < names.size(); ++i) named.emplace_back(names[i], means[i]);
    return named;
  });
}

}  // namespace syncless::detail::text
