// Scores bootstrap resamples of the data.
#pragma once

#include <map>

#include "command/metrics.hpp"
#include "syncless/wrappers/bootstrapper.hpp"

namespace syncless::command {

class Resamples {
 public:
  /// The resamples of objects with different seeds are independent.
  Resamples(const MetricCollection& metrics, int64_t count, uint64_t seed);

  void update(const Batch& batch);

  /// Updates a metric with a batch.
  using Feed = c10::function_ref<void(AnyMetric&)>;
  /// Adds a batch that cannot be kept, so the metrics must keep no samples.
  void update(Feed feed) { feed(all_at_once_.value()); }

  /// Returns each result by its name, with a first dimension of resamples.
  std::map<std::string, at::Tensor> results() const;

 private:
  BootStrapper make(int64_t count, uint64_t round) const;

  const MetricCollection* metrics_;
  int64_t count_;
  uint64_t seed_;
  // A `BootStrapper` of a metric that keeps samples would keep them once for each resample. For such metrics the
  // batches are kept instead, and are resampled a few times at once.
  std::optional<BootStrapper> all_at_once_;
  std::vector<Batch> batches_;
};

}  // namespace syncless::command
