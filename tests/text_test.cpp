// The text metrics on strings, and their forms of input. The shared suite has the reference cases of token ids.
#include <list>
#include <syncless/io/checkpoint.hpp>
#include <syncless/metrics/text/strings.hpp>

#include "support/cases.hpp"

namespace {

using Lines = std::vector<std::string>;

const Lines kGuesses{"the cat sat on a mat", "es regnet  heute", "", "人人 生而 自由", "b c d e f"};
const Lines kTruths{"the cat sat on the mat", "heute regnet es", "nothing", "人人 生而 平等", "b c d e f"};

sl::MetricCollection all_text_metrics() {
  sl::MetricCollection all;
  for (const char* name : {"WordErrorRate", "CharErrorRate", "MatchErrorRate", "WordInfoLost", "WordInfoPreserved",
                           "EditDistance", "BLEUScore", "SacreBLEUScore", "CHRFScore", "TranslationEditRate",
                           "ExtendedEditDistance", "ROUGEScore", "SQuAD"})
    all.add(name, make(name));
  return all;
}

template <class Preds, class Target>
sl::Results results_of_texts(sl::AnyMetric metric, const Preds& preds, const Target& target,
                             const Tensor& weight = {}) {
  metric.update(preds, target, weight);
  return metric.results();
}

Tensor all_numbers(const sl::Results& results) {
  std::vector<Tensor> parts;
  for (const auto& part : results) parts.push_back(part.second.flatten());
  return at::cat(parts);
}

}  // namespace

TEST_SUITE_BEGIN("text");

TEST_CASE("strings give the results of jiwer, sacrebleu and rouge-score, alone and in a collection") {
  const nlohmann::json jobs = read_json(REFERENCE_CASES)["text_jobs"];
  REQUIRE(!jobs.empty());
  for (const nlohmann::json& job : jobs) {
    const Lines preds = job["preds"];
    const std::vector<Lines> target = job["target"];
    const auto first = target | std::views::transform([](const Lines& all) { return std::string_view(all[0]); });
    sl::MetricCollection together;
    std::vector<double> expected_together;
    for (const nlohmann::json& check : job["checks"]) {
      INFO(check.dump(), " on ", preds[0]);
      const sl::Metric metric = make(check["metric"], options_from(check["options"]));
      const std::vector<double> expected = check["expected"];
      if (check["takes_one_reference"]) {
        CHECK_CLOSE(all_numbers(results_of_texts(metric, preds, first)), doubles(expected), 1e-12);
        continue;
      }
      CHECK_CLOSE(all_numbers(results_of_texts(metric, preds, target)), doubles(expected), 1e-12);
      together.add(std::to_string(expected_together.size()), metric);
      expected_together.insert(expected_together.end(), expected.begin(), expected.end());
    }
    CHECK_CLOSE(all_numbers(results_of_texts(together, preds, target)), doubles(expected_together), 1e-12);
  }
}

TEST_CASE("strings may come in any container, in any batches and on any number of threads") {
  const sl::Results expected = results_of_texts(all_text_metrics(), kGuesses, kTruths);
  const std::list<std::string_view> views(kGuesses.begin(), kGuesses.end());
  CHECK_CLOSE(results_of_texts(all_text_metrics(), views, kTruths), expected, 0);

  sl::MetricCollection first = all_text_metrics();
  sl::MetricCollection second = all_text_metrics();
  first.update(Lines(), Lines());
  first.prepare(kGuesses, kTruths);
  CHECK(all_numbers(first.compute()).isnan().all().item<bool>());
  first.update(std::span(kGuesses).first(2), std::span(kTruths).first(2));
  for (size_t i = 2; i < kGuesses.size(); ++i) second.update(kGuesses[i].c_str(), kTruths[i]);
  const Folder folder;
  sl::save(second, folder / "state");
  sl::MetricCollection loaded = all_text_metrics();
  sl::load(loaded, folder / "state");
  first.merge(loaded);
  CHECK_CLOSE(first.compute(), expected, kFloat64);
  CHECK_CLOSE(first.forward(kGuesses, kTruths), expected, kFloat64);

  // Enough copies make several shares for the threads.
  Lines preds;
  Lines target;
  for (size_t i = 0; i < 4000; ++i) {
    preds.push_back(kGuesses[i % kGuesses.size()]);
    target.push_back(kTruths[i % kTruths.size()]);
  }
  const int threads = at::get_num_threads();
  at::set_num_threads(3);
  CHECK_CLOSE(results_of_texts(all_text_metrics(), preds, target), expected, kFloat64);
  target[3500] = "\xff";
  CHECK_ERROR(results_of_texts(all_text_metrics(), preds, target), "offset 0 of sample 3500");
  at::set_num_threads(threads);
}

TEST_CASE("strings take weights, groups and resamples, on any device and without a wait") {
  const Lines preds{kGuesses[0], kGuesses[0], kGuesses[3]};
  const Lines target{kTruths[0], kTruths[0], kTruths[3]};
  on_each_target([&](at::Device device) {
    sl::WordErrorRate metric;
    const Tensor weight = doubles({2, 0, 0, 1, 0}).to(device);
    const sl::SyncCounter counter;
    metric.update(kGuesses, kTruths, weight);
    metric.update(preds, target);
    CHECK(counter.count() == 0);
    CHECK(metric.device() == device);
    CHECK_CLOSE(metric.compute(), 3.0 / 15, 1e-15);
  });
  sl::Grouped grouped(sl::WordErrorRate(), {.num_groups = 2});
  grouped.update(preds, target, longs({1, 1, 0}));
  CHECK_CLOSE(grouped.compute().begin()[1].second, doubles({1.0 / 3, 1.0 / 6}), 1e-15);

  // The same draws give the same resamples of strings and of ids.
  const sl::BootStrapper resampled(sl::WordErrorRate(), {.num_bootstraps = 20, .raw = true});
  sl::BootStrapper of_ids = resampled;
  of_ids.update(longs({1, 2, 3, -1, 5, 6}).view({3, 2}), longs({1, 2, 3, 4, 7, 8}).view({3, 2}));
  CHECK_CLOSE(results_of_texts(resampled, Lines{"1 2", "3", "5 6"}, Lines{"1 2", "3 4", "7 8"}), of_ids.results(), 0);
}

TEST_CASE("BLEU takes weights for its orders, and gives sacrebleu's signature") {
  const auto bleu = [](const std::vector<double>& weights) {
    return all_numbers(results_of_texts(sl::BLEUScore({.n_gram = 3, .weights = weights}), "b c x d", "b c d"))[0];
  };
  CHECK_CLOSE(bleu({1, 2, 0}), 0.75 / 9, 1e-15);
  CHECK_CLOSE(bleu({}), 0, 0);

  sl::SacreBLEUScore metric({.tokenize = sl::BLEUTokenizer::intl, .lowercase = true});
  CHECK_ERROR(metric.signature(), "SacreBLEUScore: signature needs the number of references");
  metric.update("b", Lines{"b", "c"}, 0.3);
  CHECK(metric.signature() == "nrefs:2|case:lc|eff:no|tok:intl|smooth:exp|version:syncless-2.6.0");
  metric.update("b", "b");
  CHECK(metric.signature().starts_with("nrefs:var|"));
}

TEST_CASE("bad strings are refused, and change nothing") {
  sl::MetricCollection metrics = all_text_metrics();
  metrics.update(kGuesses, kTruths);
  const sl::Results before = metrics.compute();
  // These are a stray byte, a cut character, an overlong form, a surrogate, and a code past the last.
  for (const char* bad : {"\x80", "\xe4\xb8", "\xc0\xaf", "\xed\xa0\x80", "\xf4\x90\x80\x80"}) {
    CHECK_ERROR(metrics.update(Lines{"b", std::string("é long one") + bad}, Lines{"b", "c"}),
                "WordErrorRate: preds must be valid UTF-8, got a bad byte at offset 11 of sample 1");
  }
  CHECK_ERROR(sl::BLEUScore().update("b", Lines{"b", "\xff"}), "target must be valid UTF-8");
  CHECK_ERROR(metrics.update(kGuesses, Lines{"b"}), "target must have as many samples as preds, 5, got 1");
  CHECK_ERROR(metrics.update("b", Lines()), "must have a reference for each sample, got none for sample 0");
  CHECK_ERROR(metrics.update("b", Lines{"b", "c"}), "WordErrorRate: target must have one reference for each sample");
  CHECK_ERROR(metrics.update(kGuesses, kTruths, at::ones({4})), "weight must have one element for each of the 5");
  CHECK_CLOSE(metrics.compute(), before, 0);
  metrics = all_text_metrics();
  CHECK_ERROR(metrics.add("mse", sl::MeanSquaredError()).update("b", "b"),
              "MeanSquaredError \"mse\": preds must be a tensor or a number, got strings");
}

TEST_CASE("a text at its limit is scored, and one past it is refused") {
  const std::string longest(1 << 20, 'b');
  CHECK_CLOSE(all_numbers(results_of_texts(sl::EditDistance(), longest, "c" + longest.substr(2) + "c"))[0], 2, 0);
  CHECK_ERROR(sl::EditDistance().update(longest + 'b', "b"), "a text must have at most 1048576 tokens, got 1048577");
  CHECK_ERROR(sl::WordErrorRate().update(std::string(1 << 26, 'b'), "b"), "must have at most 67108864 bytes");
  const Tensor ids = at::zeros({1, (1 << 17) + 1}, at::kLong);
  CHECK_ERROR(sl::MatchErrorRate().update(ids, ids), "the tokens in a row of preds must be from 0 to 131072");
}

TEST_CASE("EED of long texts equals a table that is filled one cell at a time") {
  // A third of the prediction is extra, so that deletions run across the parts of a row. The id 0 is the space.
  const Tensor target = at::randint(5, {90});
  for (const int64_t length : {63, 64, 133, 135}) {
    const Tensor preds = at::cat({target.slice(0, 0, 20), at::full({45}, 7), target.slice(0, 20)}).slice(0, 0, length);
    const int64_t* const found = preds.const_data_ptr<int64_t>();
    std::vector<double> costs(length + 1, 1);
    std::vector<int> visits(length + 1);
    costs[0] = 0;
    for (const int64_t wanted : std::span(target.const_data_ptr<int64_t>(), target.numel())) {
      const std::vector<double> above = costs;
      costs[0] += 1;
      for (int64_t i = 1; i <= length; ++i)
        costs[i] = std::min({above[i - 1] + (found[i - 1] != wanted), above[i] + 1, costs[i - 1] + 0.1});
      const auto lowest = std::ranges::min_element(costs);
      ++visits[lowest - costs.begin()];
      for (const double jumped = *lowest + 6; double& cost : costs) cost = wanted == 0 ? std::min(cost, jumped) : cost;
    }
    double penalty = 0;
    for (const int count : visits) penalty += 0.25 * std::abs(count - 1);
    on_each_target([&](at::Device device) {
      sl::ExtendedEditDistance metric({.alpha = 6, .rho = 0.25, .deletion = 0.1, .word_delimiter = 0});
      metric.update(preds.unsqueeze(0).to(device), target.unsqueeze(0).to(device));
      CHECK_CLOSE(metric.compute(), (costs.back() + penalty) / (90 + penalty), 1e-15);
    });
  }
}

TEST_CASE("bad ids and options are refused") {
  const Tensor ids = longs({1, 2}).view({1, 2});
  CHECK_ERROR(sl::WordErrorRate().update(at::ones({1, 2, 9}), ids), "Take the argmax of scores first");
  CHECK_ERROR(sl::WordErrorRate().update(ids, ids.expand({1, 2, 2})), "target must have the shape [1, tokens], got");
  CHECK_ERROR(sl::CHRFScore().update(ids, ids), "token ids need a word_delimiter, or n_word_order = 0");
  sl::WordErrorRate metric({.nan_strategy = sl::NanStrategy::ignore});
  metric.update(doubles({1, 3, kNan, 2}).view({2, 2}), ids.expand({2, 2}));
  CHECK_CLOSE(metric.compute(), 0.5, 0);
  metric.update(ids * 0.5, ids);
  CHECK_ERROR(metric.compute(), "WordErrorRate: token ids must be whole numbers");

  CHECK_ERROR(sl::WordErrorRate({.blank_index = -1}), "blank_index must be at least 0, got -1");
  CHECK_ERROR(sl::EditDistance({.substitution_cost = -1}), "substitution_cost must be at least 0");
  CHECK_ERROR(sl::BLEUScore({.n_gram = 33}), "n_gram must be from 1 to 32");
  CHECK_ERROR(sl::BLEUScore({.weights = {1}}), "weights must have one entry for each of the 4 orders");
  CHECK_ERROR(sl::ExtendedEditDistance({.rho = -1}), "rho must be finite and at least 0");
  CHECK_ERROR(sl::ROUGEScore({.rouge_keys = {"rougeW"}}), "rouge_keys must be among");
  CHECK_ERROR(sl::ROUGEScore({.rouge_keys = {"rouge1", "rouge1"}}), "each key must be used once");
}

TEST_SUITE_END();
