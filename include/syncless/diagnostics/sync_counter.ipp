#ifndef SYNCLESS_NO_SYNC_COUNTER

#include <c10/util/ThreadLocalDebugInfo.h>

#include <mutex>

#include "syncless/diagnostics/detail/waiting_ops.hpp"
#include "syncless/diagnostics/sync_counter.hpp"

namespace syncless {
namespace detail {

/// Holds what one counter has seen. It is debug info, because libtorch hands that on to autograd's threads.
struct SyncLog : c10::DebugInfoBase, std::enable_shared_from_this<SyncLog> {
  // Older versions of libtorch have no kind of debug info for other libraries, but they never use this kind.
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

/// Stands for an operation that is in progress on this thread.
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
    call->is_explained = true;  // This hides the calls that `waits` itself makes.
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
  bool is_explained = false;  // If this is true, the calls inside this one are not counted.
};

}  // namespace detail

struct SyncCounter::Data {
  std::shared_ptr<detail::SyncLog> log;
  c10::DebugInfoGuard publish{detail::SyncLog::kind(), log};
  std::optional<at::CallbackHandle> callback = std::nullopt;
};

SYNCLESS_API SyncCounter::SyncCounter(const SyncOptions& options)
    : data_(new Data{std::make_shared<detail::SyncLog>(options.host_tensors ? *options.host_tensors
                                                                            : !detail::has_usable_gpu())}) {
  if (data_->log->outer) return;
  data_->callback =
      at::addThreadLocalCallback(at::RecordFunctionCallback(detail::WatchedCall::enter, detail::WatchedCall::leave)
                                     .needsInputs(true)
                                     .scopes({at::RecordScope::FUNCTION}));
}

SYNCLESS_API SyncCounter::~SyncCounter() {
  if (data_->callback) at::removeCallback(*data_->callback);
}

SYNCLESS_API std::map<std::string, int64_t> SyncCounter::operations() const {
  const std::lock_guard lock(data_->log->mutex);
  return data_->log->by_operation;
}

SYNCLESS_API int64_t SyncCounter::count() const {
  int64_t total = 0;
  for (const auto& [name, times] : operations()) total += times;
  return total;
}

SYNCLESS_API std::string SyncCounter::summary() const {
  const int64_t total = count();
  std::string text = std::to_string(total) + (total == 1 ? " sync" : " syncs");
  const char* separator = ": ";
  for (const auto& [name, times] : operations())
    text += std::exchange(separator, ", ") + name + " x" + std::to_string(times);
  return text;
}

SYNCLESS_API void NoSyncGuard::check() {
  const int64_t total = counter_.count();
  TORCH_CHECK(total == std::exchange(reported_, total), "NoSyncGuard: the scope must not wait for the device, got ",
              counter_.summary());
}

}  // namespace syncless

#endif
