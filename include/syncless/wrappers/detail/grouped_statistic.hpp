// Keeps the fields of another statistic apart for each group. `FieldRouter` sends each term to its group.
#pragma once

#include <ATen/ops/ne.h>

#include "syncless/wrappers/detail/specs.hpp"

namespace syncless::detail {

/// Holds a call of a grouped metric as the metric inside it sees it, which is without the groups.
class UngroupedCall {
 public:
  /// `arguments` are those of the metric inside. If `groups_as_weight` is set, the groups take the weight's place.
  UngroupedCall(const Call& grouped, std::span<const std::string> arguments, bool groups_as_weight = false)
      : call_{grouped.metric, arguments, Inputs(inputs_).first(arguments.size()), grouped.takes_complex} {
    std::copy_n(grouped.inputs.begin(), arguments.size(), inputs_.begin());
    if (!groups_as_weight) inputs_[arguments.size() - 1] = grouped.inputs.back();
  }
  UngroupedCall(const UngroupedCall&) = delete;
  UngroupedCall& operator=(const UngroupedCall&) = delete;

  operator const Call&() const { return call_; }

  static constexpr size_t kMostArguments = 4;

 private:
  std::array<const Input*, kMostArguments> inputs_{};
  Call call_;
};

/// Has the fields of `inner` under the same indices, each with a first dimension of groups, and then some of its own.
class GroupedStatistic : public Statistic {
 public:
  /// Holds the state that the inner statistic would have for each group, and then for all groups together.
  struct Parts {
    StateView rows;
    at::Tensor has_data;
    at::Tensor has_nan;  ///< It has an entry for all groups together too.
    std::vector<std::any> summaries;
  };

  GroupedStatistic(std::shared_ptr<const Statistic> inner, std::vector<std::string> arguments, int64_t groups)
      : Statistic(*inner),
        inner_(std::move(inner)),
        arguments_(std::move(arguments)),
        groups_(groups),
        layout_(inner_->fields(), {}, /*wants_batch_row=*/false) {
    // A group has data if one of its fields has changed. Only built-in statistics are sure to have one that does.
    if (is_custom()) weights_ = sum("weight of each group");
    const BadValue bad_group = bad_value("groups must be whole numbers " + indices_below(groups),
                                         "Raise num_groups, or give weight 0 to what should be left out");
    nan_inputs_ = sum("NaN inputs of each group");
    use_groups({groups, groups_input(), bad_group, nan_inputs_});
  }

  std::type_index type_of_formulas() const override { return inner_->type_of_formulas(); }
  bool takes_complex() const override { return inner_->takes_complex(); }
  bool takes_any_scalars() const override { return inner_->takes_any_scalars(); }

  void check(const Call& call) const override {
    inner_->check(UngroupedCall(call, arguments_));
    call.expect_given(groups_input());
    const Input& groups = call[groups_input()];
    TORCH_CHECK_TYPE(!c10::isComplexType(groups.dtype()), call.metric, ": groups must be real, got ", groups.dtype());
    if (groups.dim() == 0) return;
    const std::vector<int64_t> shape = weight_shape(call);
    const at::IntArrayRef samples = at::IntArrayRef(shape).slice(0, shape.empty() ? 0 : 1);
    TORCH_CHECK_VALUE(groups.sizes() == samples || groups.sizes() == at::IntArrayRef(shape), call.metric,
                      ": groups must be one number, or have the shape ", samples,
                      shape.size() > 1 ? c10::str(" or ", at::IntArrayRef(shape)) : "", ", got ", groups.sizes());
  }

  std::vector<int64_t> weight_shape(const Call& call) const override {
    return inner_->weight_shape(UngroupedCall(call, arguments_));
  }

  std::optional<int64_t> spare_dimension(const Call& call, int input) const override {
    return inner_->spare_dimension(UngroupedCall(call, arguments_, input == groups_input()),
                                   std::min(input, groups_input()));
  }

  void extend(const Call& call, const Temporaries& temporaries) const override {
    inner_->extend(UngroupedCall(call, arguments_), temporaries);
    if (!layout_.covariances.empty()) temporaries.add(temporaries.allocate(weight_shape(call), at::kBool));
  }

  void accumulate(Pass& pass) const override {
    inner_->accumulate(pass);
    if (weights_ && !pass.is_empty()) pass.count(*weights_);
  }

  void add_directly(const Call& call, std::span<const Input> temporaries, const FieldValues& fields,
                    const at::Tensor& /*is_excluded*/) const override {
    if (layout_.covariances.empty()) return;
    const Input& groups = call[groups_input()];
    std::vector<int64_t> slots(fields.slots.begin(), fields.slots.end());
    for (int64_t group = 0; group < groups_; ++group) {
      at::Tensor is_excluded = temporaries.back().tensor();
      if (groups.is_tensor()) at::ne_out(is_excluded, groups.tensor().expand(is_excluded.sizes()), group);
      if (groups.is_tensor() || groups.number() == static_cast<double>(group)) {
        inner_->add_directly(UngroupedCall(call, arguments_), temporaries,
                             {{inner_->fields(), slots, fields.view, fields.first, fields.summary}},
                             groups.is_tensor() ? is_excluded : at::Tensor());
      }
      for (size_t i = 0; i < inner_->fields().size(); ++i) slots[i] += inner_->fields()[i].size();
    }
  }

  std::optional<std::string> fault(const FieldValues& fields) const override {
    return inner_->fault(fields_of(parts_of(fields), groups_));
  }

  /// Splits the fields by group, without waiting. The metrics that share this statistic share the result.
  Parts& parts_of(const FieldValues& fields) const {
    if (fields.summary.has_value()) return std::any_cast<Parts&>(fields.summary);
    const auto by_group = [&](Field field) { return fields[field].view({groups_, -1}); };
    // The second half of the rows is folded into that of all groups.
    const at::Tensor memory = at::empty({2 * groups_ * layout_.size}, fields.view.values.options());
    const StateRows rows{layout_, memory, 0, groups_};
    const StateRows spare{layout_, memory, groups_, groups_};
    StateRows{layout_, memory, 0, 2 * groups_}.clear();
    for (size_t i = 0; i < inner_->fields().size(); ++i) {
      const FieldSpec& field = inner_->fields()[i];
      if (!field.spans_groups && field.size() > 0)
        rows.columns(layout_.slots[i], layout_.slots[i] + field.size()).copy_(by_group({i}));
    }
    at::Tensor has_data = (weights_ ? by_group(*weights_).ne(0) : rows.all().ne(spare.all())).any(1);
    spare.all().copy_(rows.all());
    spare.fold();
    const at::Tensor has_nan =
        at::cat({by_group(nan_inputs_).any(1), fields[bad_values()[kNanInput.index].count].any().view(1)});
    return fields.summary.emplace<Parts>(
        Parts{{memory}, std::move(has_data), has_nan, std::vector<std::any>(groups_ + 1)});
  }

  /// Returns the inner statistic's fields for a group. The index after the last group stands for all groups.
  FieldValues fields_of(Parts& parts, int64_t group) const {
    return {{inner_->fields(), layout_.slots, parts.rows, group * layout_.size, parts.summaries[group], is_custom()}};
  }

 private:
  int groups_input() const { return static_cast<int>(arguments_.size()) - 1; }

  std::shared_ptr<const Statistic> inner_;
  std::vector<std::string> arguments_;  ///< These are the inner statistic's.
  int64_t groups_;
  StateLayout layout_;  ///< It is that of the inner statistic alone.
  std::optional<Field> weights_;
  Field nan_inputs_;
};

}  // namespace syncless::detail
