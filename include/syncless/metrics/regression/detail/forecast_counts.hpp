// These statistics count the outcomes of forecasts, in which an event is a value that reaches a threshold.
#pragma once

#include "syncless/detail/statistics/by_sample.hpp"
#include "syncless/detail/statistics/outcomes.hpp"
#include "syncless/detail/statistics/threshold_search.hpp"

namespace syncless::detail {

class EventStatistic : public Statistic {
 protected:
  EventStatistic(std::string_view metric, NanStrategy nan_strategy, std::string_view kind, double threshold)
      : Statistic(metric, nan_strategy, kind), threshold_(threshold) {
    identify("threshold", threshold);
    TORCH_CHECK_VALUE(is_finite(threshold), metric, ": threshold must be set to a finite number, got ", threshold);
  }

  Decision decide(Pass& pass) const {
    const auto reaches = [&](int input) {
      return pass.value(input) >= scale_of(pass.input(input), false).of(threshold_);
    };
    return {reaches(kPreds), reaches(kTarget), 0};
  }

 private:
  double threshold_;
};

class EventCounts : public EventStatistic {
 public:
  EventCounts(std::string_view metric, NanStrategy nan_strategy, double threshold)
      : EventStatistic(metric, nan_strategy, "event counts", threshold) {}

  void accumulate(Pass& pass) const override {
    const Decision decision = decide(pass);
    totals_.add(pass, decision.says_positive, decision.is_positive);
  }

  Outcomes read(const FieldValues& fields) const { return totals_.read(fields); }

 private:
  OutcomeTotals totals_{{sum("tp"), sum("fp"), sum("tn"), sum("fn")}};
};

class EventsBySample : public EventStatistic {
 public:
  EventsBySample(std::string_view metric, NanStrategy nan_strategy, double threshold)
      : EventStatistic(metric, nan_strategy, "events by sample", threshold) {}

  void check(const Call& call) const override {
    call.expect_elements();
    counts_.check(call);
  }

  void extend(const Call& call, const Temporaries& temporaries) const override {
    counts_.extend(temporaries, call[kTarget].sizes());
  }
  void accumulate(Pass& pass) const override { counts_.add(pass, decide(pass).outcome()); }
  Outcomes read(const FieldValues& fields) const { return outcomes_of(fields[counts_.field]); }

 private:
  SampleCounts counts_{kept({4}), 4};
};

/// Counts the outcomes for each index of a dimension other than that of the samples.
class EventsByStep : public EventStatistic {
 public:
  EventsByStep(std::string_view metric, NanStrategy nan_strategy, double threshold, int64_t dim, int64_t steps)
      : EventStatistic(metric, nan_strategy, "events by step", threshold), dim_(dim), steps_(steps) {
    expect_count(metric, "keep_sequence_dim", dim, 0, 63);
    expect_count(metric, "sequence_length", steps, 1, kMaxClasses);
    identify("keep_sequence_dim", dim);
    identify("sequence_length", steps);
  }

  void check(const Call& call) const override {
    call.expect_elements();
    const at::IntArrayRef shape = call[kPreds].sizes();
    TORCH_CHECK_VALUE(call[kPreds].dim() > dim_ && shape[dim_] == steps_, call.metric, ": preds must have size ",
                      steps_, " (sequence_length) in dimension ", dim_, " (keep_sequence_dim), got the shape ", shape);
  }

  void accumulate(Pass& pass) const override {
    pass.use_rows(dim_, NanScope::element);
    pass.add_to_cell(counts_, class_index(), decide(pass).outcome());
  }

  Outcomes read(const FieldValues& fields) const { return outcomes_of(fields[counts_]); }

 private:
  int64_t dim_;
  int64_t steps_;
  Field counts_ = table("counts", steps_, 4);
};

}  // namespace syncless::detail
