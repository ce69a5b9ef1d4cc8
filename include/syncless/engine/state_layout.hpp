// Where the fields of a state lie.
#pragma once

#include <ATen/core/Tensor.h>
#include <c10/util/accumulate.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "syncless/engine/merge.hpp"
#include "syncless/engine/program.hpp"

namespace syncless::detail {

/// The most blocks that a GPU kernel may have, unless it has more groups. Each needs room for its results.
inline constexpr int64_t kMaxBlocks = 2048;

struct Field {
  enum class Kind : uint8_t {
    total,  // one, or one for each group
    table,
    kept,  // has its shape for each sample, in a buffer of its own
  };

  Kind kind;
  Merge merge;
  std::vector<int64_t> shape;

  int64_t size() const { return c10::multiply_integers(shape); }
};

/// Fields that merge alike are adjacent, so resetting or merging costs a few operations for any number.
struct StateLayout {
  StateLayout() : StateLayout(std::vector<Field>()) {}

  explicit StateLayout(const std::vector<Field>& fields) : slots(fields.size()) {
    for (const Merge merge : kMerges) {
      for (size_t i = 0; i < fields.size(); ++i) {
        if (fields[i].merge == merge) slots[i] = place(fields[i]);
      }
      ends[static_cast<size_t>(merge)] = size;
    }
  }

  at::Tensor region(const at::Tensor& values, Merge merge) const {
    const auto i = static_cast<size_t>(merge);
    return values.slice(0, i == 0 ? 0 : ends[i - 1], ends[i]);
  }

  /// A GPU kernel's working memory: counters that it leaves at zero, then every block's partial results.
  int64_t scratch_counters() const { return 1 + most_groups_; }
  int64_t scratch_size() const { return scratch_counters() + partial_slots_; }

  std::vector<int64_t> slots;  // where each field starts, or the index of its buffer
  std::array<int64_t, kMerges.size()> ends{};
  int64_t size = kUpdatesSlot + 1;
  std::vector<int64_t> kept_widths;

 private:
  int64_t place(const Field& field) {
    if (field.kind == Field::Kind::kept) {
      kept_widths.push_back(field.size());
      return static_cast<int64_t>(kept_widths.size()) - 1;
    }
    if (field.kind == Field::Kind::total) {
      const int64_t groups = field.size() / slot_count(field.merge);
      most_groups_ = std::max(most_groups_, groups);
      partial_slots_ += std::max(kMaxBlocks, groups) * slot_count(field.merge);
    }
    size += field.size();
    return size - field.size();
  }

  int64_t most_groups_ = 1;
  int64_t partial_slots_ = 0;
};

}  // namespace syncless::detail
