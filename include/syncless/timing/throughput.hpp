#pragma once

#include <ATen/ops/scalar_tensor.h>

#include <memory>
#include <optional>
#include <utility>

#include "syncless/core/metric.hpp"
#include "syncless/detail/statistics/weighted_sum.hpp"
#include "syncless/timing/owned.hpp"
#include "syncless/timing/stopwatch.hpp"

namespace syncless {
namespace detail {

class ItemCounts : public SumStatistic {
 public:
  ItemCounts() : SumStatistic("Throughput", NanStrategy::error, "item counts") {}

  void accumulate(Pass& pass) const override {
    const Number count = pass.value(0);
    pass.flag(bad_count_, count < 0 || !isfinite(count));
    add_term(pass, count);
  }

 private:
  BadValue bad_count_ = bad_value("count must be finite and at least 0", "Give a number of items, or a mask of them");
};

}  // namespace detail

/// Samples or tokens per second, over all the time between updates, as the device sees it.
class Throughput {
 public:
  /// `warmup` counts steps.
  using Options = TimerOptions;

  explicit Throughput(const Options& options = {}) : data_(std::make_unique<Data>(options)) {}

  /// Starts a step now, and leaves out the time since the last update. Without it the first update only starts the
  /// clock.
  void start() {
    if (data().step) data().step->cancel();
    data().step.emplace(data().stopwatch);
  }

  /// Ends a step and starts the next, without waiting. A tensor, on any one device, counts as the sum of its elements.
  void update(const Input& count) {
    data().items.prepare(count);  // throws before anything changes
    if (data().step && data().step->stop()) data().items.update(count);
    start();
  }

  /// `per_second`, `count` and `seconds`. Waits once.
  Results compute() const {
    at::Tensor count = data().items.compute();
    data().stopwatch.finish();
    const detail::PlainMode plain;
    at::Tensor seconds = at::scalar_tensor(data().milliseconds / 1000, at::kDouble);
    return Results({{"per_second", count / seconds}, {"count", count}, {"seconds", seconds}});
  }

  void reset() {
    data().stopwatch.reset();
    data().step.reset();
    data().items.reset();
    data().milliseconds = 0;
  }

 private:
  struct Data {
    explicit Data(const Options& options)
        : stopwatch("Throughput", options, [this](double ms) { milliseconds += ms; }) {}
    Data(const Data&) = delete;
    Data& operator=(const Data&) = delete;
    ~Data() noexcept {  // NOLINT(bugprone-exception-escape): a cancelled scope does not throw
      if (step) step->cancel();
    }

    double milliseconds = 0;
    Metric items{detail::define("Throughput", detail::ItemCounts(), detail::sum_result), {"count"}};
    detail::Stopwatch stopwatch;
    std::optional<TimedScope> step;
  };

  Data& data() const { return detail::owned_by("Throughput", data_); }

  std::unique_ptr<Data> data_;
};

}  // namespace syncless
