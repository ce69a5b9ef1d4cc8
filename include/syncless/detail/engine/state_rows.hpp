// Does arithmetic on whole rows of state, without waiting. On the CPU it uses plain loops, because each ATen call costs
// about a microsecond.
#pragma once

#include <ATen/ops/arange.h>
#include <ATen/ops/stack.h>

#include "syncless/detail/engine/covariance.hpp"
#include "syncless/detail/engine/kernel.hpp"
#include "syncless/detail/engine/plain_mode.hpp"

namespace syncless::detail {

/// Merges `other` into `values` in place. Moments lie along the last dimension.
inline void merge_into(const at::Tensor& values, const at::Tensor& other, Merge merge) {
  const auto columns = [](const at::Tensor& flat) {
    const std::vector<at::Tensor> c = flat.unflatten(-1, {-1, kMomentSlots}).unbind(-1);
    return std::array{c[kWeight], c[kMeanX], c[kMeanY], c[kComoment]};
  };
  switch (merge) {
    case Merge::sum: return void(values.add_(other));
    case Merge::min: return void(values.clamp_max_(other));
    case Merge::max: return void(values.clamp_min_(other));
    case Merge::moments:
      return void(values.copy_(at::stack(merge_moments(columns(values), columns(other)), -1).flatten(-2)));
  }
  TORCH_INTERNAL_ASSERT(false);
}

/// A view of adjacent rows of state in a contiguous float64 tensor.
struct StateRows {
  const StateLayout& layout;
  const at::Tensor& memory;
  int64_t first = 0;
  int64_t count = 1;

  double* data(int64_t row = 0) const {
    return static_cast<double*>(memory.mutable_data_ptr()) + (first + row) * layout.size;
  }

  at::Tensor columns(int64_t begin, int64_t end) const {
    return memory.as_strided({count, end - begin}, {layout.size, 1},
                             memory.storage_offset() + first * layout.size + begin);
  }

  at::Tensor all() const { return columns(0, layout.size); }
  at::Tensor region(Merge merge) const { return columns(layout.begin(merge), layout.end(merge)); }
  at::Tensor updates() const { return columns(kUpdatesSlot, kUpdatesSlot + 1); }
  at::Tensor clock() const { return columns(layout.clock_slot, layout.clock_slot + 1); }
  bool is_plain() const { return uses_host_loops(memory.device()); }

  /// Empties the rows. On a device, the same ATen call also zeroes the `words_after` values that follow them.
  void clear(int64_t words_after = 0) const {
    if (is_plain()) {
      double* const values = data();
      if (count == 0) return;
      std::fill_n(values, layout.size, 0);
      for (const Merge merge : {Merge::min, Merge::max})
        std::fill(values + layout.begin(merge), values + layout.end(merge), empty_value(merge));
      // Many short rows are copied in blocks, which grow for as long as they fit the first cache.
      for (int64_t done = 1, block = 1; done < count; done += block) {
        if (done * layout.size <= 1024) block = done;
        std::copy_n(values, std::min(block, count - done) * layout.size, values + done * layout.size);
      }
      return;
    }
    const PlainMode plain;
    memory.as_strided({count * layout.size + words_after}, {1}, memory.storage_offset() + first * layout.size).zero_();
    for (const Merge merge : {Merge::min, Merge::max}) {
      if (layout.has(merge)) region(merge).fill_(empty_value(merge));
    }
  }

  bool merging_allocates() const { return !layout.covariances.empty() || (layout.has(Merge::moments) && !is_plain()); }

  void merge(const StateRows& other) const {
    for (int64_t row = 0; is_plain() && row < count; ++row) merge_values(data(row), other.data(row));
    if (is_plain() && layout.covariances.empty()) return;
    const PlainMode plain;
    for (const Merge merge : kMerges) {
      if (!is_plain() && layout.has(merge)) merge_into(region(merge), other.region(merge), merge);
    }
    for (const auto& [scatter, centre, size] : layout.covariances) {
      merge_covariances(columns(scatter, scatter + size * size), columns(centre, centre + 1 + size).unsqueeze(0),
                        other.columns(centre, centre + 1 + size).unsqueeze(0));
    }
  }

  /// Merges all rows into the first, and overwrites the others as it goes.
  void fold() const {
    for (int64_t left = count; left > 1; left -= left / 2) {
      StateRows{layout, memory, first, left / 2}.merge({layout, memory, first + left - left / 2, left / 2});
    }
  }

  // The functions below work on a single row.

  /// Multiplies the weight of all data so far. Extremes and means do not depend on it.
  void fade(double factor) const {
    const int64_t moments = layout.begin(Merge::moments);
    if (is_plain()) {
      double* const values = data();
      for (int64_t i = layout.first_data_sum; i < layout.end(Merge::sum); ++i) values[i] *= factor;
      for (int64_t i = moments; i < layout.end(Merge::moments); i += kMomentSlots) {
        values[i + kWeight] *= factor;
        values[i + kComoment] *= factor;
      }
      for (const auto& covariance : layout.covariances) values[covariance.centre] *= factor;
      return;
    }
    const PlainMode plain;
    columns(layout.first_data_sum, layout.end(Merge::sum)).mul_(factor);
    for (const auto& covariance : layout.covariances) columns(covariance.centre, covariance.centre + 1).mul_(factor);
    if (layout.has(Merge::moments))
      region(Merge::moments).view({-1, kMomentSlots}).slice(1, kWeight, kMomentSlots, kComoment - kWeight).mul_(factor);
  }

  void copy_update_count(const StateRows& other) const {
    if (is_plain()) {
      data()[kUpdatesSlot] = other.data()[kUpdatesSlot];
    } else {
      updates().copy_(other.updates());
    }
  }

  /// Returns the rows of the window for the updates or samples that are numbered from `begin` to `end`, counted from
  /// this row's clock. Plain loops get no tensor, and find the rows as they copy.
  at::Tensor places_in_window(int64_t begin, int64_t end) const {
    if (is_plain()) return {};
    const at::Tensor now = clock().view(-1).to(at::kLong);
    return (begin == 0 && end == 1 ? now : at::arange(begin, end, now.options()).add_(now))
        .remainder_(layout.recency.window);
  }

  /// Copies `rows` to the window, at the places that `places_in_window` gave for the same `begin`.
  void copy_to_window(const StateRows& rows, const StateRows& window, int64_t begin, const at::Tensor& places) const {
    if (!is_plain()) return void(window.all().index_copy_(0, places, rows.all()));
    const int64_t place = (static_cast<int64_t>(data()[layout.clock_slot]) + begin) % window.count;
    const int64_t before_end = std::min(rows.count, window.count - place);
    std::copy_n(rows.data(), before_end * layout.size, window.data(place));
    std::copy_n(rows.data(before_end), (rows.count - before_end) * layout.size, window.data());
  }

  void advance_clock(int64_t samples) const {
    if (!is_plain()) return void(clock().add_(samples));
    data()[layout.clock_slot] += static_cast<double>(samples);
  }

 private:
  void merge_values(double* into, const double* from) const {
    for (int64_t i = 0; i < layout.end(Merge::sum); ++i) into[i] += from[i];
    for (const Merge merge : {Merge::min, Merge::max, Merge::moments}) {
      for (int64_t i = layout.begin(merge); i < layout.end(merge); i += slot_count(merge))
        merge_slots(merge, into + i, 1, from + i, 1);
    }
  }
};

}  // namespace syncless::detail
