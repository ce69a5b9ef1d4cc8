// Holds what `score` and `evaluate` share: their options, and all but the origin of the predictions.
#pragma once

#include "command/breakdown.hpp"
#include "command/data/dataset.hpp"
#include "command/report.hpp"

namespace syncless::command {

struct JobOptions {
  /// Adds the options to a subcommand.
  void add_to(CLI::App& subcommand);

  std::vector<std::string> files;
  std::vector<std::vector<std::string>> metrics;
  /// The name of the column or array of each argument of `update` but the first, if an option gave one.
  std::map<std::string, std::optional<std::string>> columns;
  std::optional<std::string> group_by;
  std::optional<std::string> plot;
  ReadOptions read;
  BootstrapOptions bootstrap;
  ReportOptions report;
};

/// What a run over all the data gives.
struct Outcome {
  Results metrics;
  Results timings = {};
};

class Job {
 public:
  /// `first` is the field of the predictions, or of the inputs of a model.
  Job(const JobOptions& options, Field first);

  const Metrics& metrics() const { return metrics_; }
  Dataset& data() { return data_; }

  /// Opens the data again.
  Dataset reopen() const { return {options_.files, fields_, options_.read}; }

  /// Returns the arguments of `update` for a piece, on the device of its predictions.
  Batch batch_of(const Piece& piece, const at::Tensor& preds) const;

  /// Adds a piece to the groups and the resamples.
  void break_down(const Piece& piece, const at::Tensor& preds);

  /// Calls `score_all`, which must read `data()` in pieces of `size`, update the metrics once with each, and call
  /// `break_down`. Then it draws, prints and checks the results. `predict` serves to find the place of a bad value.
  void run(c10::function_ref<Outcome()> score_all, std::optional<int64_t> size,
           c10::function_ref<at::Tensor(const Piece&)> predict);

 private:
  std::vector<Field> make_fields(Field first) const;
  void finish(const Outcome& outcome) const;

  const JobOptions& options_;
  Metrics metrics_;
  Breakdown breakdown_;
  std::vector<Field> fields_;  // They are the arguments of `update`, and then the groups if there are any.
  Dataset data_;
};

}  // namespace syncless::command
