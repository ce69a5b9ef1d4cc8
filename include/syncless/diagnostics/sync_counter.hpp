// Scopes that count or forbid the waits for a GPU in any libtorch code, by watching its ATen calls.
//
// They read a private member of libtorch's RecordFunction. If a libtorch renames it, define SYNCLESS_NO_SYNC_COUNTER
// for the whole build, including syncless::compiled, to leave them out.
#pragma once

#ifndef SYNCLESS_NO_SYNC_COUNTER

#include <cstdint>
#include <exception>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "syncless/config.hpp"

namespace syncless {

/// Options of `SyncCounter` and `NoSyncGuard`.
struct SyncOptions {
  /// Whether to also count what would wait if host tensors were on a GPU. By default this is true only on a machine
  /// without a GPU.
  std::optional<bool> host_tensors = std::nullopt;
};

/// Counts the waits for a GPU from its creation to its destruction, and names the calls that caused them.
///
/// It watches the thread that made it, and the backward passes that this thread starts. Counters can be nested, but not
/// copied or moved. They slow every ATen call down, so keep them out of timed runs. Defining the macro
/// `SYNCLESS_NO_SYNC_COUNTER` leaves this class and `NoSyncGuard` out of the library.
///
/// ```cpp
/// const sl::SyncCounter counter({.host_tensors = true});
/// at::ones({3}).sum().item();
/// std::cout << counter.summary();  // 1 sync: aten::item x1
/// ```
class SyncCounter {
 public:
  /// Starts to count.
  SYNCLESS_API explicit SyncCounter(const SyncOptions& options = {});
  SYNCLESS_API ~SyncCounter();

  /// Returns how often each operation has waited, such as `{"aten::item", 3}`.
  SYNCLESS_API std::map<std::string, int64_t> operations() const;
  /// Returns the number of waits so far.
  SYNCLESS_API int64_t count() const;
  /// Returns a line such as "4 syncs: aten::item x3, aten::nonzero x1".
  SYNCLESS_API std::string summary() const;

 private:
  struct Data;
  std::unique_ptr<Data> data_;
};

/// Throws at the end of its scope if anything in that scope waited for a GPU. It sees what a `SyncCounter` sees.
///
/// It cannot throw from the waiting call itself, because libtorch swallows exceptions from observers.
///
/// ```cpp
/// sl::MeanSquaredError error;
/// const sl::NoSyncGuard guard;
/// error.update(preds, target);  // Adding `preds.sum().item()` here would make the guard throw.
/// ```
class NoSyncGuard {
 public:
  /// Starts to watch.
  explicit NoSyncGuard(const SyncOptions& options = {}) : counter_(options) {}

  // NOLINTNEXTLINE(bugprone-exception-escape): Throwing is its purpose, and it never does so during unwinding.
  ~NoSyncGuard() noexcept(false) {
    if (std::uncaught_exceptions() == exceptions_before_) check();
  }

  /// Throws now if anything has waited since the last check.
  SYNCLESS_API void check();

 private:
  SyncCounter counter_;
  int64_t reported_ = 0;
  int exceptions_before_ = std::uncaught_exceptions();
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/diagnostics/sync_counter.ipp")
#endif
