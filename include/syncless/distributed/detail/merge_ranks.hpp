// Merges the stored tensors of a metric over all ranks.
#pragma once

#include <ATen/ops/from_blob.h>
#include <ATen/ops/zeros.h>

#include "syncless/core/any_metric.hpp"
#include "syncless/detail/runtime/metric_impl.hpp"
#include "syncless/distributed/detail/ranks.hpp"

namespace syncless::detail {

/// Throws the same error on every rank unless all have the same metric. It must be the first collective, because only
/// its size does not depend on the metric.
inline void expect_same_on_all_ranks(const Ranks& ranks, std::string description) {
  const auto length = static_cast<int64_t>(description.size());
  const at::Tensor heads = ranks.gather({length, static_cast<int64_t>(checksum(description))});
  const auto head = heads.accessor<int64_t, 2>();
  for (int64_t rank = 1; rank < ranks.size(); ++rank) {
    if (head[rank][0] == head[0][0] && head[rank][1] == head[0][1]) continue;
    int64_t longest = 0;
    for (int64_t any = 0; any < ranks.size(); ++any) longest = std::max(longest, head[any][0]);
    const at::Tensor texts =
        read_on_host(ranks.gather(at::from_blob(description.data(), {length}, at::kChar), longest));
    const auto* const text = static_cast<const char*>(texts.const_data_ptr());
    const auto [first, other] =
        first_difference(std::string_view(text, head[0][0]), std::string_view(text + rank * longest, head[rank][0]));
    TORCH_CHECK_VALUE(false, "reduce: every rank must have the same metric, got ", first, " on rank 0 and ", other,
                      " on rank ", rank);
  }
}

/// Merges all fields of a fixed size with a single sum over the ranks. Fields that are sums are simply added. For the
/// others, each rank fills its own row of a table of zeros, and then every rank merges those rows in the same order.
inline void reduce_rows(const Ranks& ranks, const MetricLayout& metric_layout, const std::vector<at::Tensor*>& states) {
  std::vector<at::Tensor> pieces;
  for (size_t i = 0; i < states.size(); ++i) {
    const StateLayout& layout = *metric_layout.sets()[i].layout;
    const at::Tensor rows = moved(*states[i], ranks.device()).view({layout.rows(), layout.size});
    const at::Tensor rest = rows.slice(1, layout.end(Merge::sum));
    at::Tensor by_rank = at::zeros({ranks.size(), rest.size(0), rest.size(1)}, rows.options());
    by_rank[ranks.rank()].copy_(rest);
    pieces.push_back(rows.slice(1, 0, layout.end(Merge::sum)).flatten());
    pieces.push_back(by_rank.flatten());
  }
  std::vector<int64_t> sizes;
  sizes.reserve(pieces.size());
  for (const at::Tensor& piece : pieces) sizes.push_back(piece.numel());
  const at::Tensor all = at::cat(pieces);
  ranks.sum(all);
  pieces = all.split_with_sizes(sizes);

  for (size_t i = 0; i < states.size(); ++i) {
    const StateLayout& layout = *metric_layout.sets()[i].layout;
    const at::Tensor sums = pieces[2 * i].view({layout.rows(), -1});
    const at::Tensor rest = pieces[2 * i + 1].view({ranks.size(), layout.rows(), -1});
    for (int64_t left = ranks.size(); left > 1; left -= left / 2) {
      const auto halves = [&](int64_t begin, int64_t end) {
        const at::Tensor region = rest.slice(2, begin - sums.size(1), end - sums.size(1));
        return std::pair(region.narrow(0, 0, left / 2), region.narrow(0, left - left / 2, left / 2));
      };
      for (const Merge merge : {Merge::min, Merge::max, Merge::moments}) {
        const auto [into, other] = halves(layout.begin(merge), layout.end(merge));
        if (into.numel() > 0) merge_into(into, other, merge);
      }
      for (const auto& [scatter, centre, size] : layout.covariances) {
        const auto [into, other] = halves(centre, centre + 1 + size);
        merge_covariances(sums.narrow(1, scatter, size * size), into, other);
      }
    }
    *states[i] = at::cat({sums, rest[0]}, 1).view(-1);
  }
}

/// Joins each buffer of samples in the order of the ranks. They travel together as bytes, each padded to whole words.
inline void gather_samples(const Ranks& ranks, const std::vector<at::Tensor*>& buffers) {
  constexpr int64_t kWord = sizeof(double);
  const auto padded = [](int64_t bytes) { return (bytes + kWord - 1) / kWord * kWord; };
  std::vector<int64_t> ours;
  std::vector<at::Tensor> pieces;
  for (const at::Tensor* buffer : buffers) {
    const auto bytes = static_cast<int64_t>(buffer->nbytes());
    ours.insert(ours.end(), {bytes, static_cast<int64_t>(buffer->scalar_type())});
    pieces.push_back(moved(*buffer, ranks.device()).view(at::kChar));
    pieces.push_back(at::zeros({padded(bytes) - bytes}, pieces.back().options()));
  }
  const at::Tensor contents = ranks.gather(ours).view({ranks.size(), -1, 2});
  const auto content = contents.accessor<int64_t, 3>();
  int64_t longest = kWord;
  for (int64_t rank = 0; rank < ranks.size(); ++rank) {
    int64_t length = 0;
    for (int64_t i = 0; i < content.size(1); ++i) length += padded(content[rank][i][0]);
    longest = std::max(longest, length);
  }
  const at::Tensor all = ranks.gather(at::cat(pieces), longest);

  std::vector<int64_t> offsets(ranks.size());
  for (int64_t i = 0; i < content.size(1); ++i) {
    std::vector<at::Tensor> filled;
    for (int64_t rank = 0; rank < ranks.size(); ++rank) {
      const int64_t bytes = content[rank][i][0];
      if (bytes > 0)
        filled.push_back(
            all[rank].narrow(0, offsets[rank], bytes).view(static_cast<at::ScalarType>(content[rank][i][1])));
      offsets[rank] += padded(bytes);
    }
    if (!filled.empty()) *buffers[i] = at::cat(filled);
  }
}

inline std::vector<at::Tensor> reduced_tensors(const Ranks& ranks, const AnyMetric& metric) {
  const PlainMode plain;
  // Ranks with the same seed draw the same numbers for a bootstrap, so each shuffles its resamples differently. `merge`
  // shuffles with low numbers, so high ones are used here.
  std::vector<at::Tensor> tensors = metric.stored_tensors(-static_cast<uint64_t>(ranks.rank()));
  expect_same_on_all_ranks(ranks, metric.description());
  std::vector<at::Tensor*> rows;
  std::vector<at::Tensor*> buffers;
  at::Tensor* next = tensors.data();
  for (const StatisticSet& set : metric.impl().metric_layout().sets()) {
    rows.push_back(next++);
    for (size_t i = 0; i < set.layout->kept_buffers(); ++i) buffers.push_back(next++);
  }
  if (!rows.empty()) reduce_rows(ranks, metric.impl().metric_layout(), rows);
  if (!buffers.empty()) gather_samples(ranks, buffers);
  return tensors;
}

}  // namespace syncless::detail
