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

template <class Sums>
auto bleu_of(const Sums& sums, const std::vector<double>& weights, Smoothing smoothing) {
  using std::exp;
  using std::pow;
  const int64_t orders = std::ssize(weights);
  const auto length_ratio = divide_or(sums[BleuScorer::kTargetLength], sums[BleuScorer::kMatches + orders], 0);
  auto score = exp(-at_least_zero(length_ratio - 1));
  auto stand_in = 0 * score + 1;  // It takes the place of the matches in an order that has none.
  for (int64_t order = 0; order < orders; ++order) {
    const double added = smoothing == Smoothing::add_one && order > 0 ? 1 : 0;
    auto matches = sums[BleuScorer::kMatches + order] + added;
    if (smoothing == Smoothing::halves) {
      stand_in = stand_in - value_or(matches == 0, stand_in / 2, 0);
      matches = matches + value_or(matches == 0, stand_in, 0);
    }
    score = score * pow(divide_or(matches, sums[BleuScorer::kMatches + orders + order] + added, 0), weights[order]);
  }
  return value_or(sums[BleuScorer::kMatches] > 0, score, 0);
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
                     [=](const auto& sums, const auto&) { return bleu_of(sums, weights, smoothing); });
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
