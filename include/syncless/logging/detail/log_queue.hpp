// Passes snapshots from the caller's thread to one that joins them into rows and writes those.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>

#include "syncless/core/pending.hpp"
#include "syncless/detail/engine/plain_mode.hpp"
#include "syncless/detail/runtime/call.hpp"
#include "syncless/logging/detail/row.hpp"

namespace syncless::detail {

class LogQueue {
 public:
  /// Without outputs it still reads each snapshot, so that bad values are reported.
  LogQueue(std::vector<std::unique_ptr<LogOutput>> outputs, size_t capacity)
      : outputs_(std::move(outputs)), capacity_(capacity) {
    thread_ = std::thread([this] { work(); });
    const std::lock_guard lock(live().mutex);
    live().queues.insert(this);
  }

  LogQueue(const LogQueue&) = delete;
  LogQueue& operator=(const LogQueue&) = delete;

  ~LogQueue() {  // NOLINT(bugprone-exception-escape): Only a warning handler could throw.
    const std::lock_guard lock(live().mutex);
    live().queues.erase(this);
    close();
  }

  /// Queues the snapshot that `take` returns. It waits only if the queue is full.
  void add(int64_t step, c10::function_ref<Pending<Logged>()> take) {
    TORCH_CHECK_VALUE(step >= last_step_, "Logger: step must be at least ", last_step_,
                      last_step_ > 0 ? ", which was logged last" : "", ", got ", step);
    const std::chrono::duration<double> now = std::chrono::system_clock::now().time_since_epoch();
    Entry entry{step, now.count(), take()};
    std::vector<Entry> written;
    std::unique_lock lock(mutex_);
    if (queue_.size() >= capacity_) hurry_until(lock, [&] { return queue_.size() < capacity_; });
    queue_.push_back(std::move(entry));
    written.swap(written_);
    if (is_asleep_ || 2 * queue_.size() > capacity_) has_work_.notify_one();
    last_step_ = step;
  }

  void flush() {
    std::unique_lock lock(mutex_);
    hurry_until(lock, [&] { return queue_.empty() && is_asleep_; });
    written_.clear();
  }

  /// Throws the first error since the last call, if there was one.
  void report_error() {
    std::unique_lock lock(mutex_);
    const std::string error = std::exchange(error_, {});
    lock.unlock();  // An exception that nothing catches would leave it locked.
    TORCH_CHECK(error.empty(), error);
  }

 private:
  struct Entry {
    int64_t step;
    double seconds;
    Pending<Logged> snapshot;
  };

  /// An exception that nothing catches runs no destructors, so a handler for `std::terminate` closes these queues.
  struct Live {
    std::recursive_mutex mutex;
    std::set<LogQueue*> queues;
    std::terminate_handler earlier = std::set_terminate([] {
      const std::lock_guard lock(live().mutex);
      for (LogQueue* queue : std::exchange(live().queues, {})) queue->close();
      live().earlier();
    });
  };

  static Live& live() {
    static auto* const only = new Live;
    return *only;
  }

  void close() {
    std::unique_lock lock(mutex_);
    is_closing_ = true;
    lock.unlock();
    has_work_.notify_one();
    if (std::this_thread::get_id() != thread_.get_id()) thread_.join();
    if (!error_.empty()) {
      TORCH_WARN(error_);
    }
  }

  void hurry_until(std::unique_lock<std::mutex>& lock, c10::function_ref<bool()> is_done) {
    is_hurried_ = true;
    has_work_.notify_one();
    has_progressed_.wait(lock, is_done);
    is_hurried_ = false;
  }

  /// The thread works in turns, so that it wakes seldom and most rows are complete when it first sees them.
  void work() {
    constexpr std::chrono::milliseconds kTurn(100);
    const PlainMode plain;
    std::unique_lock lock(mutex_);
    while (true) {
      is_asleep_ = true;
      has_progressed_.notify_one();
      has_work_.wait(lock, [&] { return !queue_.empty() || is_closing_; });
      if (queue_.empty()) return;
      is_asleep_ = false;
      for (bool was_quiet = false; !was_quiet || !queue_.empty();) {
        const bool is_urgent = is_hurried_ || is_closing_;
        if (!is_urgent) has_work_.wait_for(lock, kTurn);
        was_quiet = queue_.empty();
        take_ready(lock);
      }
      lock.unlock();
      write_row();
      lock.lock();
    }
  }

  /// Takes the snapshots that have arrived, or all of them if the caller is waiting.
  void take_ready(std::unique_lock<std::mutex>& lock) {
    while (!queue_.empty()) {
      const Entry& entry = queue_.front();
      const bool is_urgent = is_hurried_ || is_closing_;
      lock.unlock();
      if (entry.step != row_.step) start_row(entry);
      bool is_ready = true;
      noting_errors(entry.step, [&] {
        is_ready = is_urgent || entry.snapshot.ready();
        if (is_ready) add_to_row(entry);
      });
      lock.lock();
      if (!is_ready) return;
      written_.push_back(std::move(queue_.front()));
      queue_.pop_front();
      has_progressed_.notify_one();
    }
  }

  void start_row(const Entry& entry) {
    write_row();
    row_ = {entry.step, entry.seconds};
    written_values_ = 0;
    names_ = {"step"};
  }

  void add_to_row(const Entry& entry) {
    Logged logged = entry.snapshot.get();
    if (!logged.error.empty()) note_error(entry.step, logged.error);
    for (LoggedValue& value : logged.values) {
      if (value.name.empty() || !names_.insert(value.name).second) {
        note_error(entry.step,
                   "each name must have a character, differ from \"step\" and be used once in a step, got " +
                       in_quotes(printable(value.name)));
        continue;
      }
      if (!value.is_text())
        value.numbers = value.numbers.to(at::kDouble, false, /*copy=*/true, at::MemoryFormat::Contiguous);
      row_.values.push_back(std::move(value));
    }
    std::ranges::move(logged.charts, std::back_inserter(row_.charts));
  }

  void write_row() {
    if (written_values_ == row_.values.size()) return;
    for (const auto& output : outputs_) noting_errors(row_.step, [&] { output->write(row_, written_values_); });
    written_values_ = row_.values.size();
    row_.charts.clear();
  }

  void noting_errors(int64_t step, c10::function_ref<void()> action) {
    try {
      action();
    } catch (const c10::Error& error) {
      note_error(step, error.msg());
    } catch (const std::exception& error) {
      note_error(step, error.what());
    }
  }

  void note_error(int64_t step, std::string_view text) {
    if (constexpr std::string_view kOwn = "Logger: "; text.starts_with(kOwn)) text.remove_prefix(kOwn.size());
    const std::lock_guard lock(mutex_);
    if (error_.empty()) error_ = "Logger: at step " + std::to_string(step) + ", " + std::string(text);
  }

  std::vector<std::unique_ptr<LogOutput>> outputs_;
  size_t capacity_;
  int64_t last_step_ = 0;

  // Only the logger's thread uses these.
  LogRow row_{-1, 0};
  size_t written_values_ = 0;
  std::set<std::string> names_;

  std::mutex mutex_;  // It guards all that follows.
  std::condition_variable has_work_;
  std::condition_variable has_progressed_;
  std::deque<Entry> queue_;
  /// The caller frees these, because freeing pinned memory on another thread could disturb the capture of a CUDA graph.
  std::vector<Entry> written_;
  std::string error_;
  bool is_asleep_ = true;
  bool is_hurried_ = false;
  bool is_closing_ = false;
  std::thread thread_;
};

}  // namespace syncless::detail
