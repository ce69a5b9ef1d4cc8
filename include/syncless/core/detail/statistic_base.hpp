// The parts of a statistic that only the library uses: what the runtime reads, and hooks for unusual metrics.
#pragma once

#include <algorithm>
#include <string>
#include <typeindex>

#include "syncless/core/detail/settings.hpp"
#include "syncless/core/field.hpp"
#include "syncless/core/input.hpp"
#include "syncless/core/nan_strategy.hpp"

namespace syncless {
class Statistic;
}

namespace syncless::detail {

struct Call;
struct Temporaries;

/// A kind of bad value, with the fields that count it and the text that `compute()` reports.
struct BadValueSpec {
  Field count;
  Field first_update;
  std::string expectation;
  std::string remedy;
};

inline constexpr BadValue kNanInput{0};
inline constexpr BadValue kBadWeight{1};
inline constexpr BadValue kBadCell{2};  ///< Only a custom statistic has this one.

/// Says how a statistic keeps its fields apart for each group.
struct Grouping {
  int64_t count;
  int input;  ///< This input, which is the last before the weight, names the groups.
  BadValue bad_group;
  Field nan_inputs;  ///< It counts the NaN inputs of each group.
};

class StatisticBase {
 public:
  virtual ~StatisticBase() = default;

  /// Returns the class that has the formulas. Two custom statistics can have equal keys and different formulas.
  virtual std::type_index type_of_formulas() const { return typeid(*this); }

  /// Throws if the arguments cannot be used. It runs on every update.
  SYNCLESS_API virtual void check(const Call& call) const;

  /// Returns the shape that a weight must have for such a call, with the samples in dimension 0.
  SYNCLESS_API virtual std::vector<int64_t> weight_shape(const Call& call) const;

  /// Returns a dimension of size 1 that the input should lose, as in labels of the shape [N, 1]. It is asked only if
  /// the statistic `takes_labels`, and the earlier inputs have already lost theirs.
  SYNCLESS_API virtual std::optional<int64_t> spare_dimension(const Call& call, int input) const;

  /// Returns the text of an error in the data as a whole, which no single position shows. The fields are on the host.
  virtual std::optional<std::string> fault(const FieldValues& /*fields*/) const { return std::nullopt; }

  /// Adds tensors to the update, for a statistic that `has_temporaries`. It runs after every check.
  virtual void extend(const Call& /*call*/, const Temporaries& /*temporaries*/) const {}

  /// Adds to the fields what no formula can, with ATen calls that neither wait nor allocate. It runs after the passes.
  /// If `is_excluded` is defined, it marks the samples to leave out.
  virtual void add_directly(const Call& /*call*/, std::span<const Input> /*temporaries*/, const FieldValues& /*fields*/,
                            const at::Tensor& /*is_excluded*/) const {}

  /// Returns whether `extend` reads complex tensors.
  virtual bool takes_complex() const { return false; }

  /// Returns whether each input may be a number, a tensor of one element or absent. Formulas then see only numbers.
  virtual bool takes_any_scalars() const { return false; }

  const std::string& metric_name() const { return metric_; }
  /// Returns a text that is equal for two statistics of one type exactly when they accumulate the same.
  const std::string& key() const { return key_; }
  /// Returns the lines of the key, such as "top_k=5". Checkpoints store them.
  const std::vector<std::string>& settings() const { return settings_; }
  NanStrategy nan_strategy() const { return nan_strategy_; }
  /// If this is above 1, the inputs have this size in dimension 1, and totals are kept for each index of it.
  int64_t outputs() const { return outputs_; }
  /// Returns the dimension along which the inputs have rows, if the statistic has declared any.
  std::optional<int64_t> row_dim() const { return row_dim_; }
  /// Returns the dimension in which `preds` has a score for each class, if it may have scores.
  std::optional<int64_t> class_dim() const { return class_dim_; }
  const std::optional<ClassRows>& declared_class_rows() const { return class_rows_; }
  const std::optional<Grouping>& grouping() const { return grouping_; }
  bool keeps_covariance() const { return std::ranges::count(fields_, FieldSpec::Kind::centre, &FieldSpec::kind) > 0; }
  bool takes_labels() const { return takes_labels_; }
  /// Returns the type of the parts that an input may stand for, which is `void` if the statistic takes none.
  std::type_index type_of_parts() const { return type_of_parts_; }
  bool has_temporaries() const { return has_temporaries_; }
  bool keeps_samples() const { return keeps_samples_; }
  /// Returns whether it derives from `StatisticOf`. Its declarations and formulas are then checked, and in its key.
  bool is_custom() const { return is_custom_; }
  const std::vector<FieldSpec>& fields() const { return fields_; }
  /// Returns the name of a field of a custom statistic, in quotes.
  std::string name_of_field(Field field) const { return in_quotes(field_names_[field.index]); }
  const std::vector<BadValueSpec>& bad_values() const { return bad_values_; }

  /// Throws an error that names the metric, for a mistake in the statistic's own code.
  [[noreturn]] SYNCLESS_API void refuse(const std::string& mistake) const;

 protected:
  /// Adds an option to the key.
  template <class T>
  void identify(std::string_view option, const T& value) {
    (key_ += settings_.emplace_back(setting(option, value))) += '\n';
  }

  void use_temporaries() { has_temporaries_ = true; }
  void use_parts(std::type_index type) { type_of_parts_ = type; }

  /// Says that `target` holds labels, and that `preds` has its shape or else scores along `class_dim`.
  void use_labels(std::optional<int64_t> class_dim = std::nullopt) {
    takes_labels_ = true;
    class_dim_ = class_dim;
  }

  /// Says that `target` holds labels, and that `preds` always has scores along `class_dim`.
  void use_scores(int64_t class_dim) {
    use_labels(class_dim);
    needs_scores_ = true;
  }

  /// Gives the fields that have been declared a first dimension of groups, except those that span all groups.
  void use_groups(const Grouping& grouping) {
    identify("num_groups", grouping.count);
    grouping_ = grouping;
    fields_[grouping.nan_inputs.index].counts_bad_values = true;
    for (FieldSpec& field : fields_) {
      if (!field.spans_groups) field.shape.insert(field.shape.begin(), grouping.count);
    }
  }

  /// Declares a count of all samples so far, for `Temporaries::earlier`.
  Field sample_count() {
    return declare({.kind = FieldSpec::Kind::total, .merge = Merge::sum, .shape = {}, .spans_groups = true});
  }

  /// Declares the weight and means of a covariance. Call it right after declaring the table of its sums of products.
  Field centre(int64_t size) { return declare({FieldSpec::Kind::centre, Merge::sum, {1 + size}}); }

  /// Declares a buffer of samples that each have this shape. `read` must take any dtype from `narrowest` on.
  Field kept(std::vector<int64_t> shape, at::ScalarType narrowest = at::kFloat, bool is_read_on_host = false) {
    has_temporaries_ = keeps_samples_ = true;
    return declare({FieldSpec::Kind::kept, Merge::sum, std::move(shape), false, narrowest, is_read_on_host});
  }

  /// Declares a buffer of numbers that `read` gets on the host. It travels in one copy with the rest of the state.
  Field kept_for_host(at::ScalarType narrowest) { return kept({}, narrowest, /*is_read_on_host=*/true); }

 private:
  friend Statistic;

  SYNCLESS_API Field declare(FieldSpec field, std::string_view name = {});

  std::string metric_;
  std::string key_;
  std::vector<std::string> settings_;
  NanStrategy nan_strategy_;
  int64_t outputs_ = 1;
  const char* outputs_option_ = "";
  std::optional<int64_t> row_dim_;
  std::optional<int64_t> row_length_;
  std::optional<int64_t> class_dim_;
  std::optional<ClassRows> class_rows_;
  std::optional<Grouping> grouping_;
  std::type_index type_of_parts_ = typeid(void);
  bool takes_labels_ = false;
  bool needs_scores_ = false;
  bool has_temporaries_ = false;
  bool keeps_samples_ = false;
  bool is_custom_ = false;
  std::vector<FieldSpec> fields_;
  std::vector<std::string> field_names_;
  std::vector<BadValueSpec> bad_values_;
};

}  // namespace syncless::detail
