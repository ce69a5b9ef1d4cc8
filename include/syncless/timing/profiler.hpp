// Splits the time of a step into named phases.
#pragma once

#include "syncless/timing/timer.hpp"

namespace syncless {

/// Options of `Profiler`.
struct ProfilerOptions {
  /// How many scopes of each phase to leave out, at the start and after each reset.
  int64_t warmup = 0;
  /// The device whose time is measured. The default is the current GPU, or the CPU if there is none.
  std::optional<at::Device> device = std::nullopt;
  /// A clock to read in place of the device's.
  std::shared_ptr<Clock> clock = nullptr;
  /// A clock to read in place of the host's.
  std::shared_ptr<Clock> host_clock = nullptr;
};

/// The times of all phases, as `Profiler::compute` returns them.
struct Profile {
  /// The times of one phase. Its means are NaN if none of its scopes counted.
  struct Phase {
    std::string name;  ///< Its name, after those of the phases around it, as in "forward/attention".
    int64_t count;     ///< The number of its scopes that counted.
    double host_ms;    ///< The mean time that the thread spent in it.
    double device_ms;  ///< The mean time that the device took from its start to its end, including idle time.
    double share;      ///< Its device time, as a share of the device time of all outermost phases.
  };

  /// The phases. Each comes before those inside it.
  std::vector<Phase> phases;
  /// The most memory that libtorch's allocator has had in use on the GPU since its statistics were last reset. It is
  /// empty if no GPU was timed.
  std::optional<int64_t> peak_memory_bytes;

  /// Returns the same numbers for a report, with names such as "forward.host_ms".
  SYNCLESS_API Results results() const;
};

/// Prints a table with a line for each phase.
SYNCLESS_API std::ostream& operator<<(std::ostream& out, const Profile& profile);

/// Times named phases on the host and on the device. Only `compute()` waits.
///
/// A phase that begins while another is open is nested in it. You can move a profiler but not copy it.
///
/// ```cpp
/// sl::Profiler profiler;
/// {
///   auto phase = profiler.scope("forward");
///   auto inner = profiler.scope("attention");
///   attend();
/// }
/// profiler.compute().results()["forward/attention.count"];  // => 1
/// ```
class Profiler {
  struct Node;

 public:
  using Options = ProfilerOptions;  ///< The type of its options.

  /// Times a phase from its creation to `stop()` or its destruction. It cannot be copied or moved, and must not outlive
  /// its profiler.
  class [[nodiscard]] Scope {
   public:
    /// \private
    SYNCLESS_API Scope(Node& parent, Node& node);
    ~Scope() noexcept(false) { close(); }  // NOLINT(bugprone-exception-escape): It throws as a TimedScope does.

    /// Ends the phase now.
    void stop() {
      close();
      host_.stop();
      device_.stop();
    }

   private:
    void close() {
      if (open_child_ != nullptr) *std::exchange(open_child_, nullptr) = nullptr;
    }

    Node** open_child_;  // This is where the phase around this one notes that this one is open.
    TimedScope device_;
    TimedScope host_;
  };

  /// Makes a profiler without phases. It throws if `warmup` is negative.
  SYNCLESS_LAZY explicit Profiler(Options options = {});

  /// Starts a phase, which ends with the scope that this returns.
  ///
  /// It throws if the name is empty or has a "/", or if it would be the 4097th name inside one phase.
  SYNCLESS_API Scope scope(std::string_view name);

  /// Returns the times of the scopes that have ended. It waits for those that the device has not finished.
  SYNCLESS_API Profile compute() const;

  /// Takes a snapshot without waiting. Its `get()` gives what `compute()` would give now.
  SYNCLESS_API Pending<Profile> compute_async() const;

  /// Forgets the scopes that have ended, without waiting. Unlike `reset`, it keeps the open ones, and does not warm up
  /// again.
  SYNCLESS_API void reset_results();

  /// Forgets all times without waiting. The phases keep their names.
  SYNCLESS_API void reset();

 private:
  Options options_;
  detail::Owned<Node> root_;
};

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/timing/profiler.ipp")
