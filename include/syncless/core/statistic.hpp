// A statistic is what metrics accumulate. It declares fields and says what a batch adds to them; it holds
// no data and never changes, so metrics and their copies share it.
#pragma once

#include <ATen/core/Tensor.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "syncless/core/call.hpp"
#include "syncless/core/extras.hpp"
#include "syncless/core/fields.hpp"
#include "syncless/core/nan_strategy.hpp"
#include "syncless/core/settings.hpp"

namespace syncless::detail {

class Batch;

/// A kind of bad value. The device counts them, and `compute()` reports them.
struct Problem {
  FieldId count;
  FieldId first_update;
  std::string expectation;
  std::string remedy;
};

struct ProblemId {
  size_t index;
};

inline constexpr ProblemId kNanInput{0};
inline constexpr ProblemId kBadWeight{1};

/// For a problem's text, which is written before `count` has been checked.
inline std::string indices_below(int64_t count) {
  return "from 0 to " + std::to_string(std::max<int64_t>(count, 1) - 1);
}

class Statistic {
 public:
  virtual ~Statistic() = default;

  /// Throws if the arguments cannot be used. Runs on every update.
  virtual void check(const Call& call) const {
    if (groups_ == 1) return call.expect_elements();
    call.expect_columns(groups_, groups_option_);
  }

  /// The shape of a weight for such a call, with the samples in dimension 0.
  virtual std::vector<int64_t> weight_shape(const Call& call) const {
    return call[static_cast<int>(call.inputs.size()) - 2].sizes().vec();
  }

  /// For a statistic that `takes_labels`: a dimension of size 1 that the input should do without, as in labels of the
  /// shape [N, 1]. The inputs before it have already lost theirs.
  virtual std::optional<int64_t> spare_dimension(const Call& call, int input) const {
    const at::IntArrayRef shape = call[input].sizes();
    if (input == kTarget && class_dim_) {
      const int64_t dim = *class_dim_ + (*class_dim_ < 0 ? call[kPreds].dim() : 0);
      if (has_unit_for_classes(shape, call[kPreds].sizes(), dim)) return dim;
    }
    if (input <= kTarget && needs_scores_) return std::nullopt;
    return unit_dimension(shape, call[input == kTarget || call[kTarget].is_absent() ? kPreds : kTarget].sizes());
  }

  /// What is wrong with data that shows no fault at any one position, as the text of an error. The fields are on the
  /// host. The result functions give NaN for such data.
  virtual std::optional<std::string> fault(const Fields& /*fields*/) const { return std::nullopt; }

  /// Adds tensors to the update, for a statistic that `has_extras`. Runs after every check.
  virtual void extend(const Call& /*call*/, const Extras& /*extras*/) const {}

  /// Says what a batch adds. Runs once for each combination of dtypes and ranks.
  virtual void accumulate(Batch& batch) const = 0;

  /// Adds what no sink can, with ATen calls that neither wait nor allocate. Runs after the passes, and gets its own
  /// extras.
  virtual void add_directly(const Call& /*call*/, std::span<const Input> /*extras*/, const Fields& /*fields*/) const {}

  /// Whether its `extend` reads complex tensors.
  virtual bool takes_complex() const { return false; }

  /// Whether each input may be a number, a tensor of one element or absent. `accumulate` then sees only numbers.
  virtual bool takes_any_scalars() const { return false; }

  /// Equal for two statistics exactly when they accumulate the same.
  const std::string& key() const { return key_; }
  /// The lines of the key, such as "top_k=5".
  const std::vector<std::string>& settings() const { return settings_; }
  NanStrategy nan_strategy() const { return nan_strategy_; }
  /// If above 1, inputs have this size in dimension 1, and totals are kept for each index of it.
  int64_t groups() const { return groups_; }
  bool takes_labels() const { return takes_labels_; }

  /// The dimension in which `preds` has a score for each class, if it may have scores.
  std::optional<int64_t> class_dim() const { return class_dim_; }

  bool has_extras() const { return has_extras_; }
  bool keeps_samples() const { return keeps_samples_; }
  const std::vector<Field>& fields() const { return fields_; }
  const std::vector<Problem>& problems() const { return problems_; }

 protected:
  /// `kind` says what is accumulated. Checkpoints store it.
  Statistic(std::string_view metric, NanStrategy nan_strategy, std::string_view kind) : nan_strategy_(nan_strategy) {
    const std::optional<double> replacement = nan_strategy.replacement();
    TORCH_CHECK_VALUE(!is_nan(replacement.value_or(0)), metric,
                      ": nan_strategy must be a mode or a number to replace NaN with, got NaN");
    identify("state", kind);
    identify("nan_strategy", replacement ? spelled(*replacement) : choices(nan_strategy.mode())[nan_strategy.mode()]);
    problem("inputs must not be NaN, nor make the formula undefined",
            "Set nan_strategy to leave them out or replace them");
    problem("weight must be finite and at least 0", "Give weight 0 to what should be left out");
  }

  /// Adds an option to the key.
  template <class T>
  void identify(std::string_view option, const T& value) {
    (key_ += settings_.emplace_back(setting(option, value))) += '\n';
  }

  void use_extras() { has_extras_ = true; }

  /// Says that `target` holds labels, and that `preds` has its shape or else scores along `class_dim`.
  void use_labels(std::optional<int64_t> class_dim = std::nullopt) {
    takes_labels_ = true;
    class_dim_ = class_dim;
  }

  /// Like `use_labels`, where `preds` always holds scores.
  void use_scores(int64_t class_dim) {
    use_labels(class_dim);
    needs_scores_ = true;
  }

  /// Also changes the totals that are already declared.
  void use_groups(std::string_view metric, int64_t num_outputs, const char* option = "num_outputs") {
    expect_count(metric, option, num_outputs, 1, kMaxOutputs);
    identify(option, num_outputs);
    groups_option_ = option;
    groups_ = num_outputs;
    for (Field& declared : fields_) {
      if (declared.kind == Field::Kind::total) declared.shape = total(declared.merge).shape;
    }
  }

  FieldId field(Merge merge) { return declare(total(merge)); }

  FieldId table(int64_t rows, int64_t columns) { return declare({Field::Kind::table, Merge::sum, {rows, columns}}); }

  /// Of a covariance whose scatter is the table declared last.
  FieldId centre(int64_t size) { return declare({Field::Kind::centre, Merge::sum, {1 + size}}); }

  /// `shape` is that of one sample. Its `read` takes any dtype from `narrowest` on.
  FieldId kept(std::vector<int64_t> shape, at::ScalarType narrowest = at::kFloat) {
    use_extras();
    keeps_samples_ = true;
    return declare({Field::Kind::kept, Merge::sum, std::move(shape), /*counts_problems=*/false, narrowest});
  }

  /// Like `kept`, for a field that `read` gets on the host. It travels with the fixed-size state, in the same copy.
  FieldId kept_for_host(at::ScalarType narrowest) {
    const FieldId id = kept({}, narrowest);
    fields_[id.index].is_read_on_host = true;
    return id;
  }

  ProblemId problem(std::string expectation, std::string remedy) {
    problems_.push_back({field(Merge::sum), field(Merge::min), std::move(expectation), std::move(remedy)});
    fields_[problems_.back().count.index].counts_problems = true;
    return {problems_.size() - 1};
  }

  ProblemId target_without_score() {
    return problem("target must be the index of a score in preds", "Set ignore_index to leave out padding");
  }

 private:
  Field total(Merge merge) const {
    Field declared{Field::Kind::total, merge, {}};
    if (groups_ > 1) declared.shape.push_back(groups_);
    if (merge == Merge::moments) declared.shape.push_back(kMomentSlots);
    return declared;
  }

  FieldId declare(Field field) {
    fields_.push_back(std::move(field));
    return {fields_.size() - 1};
  }

  std::string key_;
  std::vector<std::string> settings_;
  NanStrategy nan_strategy_;
  int64_t groups_ = 1;
  const char* groups_option_ = "";
  std::optional<int64_t> class_dim_;
  bool takes_labels_ = false;
  bool needs_scores_ = false;
  bool has_extras_ = false;
  bool keeps_samples_ = false;
  std::vector<Field> fields_;
  std::vector<Problem> problems_;
};

}  // namespace syncless::detail
