// Scopes that count or forbid the waits for a GPU in any libtorch code, by watching its ATen calls.
#pragma once

#include <ATen/Context.h>
#include <ATen/record_function.h>
#include <c10/util/ThreadLocalDebugInfo.h>

#include <cstdint>
#include <exception>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "syncless/detail/engine/gpu.hpp"
#include "syncless/diagnostics/waiting_ops.hpp"

namespace syncless {

struct SyncOptions {
  /// Also count what would wait if host tensors were on a GPU. By default, only on a machine without one.
  std::optional<bool> host_tensors = std::nullopt;
};

namespace detail {

/// One scope's findings. libtorch hands its debug info, like its callbacks, to autograd's threads.
struct SyncLog : c10::DebugInfoBase, std::enable_shared_from_this<SyncLog> {
  // Older libtorch has no kind for other libraries. It never uses this one itself.
  static c10::DebugInfoKind kind() { return c10::DebugInfoKind::INFERENCE_CONTEXT; }

  static SyncLog* innermost() { return dynamic_cast<SyncLog*>(c10::ThreadLocalDebugInfo::get(kind())); }

  explicit SyncLog(bool host_tensors) : counts_host_tensors(host_tensors) {
    if (SyncLog* const log = innermost()) outer = log->shared_from_this();
  }

  bool counts_host_tensors;
  std::shared_ptr<SyncLog> outer;
  std::mutex mutex;
  std::map<std::string, int64_t> by_operation;
};

// In a program built without NDEBUG, `RecordFunction::inputs` asserts on a flag that release builds of
// libtorch never set. An explicit instantiation may name the private member that it would return.
inline c10::ArrayRef<const c10::IValue> inputs_of(const at::RecordFunction& function);
template <auto kInputs>
struct InputsAccess {
  friend c10::ArrayRef<const c10::IValue> inputs_of(const at::RecordFunction& function) { return function.*kInputs; }
};
template struct InputsAccess<&at::RecordFunction::inputs_>;

/// An operation in progress on this thread.
struct WatchedCall : at::ObserverContext {
  static WatchedCall*& current() {
    static thread_local WatchedCall* call = nullptr;
    return call;
  }

  static std::unique_ptr<at::ObserverContext> enter(const at::RecordFunction& function) {
    if (function.isAsync()) return nullptr;
    auto call = std::make_unique<WatchedCall>();
    const std::string_view name = function.name();
    const WatchedCall* const caller = call->caller = std::exchange(current(), call.get());
    // The user wrote the outermost ATen call, such as `index` around `nonzero`.
    call->cause = caller != nullptr && caller->cause.starts_with("aten::") ? caller->cause : name;
    call->is_explained = caller != nullptr && caller->is_explained;
    if (call->is_explained) return call;
    call->is_explained = true;  // for the calls that `waits` itself makes
    bool is_counted = false;
    for (SyncLog* log = SyncLog::innermost(); log != nullptr; log = log->outer.get()) {
      if (!waits(name, inputs_of(function), log->counts_host_tensors)) continue;
      const std::lock_guard lock(log->mutex);
      ++log->by_operation[std::string(call->cause)];
      is_counted = true;
    }
    call->is_explained = is_counted || reads_values_only_on_host(name);
    return call;
  }

  static void leave(const at::RecordFunction& /*function*/, at::ObserverContext* context) {
    if (context != nullptr) current() = static_cast<WatchedCall*>(context)->caller;
  }

  WatchedCall* caller = nullptr;
  std::string_view cause;
  bool is_explained = false;  // whether the calls inside it count no further
};

}  // namespace detail

/// Counts the waits on this thread, and in its backward passes, until the end of the scope. Scopes nest.
class SyncCounter {
 public:
  explicit SyncCounter(const SyncOptions& options = {})
      : log_(std::make_shared<detail::SyncLog>(options.host_tensors ? *options.host_tensors
                                                                    : !detail::has_usable_gpu())),
        publish_(detail::SyncLog::kind(), log_) {
    if (log_->outer) return;
    callback_ =
        at::addThreadLocalCallback(at::RecordFunctionCallback(detail::WatchedCall::enter, detail::WatchedCall::leave)
                                       .needsInputs(true)
                                       .scopes({at::RecordScope::FUNCTION}));
  }

  SyncCounter(const SyncCounter&) = delete;
  SyncCounter& operator=(const SyncCounter&) = delete;

  ~SyncCounter() {
    if (callback_) at::removeCallback(*callback_);
  }

  /// How often each operation waited, such as `{"aten::item", 3}`.
  std::map<std::string, int64_t> operations() const {
    const std::lock_guard lock(log_->mutex);
    return log_->by_operation;
  }

  int64_t count() const {
    int64_t total = 0;
    for (const auto& [name, times] : operations()) total += times;
    return total;
  }

  /// Such as "4 syncs: aten::item x3, aten::nonzero x1".
  std::string summary() const {
    const int64_t total = count();
    std::string text = std::to_string(total) + (total == 1 ? " sync" : " syncs");
    const char* separator = ": ";
    for (const auto& [name, times] : operations())
      text += std::exchange(separator, ", ") + name + " x" + std::to_string(times);
    return text;
  }

 private:
  std::shared_ptr<detail::SyncLog> log_;
  c10::DebugInfoGuard publish_;
  std::optional<at::CallbackHandle> callback_;
};

/// Throws at the end of its scope if anything in it waited. It cannot throw from the operation itself,
/// because libtorch swallows exceptions from observers.
class NoSyncGuard {
 public:
  explicit NoSyncGuard(const SyncOptions& options = {}) : counter_(options) {}

  NoSyncGuard(const NoSyncGuard&) = delete;
  NoSyncGuard& operator=(const NoSyncGuard&) = delete;

  // NOLINTNEXTLINE(bugprone-exception-escape): throwing is its purpose, and it never does during unwinding
  ~NoSyncGuard() noexcept(false) {
    if (std::uncaught_exceptions() == exceptions_before_) check();
  }

  /// Throws now if anything has waited since the last check.
  void check() {
    const int64_t total = counter_.count();
    TORCH_CHECK(total == std::exchange(reported_, total), "NoSyncGuard: the scope must not wait for the device, got ",
                counter_.summary());
  }

 private:
  SyncCounter counter_;
  int64_t reported_ = 0;
  int exceptions_before_ = std::uncaught_exceptions();
};

}  // namespace syncless
