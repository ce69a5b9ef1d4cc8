#include "command/resamples.hpp"

#include <ATen/ops/cat.h>
#include <c10/util/hash.h>

#include "syncless/eval/evaluate.hpp"

namespace syncless::command {

Resamples::Resamples(const MetricCollection& metrics, int64_t count, uint64_t seed)
    : metrics_(&metrics), count_(count), seed_(seed) {
  if (!metrics.keeps_samples()) all_at_once_ = make(count, 0);
}

BootStrapper Resamples::make(int64_t count, uint64_t round) const {
  const auto seed = static_cast<int64_t>(c10::twang_mix64(seed_) + round);
  return BootStrapper(*metrics_, {.num_bootstraps = count, .mean = false, .std = false, .raw = true, .seed = seed});
}

void Resamples::update(const Batch& batch) {
  if (all_at_once_) return command::update(*all_at_once_, batch);
  batches_.push_back(with_each_tensor(batch, [](const at::Tensor& tensor) { return tensor.clone(); }));
}

std::map<std::string, at::Tensor> Resamples::results() const {
  std::map<std::string, std::vector<at::Tensor>> rounds;
  const auto take = [&](const BootStrapper& resamples) {
    for (const auto& [name, raw] : resamples.compute()) rounds[name.substr(0, name.rfind(".raw"))].push_back(raw);
  };
  if (all_at_once_) take(*all_at_once_);
  constexpr int64_t kAtOnce = 10;
  for (int64_t done = 0; !all_at_once_ && done < count_; done += kAtOnce) {
    BootStrapper some = make(kAtOnce, done);
    for (const Batch& batch : batches_) command::update(some, batch);
    take(some);
  }
  std::map<std::string, at::Tensor> all;
  for (const auto& [name, parts] : rounds) all[name] = at::cat(parts).slice(0, 0, count_);
  return all;
}

}  // namespace syncless::command
