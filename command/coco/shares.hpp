// Divides work among threads.
#pragma once

#include <algorithm>
#include <future>
#include <vector>

#include "syncless/config.hpp"

namespace syncless::command {

/// Cuts the indices below `count` into a share for each thread, and returns the result of `work(begin, end)` for each
/// share in order. There is at least one. If several throw, the error is that of the first.
template <class Work>
auto in_shares(size_t count, size_t threads, const Work& work) {
  const size_t shares = std::max<size_t>(1, std::min(count, threads));
  std::vector<std::future<decltype(work(count, count))>> running;
  running.reserve(shares);
  for (size_t i = 0; i < shares; ++i)
    running.push_back(std::async(std::launch::async, std::cref(work), count * i / shares, count * (i + 1) / shares));
  std::vector<decltype(work(count, count))> results;
  results.reserve(shares);
  for (auto& share : running) results.push_back(share.get());
  return results;
}

}  // namespace syncless::command
