// Binary, multilabel and one-against-rest inputs are all read as scored labels. A scored label is a score together with
// whether its target is positive.
#pragma once

#include "syncless/detail/runtime/definition.hpp"
#include "syncless/detail/statistics/threshold_search.hpp"

namespace syncless::detail {

enum class Task : uint8_t { binary, multiclass, multilabel };

template <class Options>
inline constexpr Task kTaskOf = requires(Options options) { options.num_classes; }  ? Task::multiclass
                                : requires(Options options) { options.num_labels; } ? Task::multilabel
                                                                                    : Task::binary;

/// The options of a classification metric that describe its inputs.
struct TaskSettings {
  template <class Options>
  TaskSettings(const Options& options)
      : task(kTaskOf<Options>), ignore_index(options.ignore_index), nan_strategy(options.nan_strategy) {
    if constexpr (requires { options.from_logits; }) from_logits = options.from_logits;
    if constexpr (kTaskOf<Options> == Task::multilabel) columns = options.num_labels;
    if constexpr (kTaskOf<Options> == Task::multiclass) {
      columns = options.num_classes;
      class_dim = options.class_dim;
    }
  }

  Task task;
  int64_t columns = 1;  ///< The number of classes or labels.
  int64_t class_dim = 1;
  std::optional<int64_t> ignore_index;
  bool from_logits = false;
  NanStrategy nan_strategy;
};

/// Returns the logit of each class against the rest. Unlike a softmax in float32, it keeps confident rows apart.
inline Number one_against_rest(const Number& logit) {
  const Number top = row_max(logit);
  const Mask is_top = logit == top;
  const Number below = select(is_top, 0, exp(logit - top));
  const Number tops = row_sum(is_top);
  const Number others = row_sum(below) + (tops - select(is_top, 1, below));
  return select(is_top, 0, logit - top) - log(others);
}

/// Returns which elements of a row count. A row whose targets are all `ignore_index` is padding, and is left out.
inline Mask counted_in_row(Pass& pass, const Number& target, std::optional<int64_t> ignore_index) {
  Mask counts = pass.ignore_elements(target, ignore_index);
  if (ignore_index) pass.leave_out(!row_any(counts));
  return counts;
}

class ScoredLabelStatistic : public Statistic {
 public:
  void check(const Call& call) const override {
    if (inputs_.task == Task::binary) return call.expect_elements();
    if (inputs_.task == Task::multilabel) return call.expect_columns(inputs_.columns, "num_labels");
    call.expect_scores(inputs_.class_dim, inputs_.columns);
    call.expect_rank(kTarget, 1, "[samples, ...]");
  }

 protected:
  struct Truth {
    Mask is_positive;
    Number column;  ///< The index of the class or label.
    Number row;     ///< The row of a table that lists the negatives of each column, and then the positives.
  };

  struct ScoredLabel {
    Number score;
    Mask is_positive;
    Number column;
    Number row;
  };

  ScoredLabelStatistic(std::string_view metric, std::string_view kind, const TaskSettings& inputs)
      : Statistic(metric, inputs.nan_strategy, kind), inputs_(inputs) {
    identify("ignore_index", inputs.ignore_index);
    identify("from_logits", inputs.from_logits);
    const bool is_multiclass = inputs.task == Task::multiclass;
    is_multiclass ? use_scores(inputs.class_dim) : use_labels();
    if (inputs.task == Task::binary) return;
    const char* const columns = is_multiclass ? "num_classes" : "num_labels";
    expect_count(metric, columns, inputs.columns, is_multiclass ? 2 : 1, kMaxOutputs);
    identify(columns, inputs.columns);
    if (is_multiclass) identify("class_dim", inputs.class_dim);
  }

  const TaskSettings& inputs() const { return inputs_; }
  Scale scale(const Pass& pass) const { return scale_of(pass.input(kPreds), inputs_.from_logits); }

  Truth read_truth(Pass& pass) const {
    const bool is_multiclass = inputs_.task == Task::multiclass;
    if (inputs_.task != Task::binary)
      pass.use_rows(inputs_.class_dim, is_multiclass ? NanScope::row : NanScope::element);
    const Number target = read_target(pass, kTarget);
    pass.ignore(target, inputs_.ignore_index);
    if (inputs_.task == Task::binary) return {target == 1, 0, target};
    const Number column = class_index();
    const Mask is_positive = target == (is_multiclass ? column : 1);
    return {is_positive, column, select(is_positive, column + inputs_.columns, column)};
  }

  /// Reads the score as it is given, without checking it.
  ScoredLabel read_scored_label(Pass& pass) const {
    const Truth truth = read_truth(pass);
    return {pass.value(kPreds), truth.is_positive, truth.column, truth.row};
  }

  /// Reads a score that must be a probability. With `from_logits`, it returns the logit of that probability.
  ScoredLabel read_probability(Pass& pass) const {
    ScoredLabel scored = read_scored_label(pass);
    expect_probability(pass, scored.score);
    if (inputs_.from_logits && inputs_.task == Task::multiclass) scored.score = one_against_rest(scored.score);
    return scored;
  }

  Number read_target(Pass& pass, int input) const {
    Number target = pass.label(input);
    if (pass.input(input).dtype() != at::kBool) {
      pass.flag(bad_target_, is_not_index(target, inputs_.task == Task::multiclass ? inputs_.columns : 2));
    }
    return target;
  }

  void expect_probability(Pass& pass, const Number& score) const {
    if (!inputs_.from_logits) pass.flag(bad_probability_, is_outside(score, 0, 1));
  }

 private:
  TaskSettings inputs_;
  BadValue bad_target_ =
      bad_value(inputs_.task == Task::multiclass ? "target must be a class " + indices_below(inputs_.columns)
                                                 : "target must be 0 or 1",
                "Set ignore_index to leave out padding");
  BadValue bad_probability_ = bad_value("preds must be from 0 to 1", "Set from_logits if they are logits");
};

}  // namespace syncless::detail
