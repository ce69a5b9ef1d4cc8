#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>

#include "syncless/detail/statistics/radix_sort.hpp"

namespace syncless::detail {

/// The items of all queries, on the host. Those of one query lie together, in the order in which they came.
struct GroupedItems {
  GroupedItems(at::Tensor all_scores, at::Tensor all_gains, const at::Tensor& given_bits)
      : scores(std::move(all_scores)), gains(std::move(all_gains)) {
    const at::Tensor index_bits = given_bits.to(at::kDouble);  // An empty field may have any dtype.
    const std::span<const int64_t> indexes(index_bits.view(at::kLong).const_data_ptr<int64_t>(), index_bits.numel());
    if (std::is_sorted(indexes.begin(), indexes.end())) {
      find_starts(std::ssize(indexes), [&](int64_t i) { return indexes[i]; });
      return;
    }
    const at::Tensor order = at::empty({std::ssize(indexes)}, at::kLong);
    const auto [least, greatest] = std::ranges::minmax(indexes);
    const uint64_t span = static_cast<uint64_t>(greatest) - static_cast<uint64_t>(least);
    span < indexes.size() ? group_by_counting(indexes, least, span, order.mutable_data_ptr<int64_t>())
                          : group_by_sorting(indexes, order.mutable_data_ptr<int64_t>());
    scores = scores.gather(0, order);
    gains = gains.gather(0, order);
  }

  at::Tensor scores;
  at::Tensor gains;  ///< An item that was left out has a negative gain.
  std::vector<int64_t> starts;

 private:
  void group_by_counting(std::span<const int64_t> indexes, int64_t least, uint64_t span, int64_t* places) {
    std::vector<int64_t> next(span + 1);
    for (const int64_t index : indexes) ++next[index - least];
    int64_t before = 0;
    for (int64_t& count : next) {
      if (count > 0) starts.push_back(before);
      before += std::exchange(count, before);
    }
    starts.push_back(before);
    for (int64_t i = 0; i < std::ssize(indexes); ++i) places[next[indexes[i] - least]++] = i;
  }

  void group_by_sorting(std::span<const int64_t> indexes, int64_t* places) {
    struct Item {
      uint64_t key;
      int64_t place;
    };
    std::vector<Item> items(2 * indexes.size());
    for (int64_t i = 0; i < std::ssize(indexes); ++i) items[i] = {static_cast<uint64_t>(indexes[i]), i};
    radix_sort(std::span(items).first(indexes.size()), std::span(items).last(indexes.size()));
    find_starts(std::ssize(indexes), [&](int64_t i) { return items[i].key; });
    for (int64_t i = 0; i < std::ssize(indexes); ++i) places[i] = items[i].place;
  }

  template <class Key>
  void find_starts(int64_t count, Key key) {
    for (int64_t i = 0; i < count; ++i) {
      if (i == 0 || key(i) != key(i - 1)) starts.push_back(i);
    }
    starts.push_back(count);
  }
};

}  // namespace syncless::detail
