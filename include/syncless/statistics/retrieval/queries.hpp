// The two statistics of retrieval: every item with the index of its query, or sums over queries that come whole.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "syncless/core/batch.hpp"
#include "syncless/statistics/retrieval/grouped_items.hpp"
#include "syncless/statistics/retrieval/host_queries.hpp"
#include "syncless/statistics/retrieval/tensor_queries.hpp"

namespace syncless {

/// What a query without a relevant item scores; for fall-out, one without any other.
enum class EmptyTargetAction : uint8_t {
  neg,    ///< 0
  pos,    ///< 1
  skip,   ///< It is left out.
  error,  ///< `compute()` throws.
};

namespace detail {

constexpr auto choices(EmptyTargetAction /*type*/) { return std::array{"neg", "pos", "skip", "error"}; }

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

  void check_gain(Batch& batch, const Number& gain) const {
    batch.flag(bad_target_, is_graded_ ? gain < 0 || !isfinite(gain) : is_not_index(gain, 2));
  }

  std::optional<int64_t> ignore_index_;
  bool is_graded_;

 private:
  ProblemId bad_target_ = problem(is_graded_ ? "target must be finite and at least 0" : "target must be 0 or 1",
                                  "Set ignore_index to leave out padding");
};

/// The inputs are `preds`, `target` and `indexes`: 13 bytes for each float32 item with a binary target.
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

  void extend(const Call& call, const Extras& extras) const override {
    const at::IntArrayRef shape = call[kPreds].sizes();
    extras.add(extras.room(scores_, dtype_for_values(call[kPreds]), shape));
    extras.add(extras.room(gains_, is_graded_ ? dtype_for_values(call[kTarget]) : at::kChar, shape));
    // The bits of an int64, since float64 would confuse large ones.
    const at::Tensor indexes = extras.room(indexes_, at::kDouble, shape).view(at::kLong);
    const Input& given = call[kIndexes];
    given.is_tensor() ? indexes.copy_(given.tensor().detach())
                      : indexes.fill_(is_finite(given.number()) ? given.number() : 0);
  }

  void accumulate(Batch& batch) const override {
    const Number gain = is_graded_ ? batch.value(kTarget) : batch.label(kTarget);
    batch.ignore(gain, ignore_index_);
    check_gain(batch, gain);
    if (is_floating(batch.input(kIndexes).dtype())) {
      const Number index = batch.label(kIndexes);
      batch.flag(bad_index_, floor(index) != index || !isfinite(index));
    }
    batch.store(batch.extra(0), batch.value(kPreds));
    batch.store_or(batch.extra(1), is_graded_ ? gain : gain == 1, -1);
  }

  GroupedItems read(const Fields& fields) const { return {fields[scores_], fields[gains_], fields[indexes_]}; }

 private:
  static constexpr int kIndexes = 2;

  FieldId scores_ = kept_for_host(at::kFloat);
  FieldId gains_ = kept_for_host(at::kChar);
  FieldId indexes_ = kept_for_host(at::kDouble);
  ProblemId bad_index_ = problem("indexes must be whole numbers", "Give them as int64");
};

/// Of inputs of the shape [queries, items].
class QuerySums : public QueryStatistic {
 public:
  struct Summary {
    at::Tensor mean;  // for each column of `ScoredQueries::values`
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
    identify("empty_target_action", choices(action)[static_cast<size_t>(action)]);
    use_extras();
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

  void extend(const Call& call, const Extras& extras) const override {
    const at::Tensor scores = with_nan_replaced(call[kPreds], nan_strategy());
    at::Tensor gains = with_nan_replaced(call[kTarget], nan_strategy());
    if (ignore_index_) gains = gains.masked_fill(gains.eq(*ignore_index_), -1);
    if (call.weight().dim() == 2) gains = gains.masked_fill(call.weight().tensor().eq(0), -1);
    const ScoredQueries queries =
        uses_host_loops(scores.device()) ? score_rows(scores, gains) : score_on_device(scores, gains, score_);
    extras.add(settle_empty(queries, action_));
    extras.add(queries.needed.eq(0));
    extras.add(queries.values);
    extras.add(extras.temporary(queries.sizes.sizes()));
  }

  // The first pass checks the items and finds each query's weight.
  void accumulate(Batch& batch) const override {
    batch.use_rows(1, Unit::row);
    if (batch.weight().dim() == 2) batch.weigh_elements(batch.weight_index());
    batch.value(kPreds);
    const Number gain = is_graded_ ? batch.value(kTarget) : batch.label(kTarget);
    batch.ignore_elements(gain, ignore_index_);
    check_gain(batch, gain);
    const Mask counts = batch.label(batch.extra(0)) == 1;
    if (action_ == EmptyTargetAction::error) batch.flag_row(empty_query_, counts && batch.label(batch.extra(1)) == 1);
    batch.store_weighted(batch.extra(3), counts);

    Batch& queries = batch.next_pass();
    queries.skip_checks();
    queries.use_weight(batch.extra(3));
    queries.use_rows(1, Unit::row, batch.extra(2));
    const Number value = queries.derived(batch.extra(2));
    queries.add_to_cell(sums_, 0, class_index(), value);
    queries.add(least_, value);
    queries.add(greatest_, value);
    queries.count(weight_);
  }

  Summary read(const Fields& fields) const {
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
  FieldId sums_ = table(1, score_.kind == QueryScore::curve ? 2 * score_.top_k.value_or(0) : 1);
  FieldId least_ = field(Merge::min);
  FieldId greatest_ = field(Merge::max);
  FieldId weight_ = field(Merge::sum);
  ProblemId empty_query_ = problem(expectation_of_queries(score_), "Set empty_target_action");
};

}  // namespace detail
}  // namespace syncless
