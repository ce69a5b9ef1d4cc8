// The distinct statistics that get the same arguments and have the same recency. They share one state and one pass.
#pragma once

#include <any>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <typeindex>
#include <vector>

#include "syncless/core/statistic.hpp"
#include "syncless/detail/engine/state_layout.hpp"

namespace syncless::detail {

struct StatisticSet {
  struct Entry {
    std::shared_ptr<const Statistic> statistic;
    std::string metric;  // that errors name
    size_t first_field;
  };

  StatisticSet(size_t input_set_index, std::vector<std::string> names)
      : input_set(input_set_index), arguments(std::move(names)) {}

  /// Returns the index of the entry, which equal statistics share.
  size_t add(const std::shared_ptr<const Statistic>& statistic, const std::string& metric) {
    const Statistic& added = *statistic;
    const auto [found, is_new] = by_key_.try_emplace({typeid(added), added.key()}, entries.size());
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

  /// Comes after the last `add`.
  void lay_out(Recency recency) {
    std::vector<FieldSpec> fields;
    for (const Entry& entry : entries)
      fields.insert(fields.end(), entry.statistic->fields().begin(), entry.statistic->fields().end());
    layout = std::make_shared<const StateLayout>(fields, recency);
  }

  std::span<const int64_t> slots(const Entry& entry) const {
    return std::span(layout->slots).subspan(entry.first_field, entry.statistic->fields().size());
  }

  size_t input_set;
  std::vector<std::string> arguments;  // the last is the weight
  std::vector<Entry> entries;
  bool has_temporaries = false;
  bool takes_complex = true;
  bool takes_labels = true;
  bool takes_any_scalars = true;
  std::shared_ptr<const StateLayout> layout;

  /// Wrappers make copies of a statistic set, such as one for each resample. They all use the first one's layout, plans
  /// and working memory.
  size_t original = 0;
  int64_t copies = 1;  // the original included

  /// Each `class_dim` that a metric of this input set has, with that metric's label. Only the input set's first
  /// statistic set has them.
  std::map<int64_t, std::string> class_dims;

 private:
  // Two custom statistics can have equal keys and different formulas, so their types count too.
  std::map<std::pair<std::type_index, std::string_view>, size_t> by_key_;
  size_t field_count_ = 0;
};

}  // namespace syncless::detail
