// Decides where the fields of a state lie. Checkpoints store values in this order.
#pragma once

#include <c10/util/accumulate.h>

#include "syncless/detail/engine/program.hpp"

namespace syncless::detail {

/// A state on a GPU has scratch memory for the totals of this many blocks.
inline constexpr int64_t kScratchBlocks = 1024;
/// It also has this many values for the slices of rows that several blocks share.
inline constexpr int64_t kSliceSlots = 2048;
/// A block keeps totals for at most this many columns.
inline constexpr int64_t kMostBlockColumns = 8;

/// Says which data a result covers: all alike, the last `window` updates or samples, or each update with the weight
/// decay^age.
struct Recency {
  int64_t window = 0;
  double decay = 1;
  bool counts_samples = false;

  bool has_window_of_updates() const { return window > 0 && !counts_samples; }
  auto operator<=>(const Recency&) const = default;
};

/// A state has one row of `size` values for all data, and one more for each update or sample in its window. Fields that
/// merge alike are adjacent, so a reset or a merge takes a few operations however many fields there are.
struct StateLayout {
  StateLayout(const std::vector<FieldSpec>& fields, Recency recent, bool wants_batch_row)
      : recency(recent), slots(fields.size()) {
    if (recency.counts_samples) clock_slot = size++;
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
      const int64_t length = fields[i].shape.back() - 1;
      for (int64_t group = 0; group < fields[i].size() / (1 + length); ++group)
        covariances.push_back({slots[i - 1] + group * length * length, slots[i] + group * (1 + length), length});
    }
    // Kernels take the rows of samples as one table, so a row must be a whole number of cells.
    if (recency.counts_samples && has(Merge::moments)) size = (size + kMomentSlots - 1) / kMomentSlots * kMomentSlots;
    // The row doubles the state's memory. Past 32 MiB, launches are also a small part of the time of `forward`.
    constexpr int64_t kLargestBatchRow = 1 << 22;
    has_batch_row = wants_batch_row && size <= kLargestBatchRow;
  }

  int64_t begin(Merge merge) const { return bounds_[static_cast<size_t>(merge)]; }
  int64_t end(Merge merge) const { return bounds_[static_cast<size_t>(merge) + 1]; }
  bool has(Merge merge) const { return begin(merge) < end(merge); }
  int64_t rows() const { return 1 + recency.window; }

  bool keeps_samples() const { return !kept_widths.empty(); }
  /// Returns how many tensors a kept field is stored as: one, or one for each update in the window. With a window of
  /// samples there are two, and the second has their ages.
  int64_t buffers_per_field() const { return recency.counts_samples ? 2 : std::max<int64_t>(1, recency.window); }
  size_t kept_buffers() const { return kept_widths.size() * buffers_per_field(); }

  /// Scratch memory on a GPU has these parts in order: counters, which kernels leave at 0; what slices of rows have
  /// found; the totals of blocks; and the batch row.
  int64_t scratch_counters() const { return 1 + most_columns_; }
  int64_t scratch_of_blocks() const { return scratch_counters() + kSliceSlots; }
  int64_t slots_of_blocks() const { return partial_slots_; }
  int64_t scratch_batch_row() const { return scratch_of_blocks() + partial_slots_; }
  int64_t scratch_size() const { return scratch_batch_row() + (has_batch_row ? size : 0); }

  struct Covariance {
    int64_t scatter;  // This and `centre` are the first slots of those fields.
    int64_t centre;
    int64_t size;
  };

  Recency recency;
  std::vector<Covariance> covariances;  // Their centres come last in a row.
  std::vector<int64_t> slots;           // where each field starts, or the index of its buffer
  int64_t size = kUpdatesSlot + 1;
  int64_t clock_slot = kUpdatesSlot;  // It counts what the window holds: updates or samples.
  int64_t first_data_sum = 0;         // The sums before this slot count updates, samples and bad values.
  /// Says whether a GPU keeps an empty row, to which `forward` adds a batch in order to find its results.
  bool has_batch_row = false;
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
      const int64_t columns = field.size() / slot_count(field.merge);
      most_columns_ = std::max(most_columns_, columns);
      partial_slots_ += kScratchBlocks * std::min(columns, kMostBlockColumns) * slot_count(field.merge);
    }
    size += field.size();
    return size - field.size();
  }

  std::array<int64_t, kMerges.size() + 1> bounds_{};
  int64_t most_columns_ = 1;
  int64_t partial_slots_ = 0;
};

}  // namespace syncless::detail
