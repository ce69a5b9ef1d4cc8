#include "syncless/detail/runtime/metric_impl.hpp"
#include "syncless/metrics/text/bert_score.hpp"
#include "syncless/metrics/text/detail/token_matches.hpp"

namespace syncless {
namespace detail {

inline MetricDefinition define_bert_score(std::string_view name, const BERTScoreOptions& options) {
  const auto reduce = [reduction = options.reduction](NamedTensors parts) {
    const at::Tensor weight = parts.back().second;
    parts.pop_back();
    for (Results::Entry& part : parts) {
      if (reduction == Reduction::mean) part.second = part.second / weight;
      if (reduction == Reduction::none) part.second = part.second.index_select(0, places_of_nonzero(weight));
    }
    return parts;
  };
  if (options.reduction != Reduction::none) return define(name, TokenMatches(name, options), reduce);
  MetricDefinition definition =
      define(name, TokenMatches(name, options), [](const NamedTensors& parts) { return parts; });
  definition.finish = reduce;
  definition.shows_nan_in_place = true;
  return definition;
}

}  // namespace detail

SYNCLESS_API void feed_structs(AnyMetric& metric, const TokenEmbeddings& preds, const TokenEmbeddings& target,
                               const Weight& weight, bool counts) {
  metric.impl().metric_layout().spec().expect_parts(typeid(TokenEmbeddings), "TokenEmbeddings");
  const std::vector<Input> of_preds{preds.attention_mask, preds.weights};
  const std::vector<Input> of_target{target.attention_mask, target.weights};
  const Input first = detail::with_parts(preds.embeddings, of_preds);
  const Input second = detail::with_parts(target.embeddings, of_target);
  counts ? metric.update(first, second, weight) : metric.prepare(first, second, weight);
}

SYNCLESS_DEFINE(BERTScore, define_bert_score(kName, options));

}  // namespace syncless
