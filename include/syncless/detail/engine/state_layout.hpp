// Where the fields of a state lie. Checkpoints store values in this order.
#pragma once

#include <c10/core/ScalarType.h>
#include <c10/util/accumulate.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "syncless/detail/engine/merge.hpp"
#include "syncless/detail/engine/program.hpp"

namespace syncless::detail {

/// A state on a GPU has room for the totals of this many blocks, each of which takes up to so many columns.
inline constexpr int64_t kScratchBlocks = 1024;
inline constexpr int64_t kMostBlockColumns = 8;

/// Which updates a result is about: all alike, the last `window`, or each with the weight decay^age.
struct Recency {
  int64_t window = 0;
  double decay = 1;

  bool operator==(const Recency&) const = default;
};

/// Fields that merge alike are adjacent, so resetting or merging costs a few operations for any number.
/// A state has one row of `size` values for all updates, and one more for each update in its window.
struct StateLayout {
  StateLayout(const std::vector<FieldSpec>& fields, Recency recent) : recency(recent), slots(fields.size()) {
    place_all(fields, [](const FieldSpec& field) { return field.counts_bad_values; });
    first_data_sum = size;
    for (const Merge merge : kMerges) {
      place_all(fields, [=](const FieldSpec& field) {
        return field.merge == merge && !field.counts_bad_values && field.kind != FieldSpec::Kind::centre;
      });
      bounds_[static_cast<size_t>(merge) + 1] = size;
    }
    for (size_t i = 0; i < fields.size(); ++i) {
      if (fields[i].kind != FieldSpec::Kind::centre) continue;
      slots[i] = place(fields[i]);
      covariances.push_back({slots[i - 1], slots[i], fields[i].size() - 1});
    }
  }

  int64_t begin(Merge merge) const { return bounds_[static_cast<size_t>(merge)]; }
  int64_t end(Merge merge) const { return bounds_[static_cast<size_t>(merge) + 1]; }
  bool has(Merge merge) const { return begin(merge) < end(merge); }
  int64_t rows() const { return 1 + recency.window; }

  bool keeps_samples() const { return !kept_widths.empty(); }
  /// A kept field has one buffer, or one for each update in the window.
  size_t kept_buffers() const { return kept_widths.size() * std::max<int64_t>(1, recency.window); }

  /// A GPU kernel's working memory: counters that it leaves at zero, then every block's partial results.
  int64_t scratch_counters() const { return 1 + most_groups_; }
  int64_t scratch_size() const { return scratch_counters() + partial_slots_; }

  struct Covariance {
    int64_t scatter;  // slots
    int64_t centre;
    int64_t size;
  };

  Recency recency;
  std::vector<Covariance> covariances;  // their centres come last
  std::vector<int64_t> slots;           // where each field starts, or the index of its buffer
  int64_t size = kUpdatesSlot + 1;
  int64_t first_data_sum = 0;  // the sums before it count updates and problems
  std::vector<int64_t> kept_widths;
  std::vector<size_t> kept_for_host;  // indices of the kept fields that are read on the host

 private:
  template <class Predicate>
  void place_all(const std::vector<FieldSpec>& fields, Predicate is_chosen) {
    for (size_t i = 0; i < fields.size(); ++i) {
      if (is_chosen(fields[i])) slots[i] = place(fields[i]);
    }
  }

  int64_t place(const FieldSpec& field) {
    if (field.kind == FieldSpec::Kind::kept) {
      if (field.is_read_on_host) kept_for_host.push_back(kept_widths.size());
      kept_widths.push_back(field.size());
      return static_cast<int64_t>(kept_widths.size()) - 1;
    }
    if (field.kind == FieldSpec::Kind::total) {
      const int64_t groups = field.size() / slot_count(field.merge);
      most_groups_ = std::max(most_groups_, groups);
      partial_slots_ += kScratchBlocks * std::min(groups, kMostBlockColumns) * slot_count(field.merge);
    }
    size += field.size();
    return size - field.size();
  }

  std::array<int64_t, kMerges.size() + 1> bounds_{};
  int64_t most_groups_ = 1;
  int64_t partial_slots_ = 0;
};

}  // namespace syncless::detail
