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
#include <vector>

#include "syncless/core/statistic.hpp"

namespace syncless::detail {

struct Track {
  struct Entry {
    std::shared_ptr<const Statistic> statistic;
    std::string metric;  // that errors name
    size_t first_field;
  };

  Track(size_t feed_index, std::vector<std::string> names) : feed(feed_index), arguments(std::move(names)) {}

  /// Returns the index of the entry, which equal statistics share.
  size_t add(const std::shared_ptr<const Statistic>& statistic, const std::string& metric) {
    const auto [found, is_new] = by_key_.try_emplace(statistic->key(), entries.size());
    if (is_new) {
      entries.push_back({statistic, metric, field_count_});
      takes_complex &= statistic->takes_complex();
      takes_labels &= statistic->takes_labels();
      takes_any_scalars &= statistic->takes_any_scalars();
      has_extras |= statistic->has_extras();
      field_count_ += statistic->fields().size();
    }
    return found->second;
  }

  /// Comes after the last `add`.
  void lay_out(Recency recency) {
    std::vector<Field> fields;
    for (const Entry& entry : entries)
      fields.insert(fields.end(), entry.statistic->fields().begin(), entry.statistic->fields().end());
    layout = std::make_shared<const StateLayout>(fields, recency);
  }

  std::span<const int64_t> slots(const Entry& entry) const {
    return std::span(layout->slots).subspan(entry.first_field, entry.statistic->fields().size());
  }

  size_t feed;
  std::vector<std::string> arguments;  // the last is the weight
  std::vector<Entry> entries;
  bool has_extras = false;
  bool takes_complex = true;
  bool takes_labels = true;
  bool takes_any_scalars = true;
  std::shared_ptr<const StateLayout> layout;

  /// Wrappers make copies of a track, such as one for each resample. They all use the first one's layout, plans and
  /// working memory.
  size_t original = 0;
  int64_t copies = 1;  // the original included

  /// Each `class_dim` that a metric of this feed has, with that metric's label. Only the feed's first track has them.
  std::map<int64_t, std::string> class_dims;

 private:
  std::map<std::string_view, size_t> by_key_;
  size_t field_count_ = 0;
};

}  // namespace syncless::detail
