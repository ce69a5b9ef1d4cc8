// Groups statistics so that they can share one state and one pass over the inputs.
#pragma once

#include <typeindex>

#include "syncless/core/statistic.hpp"
#include "syncless/detail/engine/state_layout.hpp"
#include "syncless/detail/runtime/scalar_fields.hpp"

namespace syncless::detail {

/// Holds the distinct statistics that get the same arguments and have the same window or decay.
struct StatisticSet {
  /// Holds one statistic, and where its fields start among those of the set.
  struct Entry {
    std::shared_ptr<const Statistic> statistic;
    std::string metric;  ///< Errors name this metric.
    size_t first_field;
  };

  StatisticSet(size_t input_set_index, std::vector<std::string> names)
      : input_set(input_set_index), arguments(std::move(names)) {}

  /// Adds a statistic unless an equal one is present, and returns the index of its entry.
  size_t add(const std::shared_ptr<const Statistic>& statistic, const std::string& metric) {
    const auto [found, is_new] = by_key_.try_emplace({statistic->type_of_formulas(), statistic->key()}, entries.size());
    if (is_new) {
      entries.push_back({statistic, metric, field_count_});
      takes_complex &= statistic->takes_complex();
      takes_labels &= statistic->takes_labels();
      takes_any_scalars &= statistic->takes_any_scalars();
      has_temporaries |= statistic->has_temporaries();
      field_count_ += statistic->fields().size();
    }
    return found->second;
  }

  /// Gives every field its place in the state. Call it once the entries and `results` are complete.
  void lay_out(Recency recency) {
    std::vector<FieldSpec> fields;
    for (const Entry& entry : entries)
      fields.insert(fields.end(), entry.statistic->fields().begin(), entry.statistic->fields().end());
    layout = std::make_shared<const StateLayout>(fields, recency, !results.empty());
  }

  std::span<const int64_t> slots(const Entry& entry) const {
    return std::span(layout->slots).subspan(entry.first_field, entry.statistic->fields().size());
  }

  size_t input_set;
  std::vector<std::string> arguments;  ///< The last argument is the weight.
  std::vector<Entry> entries;
  /// Holds the entry and the formula of each result, if a GPU can find all of them for `forward` in one kernel.
  std::vector<std::pair<size_t, ResultFormula>> results;
  bool has_temporaries = false;
  bool takes_complex = true;
  bool takes_labels = true;
  bool takes_any_scalars = true;
  std::shared_ptr<const StateLayout> layout;

  /// Wrappers make copies of a statistic set, such as one for each resample. All copies use the layout, plans and
  /// working memory of the first, which has this index.
  size_t original = 0;
  int64_t copies = 1;  ///< The count includes the original.

  /// Maps each `class_dim` among the metrics of this input set to the label of a metric that has it. It is filled only
  /// in the input set's first statistic set.
  std::map<int64_t, std::string> class_dims;

 private:
  /// Finds the entry of a statistic.
  std::map<std::pair<std::type_index, std::string_view>, size_t> by_key_;
  size_t field_count_ = 0;
};

}  // namespace syncless::detail
