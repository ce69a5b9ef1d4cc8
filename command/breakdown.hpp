// Scores each group and each resample, and reports them beside the overall results.
#pragma once

#include "command/resamples.hpp"

namespace syncless::command {

struct BootstrapOptions {
  /// Adds `--bootstrap`, `--confidence` and `--seed` to a subcommand.
  void add_to(CLI::App& subcommand);

  int64_t resamples = 0;  ///< With none, there are no intervals.
  double confidence = 0.95;
  uint32_t seed = 0;
};

/// The results of one group.
struct GroupResults {
  std::string name;
  Results results;
  size_t number;  ///< This is the number that `Breakdown::update` had for it.
};

class Breakdown {
 public:
  Breakdown(const Metrics& metrics, const BootstrapOptions& bootstrap);

  /// Returns how many groups fit the limits on memory.
  int64_t most_groups() const;

  /// Adds a batch. `groups` is on the host and has the number of each sample's group, or is undefined.
  void update(const Batch& batch, int64_t samples, const at::Tensor& groups);

  /// Adds a batch without groups that is not tensors, as `Resamples::update` does.
  void update(Resamples::Feed feed, int64_t samples);

  /// Returns the results of the groups that have samples, in the order of their names.
  std::vector<GroupResults> by_group(const std::vector<std::string>& names) const;

  /// Returns the numbers to report: the given results and the number of samples, each with its groups and intervals.
  /// With `row_for_each_group`, even the single numbers of groups are results of their own.
  Results summary(const Results& overall, const std::vector<GroupResults>& groups, bool row_for_each_group) const;

 private:
  /// A copy of the metrics takes about 60 KB once it is updated, so a group keeps its batches until they take as much.
  struct Group {
    void add(const Batch& batch, const MetricCollection& empty);

    std::vector<Batch> waiting;
    size_t waiting_bytes = 0;
    std::optional<MetricCollection> metrics;
    std::optional<Resamples> resamples;
    int64_t samples = 0;
  };

  std::optional<Resamples> make_resamples(uint64_t stream) const;

  const Metrics& metrics_;
  BootstrapOptions bootstrap_;
  std::optional<Resamples> resamples_;
  int64_t samples_ = 0;
  std::map<size_t, Group> groups_;
};

}  // namespace syncless::command
