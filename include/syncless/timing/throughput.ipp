#include <numeric>

#include "syncless/core/metric.hpp"
#include "syncless/detail/statistics/weighted_sum.hpp"
#include "syncless/timing/detail/stopwatch.hpp"
#include "syncless/timing/throughput.hpp"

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

inline Results throughput_of(const at::Tensor& count, double milliseconds) {
  const PlainMode plain;
  const at::Tensor seconds = tensor_of(milliseconds / 1000);
  return {{"per_second", count / seconds}, {"count", count}, {"seconds", seconds}};
}

}  // namespace detail

struct Throughput::Data {
  SYNCLESS_LAZY explicit Data(const Options& options)
      : items(detail::define("Throughput", detail::ItemCounts(), detail::sum_result), {"count"}),
        stopwatch("Throughput", options, [this](double ms) { milliseconds += ms; }) {}
  ~Data() noexcept {  // NOLINT(bugprone-exception-escape): A cancelled scope does not throw.
    if (step) step->cancel();
  }

  double milliseconds = 0;
  Metric items;
  detail::Stopwatch stopwatch;
  std::optional<TimedScope> step;
};

SYNCLESS_LAZY Throughput::Throughput(const Options& options) : data_(detail::make_owned<Data>(options)) {}

SYNCLESS_API void Throughput::start() {
  Data& data = detail::owned_by("Throughput", data_);
  if (data.step) data.step->cancel();
  data.step.emplace(data.stopwatch);
}

SYNCLESS_API void Throughput::update(const Input& count) {
  Data& data = detail::owned_by("Throughput", data_);
  data.items.prepare(count);  // A wrong input throws here, before anything changes.
  if (data.step && data.step->stop()) data.items.update(count);
  start();
}

SYNCLESS_API Results Throughput::compute() const {
  Data& data = detail::owned_by("Throughput", data_);
  const at::Tensor count = data.items.compute();
  data.stopwatch.finish();
  return detail::throughput_of(count, data.milliseconds);
}

SYNCLESS_API Pending<Results> Throughput::compute_async() const {
  Data& data = detail::owned_by("Throughput", data_);
  const Pending<at::Tensor> count = data.items.compute_async();
  const Pending<std::vector<double>> in_flight = data.stopwatch.snapshot();
  return {[=] { return count.ready() && in_flight.ready(); },
          [=, earlier = data.milliseconds] {
            const at::Tensor items = count.get();
            const std::vector<double> later = in_flight.get();
            return detail::throughput_of(items, std::accumulate(later.begin(), later.end(), earlier));
          }};
}

SYNCLESS_API void Throughput::reset_results() {
  Data& data = detail::owned_by("Throughput", data_);
  data.stopwatch.forget();
  data.items.reset();
  data.milliseconds = 0;
}

SYNCLESS_API void Throughput::reset() {
  reset_results();
  data_->stopwatch.reset();
  data_->step.reset();
}

}  // namespace syncless
