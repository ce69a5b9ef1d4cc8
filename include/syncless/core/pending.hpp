// A result that is on its way to the host.
#pragma once

#include <functional>
#include <type_traits>
#include <utility>

#include "syncless/config.hpp"

namespace syncless {

/// A result whose state is on its way to the host, as `compute_async()` returns it.
///
/// It is a snapshot: nothing that happens to the metric afterwards changes it.
template <class Result>
class Pending {
 public:
  /// Takes the functions that `ready` and `get` call.
  Pending(std::function<bool()> ready, std::function<Result()> get) : ready_(std::move(ready)), get_(std::move(get)) {}

  /// Returns whether `get` would return without waiting.
  bool ready() const { return ready_(); }

  /// Returns what `compute()` would have, with the same warnings and errors. It waits unless `ready()` is true.
  Result get() const { return get_(); }

  /// Returns the same snapshot, whose `get` applies `function` to the result.
  template <class Function>
  Pending<std::invoke_result_t<Function, Result>> then(Function function) const {
    return {ready_, [get = get_, function = std::move(function)] { return function(get()); }};
  }

 private:
  std::function<bool()> ready_;
  std::function<Result()> get_;
};

}  // namespace syncless
