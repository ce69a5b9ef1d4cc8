// Checks that loaded tensors fit a metric's layout, so that no later call reads out of bounds.
#pragma once

#include "syncless/detail/runtime/metric_layout.hpp"

namespace syncless::detail {

inline size_t stored_tensor_count(const MetricLayout& metric_layout) {
  size_t count = 0;
  for (const StatisticSet& set : metric_layout.sets()) count += 1 + set.layout->kept_buffers();
  return count;
}

/// Checks that each statistic's buffers are of a wide enough dtype and hold the same whole number of samples. `buffers`
/// has one tensor for each kept field of the set.
inline void expect_whole_samples(const StatisticSet& set, std::span<const at::Tensor> buffers) {
  for (const StatisticSet::Entry& entry : set.entries) {
    std::optional<int64_t> samples;
    for (size_t i = 0; i < entry.statistic->fields().size(); ++i) {
      const FieldSpec& field = entry.statistic->fields()[i];
      if (field.kind != FieldSpec::Kind::kept) continue;
      const at::Tensor& buffer = buffers[set.slots(entry)[i]];
      const int64_t values = buffer.numel();
      TORCH_CHECK_VALUE(values == 0 || c10::elementSize(buffer.scalar_type()) >= c10::elementSize(field.narrowest),
                        entry.metric, ": a stored field must be of ", field.narrowest, " or wider, got ",
                        buffer.scalar_type());
      samples = samples.value_or(values / field.size());
      TORCH_CHECK_VALUE(values == *samples * field.size(), entry.metric, ": a stored field must have ",
                        *samples * field.size(), " values for ", *samples, " samples, got ", values);
    }
  }
}

/// Checks that the ages of a window of samples describe its buffers, and agree among the fields of each statistic.
/// `buffers` has the values of each kept field, and then their ages.
inline void expect_ages(const StatisticSet& set, std::span<const at::Tensor> buffers) {
  const StateLayout& layout = *set.layout;
  for (const StatisticSet::Entry& entry : set.entries) {
    at::Tensor earlier;
    for (size_t i = 0; i < entry.statistic->fields().size(); ++i) {
      if (entry.statistic->fields()[i].kind != FieldSpec::Kind::kept) continue;
      const int64_t field = set.slots(entry)[i];
      const at::Tensor& ages = buffers[layout.kept_widths.size() + field];
      if (!ages.is_cpu()) continue;
      const int64_t entries = buffers[field].numel() / layout.kept_widths[field];
      TORCH_CHECK_VALUE(
          ages.scalar_type() == at::kDouble &&
              SampleAges::entries_of(doubles_in(ages), layout.recency.window) == static_cast<double>(entries) &&
              (!earlier.defined() || ages.equal(earlier)),
          entry.metric, ": the stored ages must describe the ", entries, " stored entries, got others");
      earlier = ages;
    }
  }
}

inline void expect_stored_state(const MetricLayout& metric_layout, std::span<const at::Tensor> tensors) {
  const std::string& metric = metric_layout.spec().class_name;
  TORCH_CHECK_VALUE(tensors.size() == stored_tensor_count(metric_layout), metric, ": the stored state must have ",
                    stored_tensor_count(metric_layout), " tensors, got ", tensors.size());
  for (const StatisticSet& set : metric_layout.sets()) {
    const StateLayout& layout = *set.layout;
    const at::Tensor& rows = tensors[0];
    TORCH_CHECK_VALUE(rows.scalar_type() == at::kDouble && rows.numel() == layout.rows() * layout.size, metric,
                      ": the stored state must have ", layout.rows() * layout.size, " float64 values, got ",
                      rows.numel(), " of ", rows.scalar_type());
    // The counts must be valid, because a window finds its place by the count of updates and error messages show the
    // others. Only host tensors are checked, which covers all that come from files.
    for (int64_t row = 0; rows.is_cpu() && row < layout.rows(); ++row) {
      for (const double count : std::span(rows.const_data_ptr<double>() + row * layout.size, layout.first_data_sum)) {
        TORCH_CHECK_VALUE(!is_nan(count) && count >= 0 && count <= 0x1p53, metric,
                          ": a stored count of updates or bad values must be from 0 to 2^53, got ", count);
      }
      for (int64_t slot = layout.begin(Merge::moments); slot < layout.end(Merge::moments); slot += kMomentSlots) {
        TORCH_CHECK_VALUE(
            std::bit_cast<uint64_t>(rows.const_data_ptr<double>()[row * layout.size + slot]) != kLockedWeight, metric,
            ": a stored weight must not be a signalling NaN, got one");
      }
    }
    const size_t value_buffers = layout.recency.counts_samples ? layout.kept_widths.size() : layout.kept_buffers();
    for (size_t first = 0; first < value_buffers; first += layout.kept_widths.size())
      expect_whole_samples(set, tensors.subspan(1 + first));
    if (layout.recency.counts_samples) expect_ages(set, tensors.subspan(1));
    tensors = tensors.subspan(1 + layout.kept_buffers());
  }
}

}  // namespace syncless::detail
