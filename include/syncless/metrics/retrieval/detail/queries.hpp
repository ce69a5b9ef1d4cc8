// Retrieval has two statistics. One keeps every item with the index of its query, and the other sums the scores of
// queries that each arrive whole.
#pragma once

#include "syncless/detail/runtime/definition.hpp"
#include "syncless/metrics/retrieval/detail/grouped_items.hpp"
#include "syncless/metrics/retrieval/detail/host_queries.hpp"
#include "syncless/metrics/retrieval/detail/tensor_queries.hpp"
#include "syncless/metrics/retrieval/options.hpp"

namespace syncless::detail {

inline const char* expectation_of_queries(const QueryScore& score) {
  return score.kind == QueryScore::fall_out ? "each query must have an item that is not relevant"
                                            : "each query must have a relevant item";
}

inline void expect_no_empty_query(std::string_view metric, const QueryScore& score, EmptyTargetAction action,
                                  int64_t empty) {
  TORCH_CHECK_VALUE(empty == 0 || action != EmptyTargetAction::error, metric, ": ", expectation_of_queries(score),
                    ", which failed for ", empty, ". Set empty_target_action.");
}

/// Gives empty queries their score, and returns which queries count.
inline at::Tensor settle_empty(const ScoredQueries& queries, EmptyTargetAction action) {
  queries.values.masked_fill_(queries.needed.eq(0).unsqueeze(1), action == EmptyTargetAction::pos ? 1 : 0);
  return (action == EmptyTargetAction::skip ? queries.needed : queries.sizes).gt(0);
}

class QueryStatistic : public Statistic {
 protected:
  QueryStatistic(std::string_view metric, NanStrategy nan_strategy, std::string_view kind,
                 std::optional<int64_t> ignore_index, bool is_graded)
      : Statistic(metric, nan_strategy, kind), ignore_index_(ignore_index), is_graded_(is_graded) {
    identify("ignore_index", ignore_index);
    identify("graded", is_graded);
  }

  void check_gain(Pass& pass, const Number& gain) const {
    pass.flag(bad_target_, is_graded_ ? gain < 0 || !isfinite(gain) : is_not_index(gain, 2));
  }

  std::optional<int64_t> ignore_index_;
  bool is_graded_;

 private:
  BadValue bad_target_ = bad_value(is_graded_ ? "target must be finite and at least 0" : "target must be 0 or 1",
                                   "Set ignore_index to leave out padding");
};

/// Keeps `preds`, `target` and `indexes`, which takes 13 bytes for each float32 item with a binary target.
class KeptItems : public QueryStatistic {
 public:
  KeptItems(std::string_view metric, NanStrategy nan_strategy, std::optional<int64_t> ignore_index, bool is_graded)
      : QueryStatistic(metric, nan_strategy, "every item", ignore_index, is_graded) {}

  void check(const Call& call) const override {
    TORCH_CHECK_VALUE(
        !call[kIndexes].is_absent(), call.metric,
        ": indexes must name the query of each item, got none. For [queries, items], set the option dense");
    call.expect_elements();
    call.expect_mask();
  }

  void extend(const Call& call, const Temporaries& temporaries) const override {
    const at::IntArrayRef shape = call[kPreds].sizes();
    temporaries.add(temporaries.room(scores_, dtype_for_values(call[kPreds]), shape));
    temporaries.add(temporaries.room(gains_, is_graded_ ? dtype_for_values(call[kTarget]) : at::kChar, shape));
    // The field holds the bits of an int64, because float64 would confuse large indexes.
    const at::Tensor indexes = temporaries.room(indexes_, at::kDouble, shape).view(at::kLong);
    const Input& given = call[kIndexes];
    given.is_tensor() ? indexes.copy_(given.tensor().detach())
                      : indexes.fill_(is_finite(given.number()) ? given.number() : 0);
  }

  void accumulate(Pass& pass) const override {
    const Number gain = is_graded_ ? pass.value(kTarget) : pass.label(kTarget);
    pass.ignore(gain, ignore_index_);
    check_gain(pass, gain);
    if (is_floating(pass.input(kIndexes).dtype())) {
      const Number index = pass.label(kIndexes);
      pass.flag(bad_index_, floor(index) != index || !isfinite(index));
    }
    pass.store(pass.temporary(0), pass.value(kPreds));
    pass.store_or(pass.temporary(1), is_graded_ ? gain : gain == 1, -1);
  }

  GroupedItems read(const FieldValues& fields) const { return {fields[scores_], fields[gains_], fields[indexes_]}; }

 private:
  static constexpr int kIndexes = 2;

  Field scores_ = kept_for_host(at::kFloat);
  Field gains_ = kept_for_host(at::kChar);
  Field indexes_ = kept_for_host(at::kDouble);
  BadValue bad_index_ = bad_value("indexes must be whole numbers", "Give them as int64");
};

/// Scores each row of inputs of the shape [queries, items] at once, so that its state has a fixed size.
class QuerySums : public QueryStatistic {
 public:
  struct Summary {
    at::Tensor mean;  ///< It has an entry for each column of `ScoredQueries::values`.
    at::Tensor least;
    at::Tensor greatest;
    at::Tensor weight;
  };

  QuerySums(std::string_view metric, NanStrategy nan_strategy, std::optional<int64_t> ignore_index,
            const QueryScore& score, EmptyTargetAction action)
      : QueryStatistic(metric, nan_strategy, "query sums", ignore_index, score.has_graded_targets()),
        score_(score),
        action_(action) {
    identify("score", std::array{"precision", "recall", "hit rate", "fall-out", "R-precision", "average precision",
                                 "reciprocal rank", "NDCG", "AUROC", "curve"}[score.kind]);
    identify("top_k", score.top_k);
    identify("adaptive_k", score.adaptive_k);
    identify("max_fpr", score.max_fpr);
    identify("empty_target_action", name_of(action));
    use_temporaries();
  }

  void check(const Call& call) const override {
    call.expect_alike();
    const at::IntArrayRef shape = call[kPreds].sizes();
    TORCH_CHECK_VALUE(shape.size() == 2 && shape[1] >= 1 && shape[1] <= kLongestRow, call.metric,
                      ": preds must have the shape [queries, items], with from 1 to ", kLongestRow, " items, got ",
                      shape);
    call.weight().dim() == 2 ? call.expect_weight_like(kPreds) : call.expect_weight_by_sample();
  }

  std::vector<int64_t> weight_shape(const Call& call) const override { return call.shape_of_samples(); }

  void extend(const Call& call, const Temporaries& temporaries) const override {
    const at::Tensor scores = with_nan_replaced(call[kPreds], nan_strategy());
    at::Tensor gains = with_nan_replaced(call[kTarget], nan_strategy());
    if (ignore_index_) gains = gains.masked_fill(gains.eq(*ignore_index_), -1);
    if (call.weight().dim() == 2) gains = gains.masked_fill(call.weight().tensor().eq(0), -1);
    const ScoredQueries queries =
        uses_host_loops(scores.device()) ? score_rows(scores, gains) : score_on_device(scores, gains, score_);
    temporaries.add(settle_empty(queries, action_));
    temporaries.add(queries.needed.eq(0));
    temporaries.add(queries.values);
    temporaries.add(temporaries.allocate(queries.sizes.sizes()));
  }

  /// The first pass checks the items and finds each query's weight. The second adds the scores that `extend` found.
  void accumulate(Pass& pass) const override {
    pass.use_rows(1, NanScope::row);
    if (pass.weight().dim() == 2) pass.weigh_elements(pass.weight_index());
    pass.value(kPreds);
    const Number gain = is_graded_ ? pass.value(kTarget) : pass.label(kTarget);
    pass.ignore_elements(gain, ignore_index_);
    check_gain(pass, gain);
    const Mask counts = pass.label(pass.temporary(0)) == 1;
    if (action_ == EmptyTargetAction::error) pass.flag_row(empty_query_, counts && pass.label(pass.temporary(1)) == 1);
    pass.store_weighted(pass.temporary(3), counts);

    Pass& queries = pass.next_pass();
    queries.skip_checks();
    queries.use_weight(pass.temporary(3));
    queries.use_rows(1, NanScope::row, pass.temporary(2));
    const Number value = queries.label(pass.temporary(2));
    queries.add_to_cell(sums_, 0, class_index(), value);
    queries.add(least_, value);
    queries.add(greatest_, value);
    queries.count(weight_);
  }

  Summary read(const FieldValues& fields) const {
    return {fields[sums_][0] / fields[weight_], fields[least_], fields[greatest_], fields[weight_]};
  }

 private:
  ScoredQueries score_rows(const at::Tensor& scores, const at::Tensor& gains) const {
    std::vector<int64_t> starts(scores.size(0) + 1);
    for (int64_t i = 0; i < std::ssize(starts); ++i) starts[i] = i * scores.size(1);
    return score_on_host(scores.contiguous(), gains.contiguous(), starts, score_);
  }

  QueryScore score_;
  EmptyTargetAction action_;
  Field sums_ = table("sums", 1, score_.kind == QueryScore::curve ? 2 * score_.top_k.value_or(0) : 1);
  Field least_ = min("least");
  Field greatest_ = max("greatest");
  Field weight_ = sum("weight");
  BadValue empty_query_ = bad_value(expectation_of_queries(score_), "Set empty_target_action");
};

}  // namespace syncless::detail
