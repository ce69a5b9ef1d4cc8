// A statistic is what metrics accumulate. It declares fields and says what a batch adds to them; it holds
// no data and never changes, so metrics and their copies share it.
#pragma once

#include <ATen/core/Tensor.h>

#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "syncless/core/call.hpp"
#include "syncless/core/extras.hpp"
#include "syncless/core/fields.hpp"
#include "syncless/core/nan_strategy.hpp"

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

/// Spells options exactly, for telling equal statistics from others.
template <class T>
std::string key_part(const T& option) {
  if constexpr (std::is_convertible_v<T, std::string_view>) {
    return std::to_string(std::string_view(option).size()) + ':' + std::string(option);
  } else if constexpr (std::is_floating_point_v<T>) {
    return key_part(std::bit_cast<int64_t>(static_cast<double>(option)));
  } else if constexpr (std::is_scalar_v<T>) {
    return std::to_string(static_cast<int64_t>(option)) + ',';
  } else if constexpr (requires { option.has_value(); }) {
    return option ? key_part(*option) : "none,";
  } else {
    std::string text = "[";
    for (const auto& item : option) text += key_part(item);
    return text + "]";
  }
}

class Statistic {
 public:
  virtual ~Statistic() = default;

  /// Throws if the arguments cannot be used. Runs on every update.
  virtual void check(const Call& call) const {
    if (groups_ == 1) return call.expect_elements();
    call.expect_columns(groups_, "num_outputs");
  }

  /// Adds tensors to the update, for a statistic that `has_extras`. Runs after every check.
  virtual void extend(const Call& /*call*/, const Extras& /*extras*/) const {}

  /// Says what a batch adds. Runs once for each combination of dtypes and ranks.
  virtual void accumulate(Batch& batch) const = 0;

  /// Equal for two statistics exactly when they accumulate the same.
  const std::string& key() const { return key_; }
  NanStrategy nan_strategy() const { return nan_strategy_; }
  /// If above 1, inputs have this size in dimension 1, and totals are kept for each index of it.
  int64_t groups() const { return groups_; }
  bool has_extras() const { return has_extras_; }
  const std::vector<Field>& fields() const { return fields_; }
  const std::vector<Problem>& problems() const { return problems_; }

 protected:
  template <class... Options>
  Statistic(std::string_view metric, NanStrategy nan_strategy, std::string_view kind, const Options&... options)
      : nan_strategy_(nan_strategy) {
    TORCH_CHECK_VALUE(!is_nan(nan_strategy.replacement().value_or(0)), metric,
                      ": nan_strategy must be a mode or a number to replace NaN with, got NaN");
    identify(kind, nan_strategy.mode(), nan_strategy.replacement(), options...);
    problem("inputs must not be NaN", "Set nan_strategy to leave them out or replace them");
    problem("weight must be finite and at least 0", "Give weight 0 to what should be left out");
  }

  /// Adds options to the key.
  template <class... Options>
  void identify(const Options&... options) {
    ((key_ += key_part(options)), ...);
  }

  void use_extras() { has_extras_ = true; }

  /// Also changes the totals that are already declared.
  void use_groups(std::string_view metric, int64_t num_outputs) {
    expect_outputs(metric, num_outputs);
    identify(num_outputs);
    groups_ = num_outputs;
    for (Field& declared : fields_) {
      if (declared.kind == Field::Kind::total) declared = total(declared.merge);
    }
  }

  FieldId field(Merge merge) { return declare(total(merge)); }

  FieldId table(int64_t rows, int64_t columns) { return declare({Field::Kind::table, Merge::sum, {rows, columns}}); }

  /// `shape` is that of one sample.
  FieldId kept(std::vector<int64_t> shape) {
    use_extras();
    return declare({Field::Kind::kept, Merge::sum, std::move(shape)});
  }

  ProblemId problem(std::string expectation, std::string remedy) {
    problems_.push_back({field(Merge::sum), field(Merge::min), std::move(expectation), std::move(remedy)});
    return {problems_.size() - 1};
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
  NanStrategy nan_strategy_;
  int64_t groups_ = 1;
  bool has_extras_ = false;
  std::vector<Field> fields_;
  std::vector<Problem> problems_;
};

}  // namespace syncless::detail
