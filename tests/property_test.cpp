// Random sequences of calls with random inputs, against lists of samples and plain loops.
#include <c10/core/StreamGuard.h>

#include <random>
#include <syncless/io/checkpoint.hpp>

#include "support/support.hpp"

namespace property {

constexpr int64_t kClasses = 4;

struct Sample {
  std::vector<double> scores;  // one, or one for each class
  double target;
  double weight;
};

using Samples = std::vector<Sample>;

double weighted_sum(const Samples& samples, const std::function<double(const Sample&)>& term) {
  double sum = 0;
  for (const Sample& sample : samples) sum += sample.weight * term(sample);
  return sum;
}

double weighted_mean(const Samples& samples, const std::function<double(const Sample&)>& term) {
  return weighted_sum(samples, term) / weighted_sum(samples, [](const Sample&) { return 1; });
}

double first_choice(const Sample& s) {
  return double(std::max_element(s.scores.begin(), s.scores.end()) - s.scores.begin());
}

std::vector<double> binary_results(const Samples& all) {
  const double right = weighted_mean(all, [](const Sample& s) { return (s.scores[0] > 0.5) == (s.target == 1); });
  std::map<double, std::array<double, 2>> by_score;
  for (const Sample& sample : all) by_score[sample.scores[0]][sample.target == 1] += sample.weight;
  double negatives = 0;
  double ordered = 0;
  for (const auto& [score, weights] : by_score) {
    ordered += weights[1] * (negatives + weights[0] / 2);
    negatives += weights[0];
  }
  return {right, ordered / negatives / weighted_sum(all, [](const Sample& s) { return s.target; })};
}

std::vector<double> multiclass_results(const Samples& all) {
  std::vector<double> results{weighted_mean(all, [](const Sample& s) {
    double sum = 0;
    for (const double score : s.scores) sum += std::exp(score);
    return std::log(sum) - s.scores[static_cast<size_t>(s.target)];
  })};
  for (int target = 0; target < kClasses; ++target) {
    for (int choice = 0; choice < kClasses; ++choice)
      results.push_back(
          weighted_sum(all, [&](const Sample& s) { return s.target == target && first_choice(s) == choice; }));
  }
  return results;
}

std::vector<double> regression_results(const Samples& all) {
  const double squared = weighted_mean(all, [](const Sample& s) { return std::pow(s.scores[0] - s.target, 2); });
  const double mean = weighted_mean(all, [](const Sample& s) { return s.target; });
  const double variance = weighted_mean(all, [=](const Sample& s) { return std::pow(s.target - mean, 2); });
  return {squared, weighted_mean(all, [](const Sample& s) { return std::abs(s.scores[0] - s.target); }),
          variance == 0 ? kInfinity : std::sqrt(squared / variance)};
}

struct Task {
  std::vector<std::pair<std::string, std::map<std::string, std::string>>> members;
  std::vector<double> (*results)(const Samples&);
  int64_t scores;
  int64_t targets;
  bool checks_targets;
};

const std::vector<Task> kTasks{{{{"BinaryAccuracy", {}}, {"BinaryAUROC", {}}}, binary_results, 1, 2, true},
                               {{{"CrossEntropy", {}}, {"MulticlassConfusionMatrix", {{"num_classes", "4"}}}},
                                multiclass_results,
                                kClasses,
                                kClasses,
                                true},
                               {{{"MeanSquaredError", {}},
                                 {"MeanAbsoluteError", {}},
                                 {"NormalizedRootMeanSquaredError", {{"normalization", "std"}}}},
                                regression_results,
                                1,
                                4,
                                false}};

/// A collection, and what it should hold.
struct Twin {
  sl::MetricCollection metrics;
  Samples samples = {};
  bool has_nan = false;
  bool has_bad_value = false;
};

class Walk {
 public:
  Walk(uint32_t seed, at::Device device) : random_(seed), device_(device) {
    sl::MetricCollection metrics;
    for (auto [name, options] : task_.members) {
      options["nan_strategy"] = strategy_;
      metrics.add(name, make(name, options));
    }
    twins_.assign(3, {metrics});
  }

  void step() {
    const c10::MultiStreamGuard streams(device_.is_cuda() ? any_streams(random_) : std::vector<c10::Stream>());
    if (device_.is_cuda() && below(8) == 0) {
      device_.set_index(static_cast<c10::DeviceIndex>(below(static_cast<int64_t>(at::getNumGPUs()))));
      for (Twin& each : twins_) each.metrics.to(device_);
    }
    Twin& twin = twins_[below(3)];
    const Twin& other = twins_[below(3)];
    const int64_t choice = below(12);
    INFO("choice ", choice, " with ", task_.members[0].first, " and nan_strategy ", strategy_);
    if (choice < 6) {
      update(twin);
    } else if (choice == 6 && twin.samples.size() + other.samples.size() < 20'000) {
      const Samples theirs = other.samples;
      twin.metrics.merge(other.metrics);
      twin.samples.insert(twin.samples.end(), theirs.begin(), theirs.end());
      twin.has_nan |= other.has_nan;
      twin.has_bad_value |= other.has_bad_value;
    } else if (choice == 7) {
      twin = other;
    } else if (choice == 8) {
      sl::save(other.metrics, folder_ / "state");
      sl::load(twin.metrics, folder_ / "state");
      twin = {std::move(twin.metrics), other.samples, other.has_nan, other.has_bad_value};
    } else if (choice == 9) {
      CHECK_ERROR(twin.metrics.update(at::ones({3, kClasses}, device_), at::ones({5}, device_)), "must have the shape");
    } else {
      twin.metrics.reset();
      twin = {std::move(twin.metrics)};
    }
    // A check waits, and so would put the streams in order.
    if (device_.is_cuda() && below(4) != 0) return;
    for (const Twin& each : twins_) check(each);
  }

 private:
  int64_t below(int64_t count) { return static_cast<int64_t>(random_() % count); }

  template <class T>
  T one_of(const std::vector<T>& choices) {
    return choices[below(std::ssize(choices))];
  }

  /// Multiples of 1/16, which every real dtype holds.
  Tensor draw(at::IntArrayRef shape, int64_t choices, double unit, std::optional<double> bad) {
    Tensor values = at::empty(shape, at::kDouble);
    const std::span all(values.data_ptr<double>(), values.numel());
    for (double& value : all) value = unit * static_cast<double>(below(choices));
    if (bad && !all.empty()) all[below(std::ssize(all))] = *bad;
    return values;
  }

  Tensor disguised(const Tensor& values, bool is_whole) {
    std::vector<at::ScalarType> dtypes{at::kHalf, at::kBFloat16, at::kFloat, at::kDouble};
    if (is_whole) dtypes.insert(dtypes.end(), {at::kChar, at::kShort, at::kInt, at::kLong});
    if (device_.is_cuda()) dtypes = {is_whole ? at::kLong : at::kFloat};  // each mix would compile a kernel
    const Tensor converted = values.to(device_, one_of(dtypes));
    return below(2) == 0 || values.dim() == 0 ? converted : one_of(other_layouts())(converted);
  }

  void update(Twin& twin) {
    const auto rarely = [&](double value) { return below(12) == 0 ? std::optional(value) : std::nullopt; };
    std::vector<int64_t> shape{one_of<int64_t>({0, 1, 2, 7, 33, 130, 1100})};
    while (task_.checks_targets && shape[0] < 100 && shape.size() < 3 && below(2) == 0) shape.push_back(1 + below(5));
    const bool has_weight = below(2) == 0;
    const Tensor target = draw(shape, task_.targets, 1, task_.checks_targets ? rarely(9) : std::nullopt);
    const Tensor weight = has_weight ? draw(shape, 3, 1, rarely(-1)) : at::ones_like(target);
    shape.push_back(task_.scores);
    const Tensor scores = draw(shape, 17, 1.0 / 16, rarely(kNan));

    const Tensor preds = task_.scores == 1 ? scores.squeeze(-1) : scores.movedim(-1, 1).contiguous();
    twin.metrics.update(disguised(preds, false), disguised(target, true),
                        has_weight ? disguised(weight, true) : Tensor());
    for (int64_t i = 0; i < target.numel(); ++i) {
      const double* const row = scores.const_data_ptr<double>() + i * task_.scores;
      take(twin, {{row, row + task_.scores}, target.const_data_ptr<double>()[i], weight.const_data_ptr<double>()[i]});
    }
  }

  void take(Twin& twin, Sample sample) const {
    if (sample.weight == 0) return;
    const auto is_nan = [](double x) { return std::isnan(x); };
    if (strategy_ == "0.25") std::replace_if(sample.scores.begin(), sample.scores.end(), is_nan, 0.25);
    const bool has_nan = std::any_of(sample.scores.begin(), sample.scores.end(), is_nan);
    const bool is_bad = sample.weight < 0 || (!has_nan && sample.target >= static_cast<double>(task_.targets));
    twin.has_nan |= has_nan;
    twin.has_bad_value |= is_bad;
    if (!has_nan && !is_bad) twin.samples.push_back(std::move(sample));
  }

  void check(const Twin& twin) const {
    const Warnings warnings;
    if (twin.has_bad_value || (twin.has_nan && strategy_ == "error")) {
      CHECK_ERROR(twin.metrics.compute(), "which failed at");
      return;
    }
    std::vector<Tensor> parts;
    for (const auto& [name, tensor] : twin.metrics.compute()) parts.push_back(tensor.flatten());
    const Tensor expected = doubles(task_.results(twin.samples));
    if (twin.has_nan && strategy_ == "propagate") expected.fill_(kNan);
    // Results for a constant target have tests of their own.
    CHECK_CLOSE(at::cat(parts).masked_fill(expected.isinf(), kInfinity), expected, 1e-6);
    CHECK((warnings.text.find("NaN") != std::string::npos) == (twin.has_nan && strategy_ != "ignore"));
  }

  std::mt19937 random_;
  at::Device device_;
  Task task_ = one_of(kTasks);
  std::string strategy_ = one_of<std::string>({"propagate", "error", "warn", "ignore", "0.25"});
  Folder folder_;
  std::vector<Twin> twins_;
};

}  // namespace property

TEST_CASE("random calls agree with plain loops" * doctest::test_suite("property")) {
  const char* const wanted = std::getenv("SYNCLESS_WALKS");
  on_each_target([&](at::Device device) {
    for (int seed = 0; seed < (wanted == nullptr ? (device.is_cpu() ? 60 : 20) : std::stoi(wanted)); ++seed) {
      property::Walk walk(seed, device);
      for (int step = 0; step < 40; ++step) {
        INFO("seed ", seed, ", step ", step);
        walk.step();
      }
    }
  });
}
