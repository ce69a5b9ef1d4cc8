#pragma once

#include <functional>
#include <type_traits>
#include <utility>

#include "syncless/engine/host_reads.hpp"

namespace syncless {

/// A result whose state is on its way to the host. Nothing that happens to the metric afterwards changes it.
template <class Result>
class Pending {
 public:
  Pending(detail::Download download, std::function<Result()> finish)
      : download_(std::move(download)), finish_(std::move(finish)) {}

  /// Whether `get` would return without waiting.
  bool ready() const { return download_.is_done(); }

  /// What `compute()` would have given, warned of or thrown. Waits unless `ready()`.
  Result get() const {
    download_.wait();
    return finish_();
  }

  /// The same snapshot, with `function` applied to its result in `get`.
  template <class Function>
  Pending<std::invoke_result_t<Function, Result>> then(Function function) const {
    return {download_, [finish = finish_, function = std::move(function)] { return function(finish()); }};
  }

 private:
  detail::Download download_;
  std::function<Result()> finish_;
};

}  // namespace syncless
