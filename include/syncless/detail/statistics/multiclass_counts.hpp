// These statistics count predicted against true classes. Their state is two totals, O(classes) or O(classes^2).
#pragma once

#include "syncless/detail/runtime/definition.hpp"
#include "syncless/detail/statistics/by_sample.hpp"
#include "syncless/detail/statistics/outcomes.hpp"

namespace syncless::detail {

/// The options of a multiclass metric that describe its inputs.
struct ClassInputs {
  template <class Options>
  ClassInputs(const Options& options)
      : classes(options.num_classes),
        ignore_index(options.ignore_index),
        class_dim(options.class_dim),
        nan_strategy(options.nan_strategy) {
    if constexpr (requires { options.top_k; }) top_k = options.top_k;
    if constexpr (requires { options.soft_labels; }) soft_labels = options.soft_labels;
  }

  bool ignores_a_class() const { return ignore_index && *ignore_index >= 0 && *ignore_index < classes; }

  int64_t classes;
  bool takes_any_classes = false;  ///< If this is set, `classes` is only an upper bound.
  int64_t top_k = 1;
  bool soft_labels = false;
  std::optional<int64_t> ignore_index;
  int64_t class_dim;
  NanStrategy nan_strategy;
};

/// Derives all four outcomes of a class from three of its counts, and from the support of all classes.
template <class T>
OutcomesOf<T> class_outcomes(const T& support, const T& tp, const T& fp, const T& total) {
  return {tp, fp, at_least_zero(total - support - fp), support - tp};
}

/// The counts have an entry for each class along their last dimension.
inline Outcomes class_outcomes(const at::Tensor& support, const at::Tensor& tp, const at::Tensor& fp) {
  return class_outcomes(support, tp, fp, support.sum(-1, true));
}

/// The base of statistics whose `preds` are labels, or scores with one more dimension than `target`.
class MulticlassStatistic : public Statistic {
 public:
  void check(const Call& call) const override {
    const std::optional<int64_t> length = inputs_.takes_any_classes ? std::nullopt : std::optional(classes());
    if (inputs_.soft_labels) return call.expect_class_rows(inputs_.class_dim, length);
    if (call[kPreds].dim() != call[kTarget].dim()) return call.expect_scores(inputs_.class_dim, length);
    call.expect_elements();
    TORCH_CHECK_VALUE(inputs_.top_k == 1, call.metric,
                      ": preds must be scores, with one more dimension than target, for top_k = ", inputs_.top_k,
                      ", got labels of shape ", call[kPreds].sizes());
  }

  std::vector<int64_t> weight_shape(const Call& call) const override {
    return inputs_.soft_labels ? call.shape_of_rows(inputs_.class_dim) : Statistic::weight_shape(call);
  }

 protected:
  struct Guess {
    Number target;
    Number first_choice;
    Mask is_hit;  ///< It holds if the target is among the top k classes.
  };

  MulticlassStatistic(std::string_view metric, std::string_view kind, const ClassInputs& inputs,
                      int64_t most_classes = kMaxClasses)
      : Statistic(metric, inputs.nan_strategy, kind), inputs_(inputs) {
    identify("num_classes", inputs.takes_any_classes ? std::nullopt : std::optional(inputs.classes));
    identify("top_k", inputs.top_k);
    identify("ignore_index", inputs.ignore_index);
    identify("class_dim", inputs.class_dim);
    inputs.soft_labels ? identify("soft_labels", true) : use_labels(inputs.class_dim);
    expect_count(metric, "num_classes", inputs.classes, 2, most_classes);
    TORCH_CHECK_VALUE(inputs.top_k >= 1 && inputs.top_k <= inputs.classes, metric,
                      ": top_k must be from 1 to num_classes (", inputs.classes, "), got ", inputs.top_k);
  }

  const ClassInputs& inputs() const { return inputs_; }
  int64_t classes() const { return inputs_.classes; }

  Number read_target(Pass& pass, int input) const { return read_classes(pass, input, bad_target_); }
  Number read_labels(Pass& pass, int input) const { return read_classes(pass, input, bad_preds_); }

  Guess guess(Pass& pass) const {
    if (inputs_.soft_labels) return guess_for_soft_labels(pass);
    const Number target = read_target(pass, kTarget);
    pass.ignore(target, inputs_.ignore_index);
    if (pass.input(kPreds).dim() == pass.input(kTarget).dim()) {
      const Number preds = read_labels(pass, kPreds);
      return {target, preds, preds == target};
    }
    const RowSummary row = pass.scores(inputs_.class_dim);
    if (inputs_.takes_any_classes) pass.flag(no_score_, is_not_index(target, class_count()));
    return {target, row.top_class, inputs_.top_k == 1 ? row.top_class == target : row.label_rank < inputs_.top_k};
  }

 private:
  Guess guess_for_soft_labels(Pass& pass) const {
    pass.use_rows(inputs_.class_dim, NanScope::row);
    const Number scores = pass.value(kPreds);
    const Number chances = pass.value(kTarget);
    pass.flag(bad_target_, row_any(is_outside(chances, 0, 1)) || row_max(chances) == 0);
    const Number target = row_argmax(chances);
    if (inputs_.ignore_index) pass.ignore(select(row_max(chances) > 0, target, kNan), inputs_.ignore_index);
    const Number first_choice = row_argmax(scores);
    if (inputs_.top_k == 1) return {target, first_choice, first_choice == target};
    const Number own = row_max(select(class_index() == target, scores, -kInfinity));
    return {target, first_choice, row_sum(scores > own || (scores == own && class_index() < target)) < inputs_.top_k};
  }

  Number read_classes(Pass& pass, int input, BadValue if_bad) const {
    Number label = pass.label(input);
    pass.flag(if_bad, is_not_index(label, classes()));
    return label;
  }

  std::string range() const { return " must be a class " + indices_below(classes()); }

  ClassInputs inputs_;
  BadValue bad_target_ =
      inputs_.soft_labels
          ? bad_value("each row of target must be from 0 to 1, and not all 0", "Use a mask to leave out padding")
          : bad_value("target" + range(), "Raise num_classes, or set ignore_index to leave out padding");
  BadValue no_score_ = target_without_score();
  BadValue bad_preds_ =
      bad_value("preds with the shape of target" + range(), "Scores need a dimension for the classes");
};

/// Counts outcomes summed over all classes, which needs only two totals.
class Hits : public MulticlassStatistic {
 public:
  Hits(std::string_view metric, const ClassInputs& inputs)
      : MulticlassStatistic(metric, "hits (micro average)", inputs) {}

  void accumulate(Pass& pass) const override {
    pass.count(hits_, guess(pass).is_hit);
    pass.count(total_);
  }

  template <class Fields>
  OutcomesOf<ValueIn<Fields>> read(const Fields& fields) const {
    const auto hits = fields[hits_];
    const auto misses = fields[total_] - hits;
    return {hits, misses, hits + fields[total_] * static_cast<double>(classes() - 2), misses};
  }

 private:
  Field hits_ = sum("hits");
  Field total_ = sum("total");
};

/// Counts the outcomes of each class. A miss is a false positive of the class that scored highest.
class ClassCounts : public MulticlassStatistic {
 public:
  static constexpr bool kIsByClass = true;

  ClassCounts(std::string_view metric, const ClassInputs& inputs)
      : MulticlassStatistic(metric, "counts by class", inputs) {}

  void accumulate(Pass& pass) const override {
    const auto [target, first_choice, is_hit] = guess(pass);
    if (counts_pairs_) return pass.add_to_cell(by_target_, first_choice, target);
    pass.add_to_cell(by_target_, is_hit, target);
    pass.add_to_cell(false_choices_, select(is_hit, -1, 0), first_choice);
  }

  Outcomes read(const FieldValues& fields) const {
    const at::Tensor by_target = fields[by_target_];
    const at::Tensor tp = counts_pairs_ ? by_target.diagonal() : by_target[1];
    const at::Tensor fp = counts_pairs_ ? by_target.sum(1) - tp : fields[false_choices_][0];
    return class_outcomes(by_target.sum(0), tp, fp);
  }

  template <class T>
  auto read(const ScalarFields<T>& fields) const {
    const int64_t n = classes();
    const auto support = [=, this](const T& c) { return fields.sum(by_target_, c, counts_pairs_ ? n : 2, n); };
    const T total = sums_over_classes<T>(n, [&](const T& c) { return std::array{support(c)}; })[0];
    const auto of_class = [=, this](const T& c) {
      const T tp = fields.at(by_target_, counts_pairs_ ? c * (n + 1) : c + n);
      const T fp = counts_pairs_ ? fields.sum(by_target_, c * n, n) - tp : fields.at(false_choices_, c);
      return class_outcomes(support(c), tp, fp, total);
    };
    return OutcomesByClass<T, decltype(of_class)>{n, of_class};
  }

 private:
  /// With few classes, one addition to a table of pairs is faster than two additions to tables of classes.
  bool counts_pairs_ = inputs().top_k == 1 && classes() <= 64;
  /// It has a column for each target. Its rows are the first choices, or else the misses and the hits.
  Field by_target_ = table("by target", counts_pairs_ ? classes() : 2, classes());
  Field false_choices_ = table("false choices", counts_pairs_ ? 0 : 1, classes());
};

class ClassCountsBySample : public MulticlassStatistic {
 public:
  ClassCountsBySample(std::string_view metric, const ClassInputs& inputs)
      : MulticlassStatistic(metric, "counts by class and sample", inputs, kMaxClasses / 4) {
    TORCH_CHECK_VALUE(!inputs.soft_labels, metric,
                      ": multidim_average must be global with soft_labels, got samplewise");
  }

  void check(const Call& call) const override {
    MulticlassStatistic::check(call);
    counts_.check(call);
  }

  void extend(const Call& call, const Temporaries& temporaries) const override {
    counts_.extend(temporaries, call[kTarget].sizes());
  }

  void accumulate(Pass& pass) const override {
    const auto [target, first_choice, is_hit] = guess(pass);
    counts_.add(pass, select(is_hit, target + classes(), target));
    counts_.add(pass, select(is_hit, -1, first_choice + 2 * classes()));
  }

  Outcomes read(const FieldValues& fields) const {
    const std::vector<at::Tensor> counts = fields[counts_.field].unbind(1);
    return class_outcomes(counts[0] + counts[1], counts[1], counts[2]);
  }

 private:
  SampleCounts counts_{kept({3, classes()}), 3 * classes()};  ///< Its rows count misses, hits and false choices.
};

/// Counts a confusion matrix, whose rows are the true classes and whose columns are the predicted ones.
class ClassPairs : public MulticlassStatistic {
 public:
  static constexpr int64_t kMaxSide = 32768;  ///< Such a matrix takes 8 GiB.

  ClassPairs(std::string_view metric, const ClassInputs& inputs)
      : MulticlassStatistic(metric, "counts by pair of classes", inputs, kMaxSide) {}

  void accumulate(Pass& pass) const override {
    const Guess pair = guess(pass);
    pass.add_to_cell(matrix_, pair.target, pair.first_choice);
  }

  at::Tensor read(const FieldValues& fields) const { return fields[matrix_]; }
  ResultTerms read(const ScalarFields<Number>& fields) const {
    return {{classes(), classes()}, {fields.at(matrix_, class_index())}};
  }

 private:
  Field matrix_ = table("matrix", classes(), classes());
};

}  // namespace syncless::detail
