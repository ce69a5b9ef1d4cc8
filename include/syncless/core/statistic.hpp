// The base classes of what metrics accumulate.
#pragma once

#include "syncless/core/detail/statistic_base.hpp"

namespace syncless {

class Pass;

/// What a metric accumulates: it declares fields, and says in a formula what each update adds to them.
///
/// Resetting, merging, checkpoints and the reduction over ranks follow from the fields. A statistic holds no data and
/// never changes, so copies of a metric share it. Derive your own from `StatisticOf`, and declare its fields as data
/// members, as in `sl::Field loss = sum("loss");`.
class Statistic : public detail::StatisticBase {
 public:
  /// Says what an update adds to the fields. It does not see the data: it runs once for each combination of dtypes and
  /// ranks of the inputs, and the back ends then run the formulas that it gave to `pass`.
  virtual void accumulate(Pass& pass) const = 0;

 protected:
  /// \private `kind` says what is accumulated, and checkpoints store it.
  SYNCLESS_API Statistic(std::string_view metric, NanStrategy nan_strategy, std::string_view kind,
                         bool is_custom = false);

  /// Declares a weighted sum, which starts at 0.
  Field sum(std::string_view name) { return total(name, detail::Merge::sum); }
  /// Declares a minimum. It is infinite until there is data.
  Field min(std::string_view name) { return total(name, detail::Merge::min); }
  /// Declares a maximum. It is minus infinity until there is data.
  Field max(std::string_view name) { return total(name, detail::Merge::max); }
  /// Declares a weighted mean and covariance, which stay accurate for data far from 0. See `Moments`.
  Field moments(std::string_view name) { return total(name, detail::Merge::moments); }

  /// Declares a matrix of weighted sums, such as bins or a sum for each class. Each side has from 1 to 2^24 entries,
  /// and there are at most 2^30 cells.
  SYNCLESS_API Field table(std::string_view name, int64_t rows, int64_t columns = 1);

  /// Declares a kind of invalid input. If `Pass::flag` has met any, `compute()` throws an error with the `expectation`,
  /// such as "preds must be at least 0", and the `remedy`.
  SYNCLESS_API BadValue bad_value(std::string expectation, std::string remedy);

  /// Declares that `preds` has a row of `num_classes` scores for each label in `target`, or of any length if that is
  /// `std::nullopt`. A weight has the shape of `target`, and a label that is no class makes `compute()` throw. Read the
  /// rows with `Pass::read` or `Pass::summarize`.
  SYNCLESS_API ClassRows class_rows(std::optional<int64_t> num_classes, const ClassRowsOptions& options = {});

  /// Declares that all inputs have one shape, with rows of this length along dimension 1, over which formulas can use
  /// `row_sum` and its like. A weight has one element for each row. Returns `length`.
  SYNCLESS_API int64_t use_rows(int64_t length);

  /// Keeps each sum, minimum, maximum and set of moments apart for each index of dimension 1, which has the size
  /// `count`. A count of 1 changes nothing. Errors call it by the name `option`. Returns `count`.
  SYNCLESS_API int64_t use_outputs(int64_t count, const char* option = "num_outputs");

  /// \private
  BadValue target_without_score() {
    return bad_value("target must be the index of a score in preds", "Set ignore_index to leave out padding");
  }

 private:
  SYNCLESS_API Field total(std::string_view name, detail::Merge merge);
  SYNCLESS_API void set_rows(int64_t dim, std::optional<int64_t> length, const char* argument);
};

/// The options of a statistic that has none.
struct NoOptions {};

/// The base of a custom statistic, which `CustomMetric` turns into a metric.
///
/// `OptionsType` is an aggregate whose last line is `SYNCLESS_OPTIONS`. Its members may be numbers, enums, strings, and
/// optionals or vectors of them. Two statistics merge, or load each other's checkpoints, only if their options and
/// fields are equal. A subclass inherits the constructor, declares its fields, overrides `accumulate`, and has a const
/// method `result` that takes `FieldValues`. `CustomMetric` has an example.
template <class OptionsType = NoOptions>
class StatisticOf : public Statistic {
 public:
  /// The type of its options.
  using Options = OptionsType;

  /// The names of the arguments of `update` before the weight. A subclass may declare from one to three of its own.
  static constexpr std::array inputs{"preds", "target"};

  /// `CustomMetric` calls this. Write a constructor with these parameters to check the options.
  StatisticOf(std::string_view metric, const Options& given, NanStrategy nan_strategy)
      : Statistic(metric, nan_strategy, "custom", /*is_custom=*/true), options(given) {
    if constexpr (!std::is_empty_v<Options>) {
      static_assert(
          requires { &Options::template for_each_option<int>; },
          "syncless: options must end with SYNCLESS_OPTIONS(every, member)");
      const auto add = [&]<class T>(std::string_view name, const T& value) {
        if constexpr (!std::is_same_v<T, NanStrategy>) identify(name, value);
      };
      options.for_each_option(add);
    }
  }

  Options options;  ///< The options that the metric was made with.
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/core/statistic.ipp")
