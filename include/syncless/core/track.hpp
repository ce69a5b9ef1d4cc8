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
      entries.push_back({statistic, metric, fields_.size()});
      takes_complex &= statistic->takes_complex();
      has_extras |= statistic->has_extras();
      fields_.insert(fields_.end(), statistic->fields().begin(), statistic->fields().end());
    }
    return found->second;
  }

  /// Comes after the last `add`.
  void lay_out(Recency recency) { layout = std::make_shared<const StateLayout>(fields_, recency); }

  std::span<const int64_t> slots(const Entry& entry) const {
    return std::span(layout->slots).subspan(entry.first_field, entry.statistic->fields().size());
  }

  size_t feed;
  std::vector<std::string> arguments;  // the last is the weight
  std::vector<Entry> entries;
  bool has_extras = false;
  bool takes_complex = true;
  std::shared_ptr<const StateLayout> layout;

 private:
  std::map<std::string_view, size_t> by_key_;
  std::vector<Field> fields_;
};

}  // namespace syncless::detail
