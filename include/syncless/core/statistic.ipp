#include "syncless/core/statistic.hpp"
#include "syncless/detail/runtime/call.hpp"

namespace syncless {
namespace detail {

SYNCLESS_API void StatisticBase::check(const Call& call) const {
  if (!row_dim_) return outputs_ == 1 ? call.expect_elements() : call.expect_columns(outputs_, outputs_option_);
  if (!needs_scores_) {
    call.expect_rows(*row_length_, "the length of a row");
    return call.expect_weight_by_row();
  }
  call.expect_scores(*row_dim_, row_length_);
  for (int input = kTarget + 1; input + 1 < std::ssize(call.inputs); ++input) {
    call.expect_given(input);
    call.expect_same_shape(input, kTarget);
  }
}

SYNCLESS_API std::vector<int64_t> StatisticBase::weight_shape(const Call& call) const {
  return row_dim_ && !needs_scores_ ? call.shape_of_rows()
                                    : call[static_cast<int>(call.inputs.size()) - 2].sizes().vec();
}

SYNCLESS_API std::optional<int64_t> StatisticBase::spare_dimension(const Call& call, int input) const {
  const at::IntArrayRef shape = call[input].sizes();
  if (input == kTarget && class_dim_) {
    const int64_t dim = *class_dim_ + (*class_dim_ < 0 ? call[kPreds].dim() : 0);
    if (has_unit_for_classes(shape, call[kPreds].sizes(), dim)) return dim;
  }
  if (input <= kTarget && needs_scores_) return std::nullopt;
  return unit_dimension(shape, call[input == kTarget || call[kTarget].is_absent() ? kPreds : kTarget].sizes());
}

SYNCLESS_API void StatisticBase::refuse(const std::string& mistake) const {
  C10_THROW_ERROR(ValueError, metric_ + ": " + mistake);
}

SYNCLESS_API Field StatisticBase::declare(FieldSpec field, std::string_view name) {
  if (is_custom_) {
    if (std::ranges::count(field_names_, name) > 0)
      refuse("each field must have its own name, got " + in_quotes(name) + " twice");
    constexpr std::array kTotals{"sum", "min", "max", "moments"};
    const bool is_table = field.kind == FieldSpec::Kind::table;
    identify("field " + in_quotes(name),
             is_table ? "table " + spelled(field.shape) : kTotals[static_cast<size_t>(field.merge)]);
  }
  field_names_.emplace_back(name);
  fields_.push_back(std::move(field));
  return {fields_.size() - 1};
}

}  // namespace detail

SYNCLESS_API Statistic::Statistic(std::string_view metric, NanStrategy nan_strategy, std::string_view kind,
                                  bool is_custom) {
  const std::optional<double> replacement = nan_strategy.replacement();
  TORCH_CHECK_VALUE(!detail::is_nan(replacement.value_or(0)), metric,
                    ": nan_strategy must be a mode or a number to replace NaN with, got NaN");
  metric_ = metric;
  nan_strategy_ = nan_strategy;
  identify("state", kind);
  identify("nan_strategy",
           replacement ? detail::spelled(*replacement) : detail::spelled(detail::name_of(nan_strategy.mode())));
  bad_value("inputs must not be NaN, nor make the formula undefined",
            "Set nan_strategy to leave them out or replace them");
  bad_value("weight must be finite and at least 0", "Give weight 0 to what should be left out");
  if (is_custom)
    bad_value("the row and column of a cell must be whole numbers inside its table",
              "Give add_to_cell a row, a column and then the amount, and floor and clamp the first two");
  is_custom_ = is_custom;
}

SYNCLESS_API Field Statistic::total(std::string_view name, detail::Merge merge) {
  detail::FieldSpec field{detail::FieldSpec::Kind::total, merge, {}};
  if (outputs_ > 1) field.shape.push_back(outputs_);
  if (merge == detail::Merge::moments) field.shape.push_back(detail::kMomentSlots);
  return declare(std::move(field), name);
}

SYNCLESS_API Field Statistic::table(std::string_view name, int64_t rows, int64_t columns) {
  // The built-in statistics check the options behind these sizes, and name them in their errors.
  if (is_custom_) {
    const std::string table = " of the table " + detail::in_quotes(name);
    detail::expect_count(metric_, ("the rows" + table).c_str(), rows, 1, detail::kMaxClasses);
    detail::expect_count(metric_, ("the columns" + table).c_str(), columns, 1, detail::kMaxClasses);
    detail::expect_count(metric_, ("the cells" + table).c_str(), rows * columns, 1, int64_t{1} << 30);
  }
  return declare({detail::FieldSpec::Kind::table, detail::Merge::sum, {rows, columns}}, name);
}

SYNCLESS_API BadValue Statistic::bad_value(std::string expectation, std::string remedy) {
  const std::string number = std::to_string(bad_values_.size());
  bad_values_.push_back(
      {sum("bad values " + number), min("first bad update " + number), std::move(expectation), std::move(remedy)});
  fields_[bad_values_.back().count.index].counts_bad_values = true;
  for (detail::FieldSpec& field : std::span(fields_).last(2)) field.spans_groups = true;
  return {bad_values_.size() - 1};
}

SYNCLESS_API void Statistic::set_rows(int64_t dim, std::optional<int64_t> length, const char* argument) {
  if (row_dim_ || outputs_ > 1)
    refuse("a statistic may call one of class_rows, use_rows and use_outputs, got two calls");
  detail::expect_count(metric_, argument, length.value_or(1), 1, detail::kMaxClasses);
  if (is_custom_) identify("rows along dimension " + std::to_string(dim), length);
  row_dim_ = dim;
  row_length_ = length;
}

SYNCLESS_API ClassRows Statistic::class_rows(std::optional<int64_t> num_classes, const ClassRowsOptions& options) {
  set_rows(options.class_dim, num_classes, "num_classes");
  use_scores(options.class_dim);
  if (is_custom_) identify("ignored label", options.ignore_index);
  return class_rows_.emplace(ClassRows{options, target_without_score()});
}

SYNCLESS_API int64_t Statistic::use_rows(int64_t length) {
  set_rows(1, length, "the length of a row");
  return length;
}

SYNCLESS_API int64_t Statistic::use_outputs(int64_t count, const char* option) {
  if (row_dim_ || outputs_ > 1)
    refuse("a statistic may call one of class_rows, use_rows and use_outputs, got two calls");
  detail::expect_count(metric_, option, count, 1, detail::kMaxOutputs);
  identify(option, count);
  outputs_option_ = option;
  outputs_ = count;
  for (detail::FieldSpec& field : fields_) {
    if (count > 1 && field.kind == detail::FieldSpec::Kind::total) field.shape.insert(field.shape.begin(), count);
  }
  return count;
}

}  // namespace syncless
