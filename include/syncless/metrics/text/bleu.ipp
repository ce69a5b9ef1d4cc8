#include "syncless/detail/runtime/metric_impl.hpp"
#include "syncless/metrics/text/bleu.hpp"
#include "syncless/metrics/text/detail/scorers/ngram_scorers.hpp"

namespace syncless {
namespace detail::text {

struct SignedBleuSums : BleuSums {
  using BleuSums::BleuSums;

  std::string signature;  ///< It has the part that the options decide.
};

enum class Smoothing : uint8_t { none, add_one, halves };

inline at::Tensor bleu_of(const at::Tensor& sums, const std::vector<double>& weights, Smoothing smoothing) {
  const int64_t orders = std::ssize(weights);
  const at::Tensor counts = sums.slice(0, BleuScorer::kMatches).view({2, orders}).clone();
  if (smoothing == Smoothing::add_one) counts.slice(1, 1).add_(1);
  at::Tensor matches = counts[0];
  if (smoothing == Smoothing::halves) {
    const at::Tensor is_missed = matches == 0;
    matches = at::where(is_missed, is_missed.cumsum(0, at::kLong).to(at::kDouble).neg_().exp2_(), matches);
  }
  const at::Tensor logs = divide_or(matches, counts[1], 0).log_();
  at::Tensor exponent = (1 - sums[BleuScorer::kTargetLength] / counts[1][0]).clamp_max_(0);
  for (int64_t order = 0; order < orders; ++order) {
    if (weights[order] > 0) exponent.add_(logs[order], weights[order]);
  }
  return value_or(sums[BleuScorer::kMatches] > 0, exponent.exp_(), 0);
}

template <class Options>
MetricDefinition define_bleu(std::string_view name, const Options& options, const Tokenizer& tokenizer,
                             Smoothing unless_smooth, std::string signature = {}) {
  expect_count(name, "n_gram", options.n_gram, 1, kMostOrders);
  const int orders = static_cast<int>(options.n_gram);
  const std::vector<double> weights = options.weights.empty() ? std::vector(orders, 1.0 / orders) : options.weights;
  TORCH_CHECK_VALUE(std::ssize(weights) == orders, name, ": weights must have one entry for each of the ", orders,
                    " orders (n_gram), got ", weights.size());
  for (const double weight : weights)
    TORCH_CHECK_VALUE(is_finite(weight) && weight >= 0, name, ": weights must be finite and at least 0, got ", weight);
  SignedBleuSums counts(name, options, {"n-grams of words", {tokenizer}, BleuScorer::kMatches + 2 * orders}, {orders},
                        {{"n_gram", spelled(orders)}});
  counts.signature = std::move(signature);
  const Smoothing smoothing = options.smooth ? Smoothing::add_one : unless_smooth;
  return define_text(name, std::move(counts),
                     [=](const at::Tensor& sums, const at::Tensor&) { return bleu_of(sums, weights, smoothing); });
}

inline MetricDefinition define_sacrebleu(std::string_view name, const SacreBLEUScoreOptions& options) {
  constexpr std::array kRules{Rules::words, Rules::mteval_13a, Rules::chinese, Rules::international, Rules::letters};
  return define_bleu(name, options, {kRules.at(static_cast<size_t>(options.tokenize)), options.lowercase},
                     Smoothing::halves,
                     c10::str("case:", options.lowercase ? "lc" : "mixed", "|eff:no|tok:", name_of(options.tokenize),
                              "|smooth:", options.smooth ? "add-k[1.00]" : "exp", "|version:syncless-2.6.0"));
}

SYNCLESS_API std::string signature_of(const AnyMetric& metric, size_t member) {
  const PlainMode plain;
  const MetricLayout& layout = metric.impl().metric_layout();
  const auto& counts = static_cast<const SignedBleuSums&>(*layout.spec().members[member].definition.statistic);
  const std::vector<StateView> views = metric.impl().state().views();
  std::any summary;
  const NamedTensors parts = counts.read(layout.fields(member, views[layout.set_of(member)], false, summary));
  const at::Tensor means = (parts[0].second / parts[1].second).cpu();
  const double mean = means[BleuScorer::kReferences].item<double>();
  TORCH_CHECK(is_finite(mean), counts.metric_name(), ": signature needs the number of references, got no samples");
  const bool varies = means[BleuScorer::kSquaredReferences].item<double>() > mean * mean * (1 + 1e-11);
  return c10::str("nrefs:", varies ? "var" : spelled(std::llround(mean)), '|', counts.signature);
}

}  // namespace detail::text

SYNCLESS_DEFINE(BLEUScore, text::define_bleu(kName, options, {text::Rules::words}, text::Smoothing::none));
SYNCLESS_DEFINE(SacreBLEUScore, text::define_sacrebleu(kName, options));

SYNCLESS_API std::string SacreBLEUScore::signature() const { return detail::text::signature_of(*this, 0); }

}  // namespace syncless
