#pragma once

#include <ATen/ops/scalar_tensor.h>

#include <algorithm>
#include <cstdint>
#include <list>
#include <memory>
#include <optional>
#include <ostream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "syncless/core/results.hpp"
#include "syncless/detail/text/table.hpp"
#include "syncless/formula/number.hpp"
#include "syncless/timing/owned.hpp"
#include "syncless/timing/stopwatch.hpp"

namespace syncless {

struct ProfilerOptions {
  /// How many scopes of each phase to leave out.
  int64_t warmup = 0;
  /// By default the current GPU, and without one the CPU.
  std::optional<at::Device> device = std::nullopt;
  /// In place of the device's and the host's.
  std::shared_ptr<Clock> clock = nullptr;
  std::shared_ptr<Clock> host_clock = nullptr;
};

struct Profile {
  struct Phase {
    std::string name;  ///< After those of the phases around it: "forward/attention".
    int64_t count;
    double host_ms;  ///< A mean, like the next.
    double device_ms;
    double share;  ///< Of the device's time in all outermost phases.
  };

  /// Each phase comes before those inside it.
  std::vector<Phase> phases;
  /// The most that libtorch's allocator has had in use on the GPU, since its statistics were last reset.
  std::optional<int64_t> peak_memory_bytes;

  /// For reports: "forward.host_ms" and so on.
  Results results() const {
    std::vector<Results::Entry> entries;
    const auto add = [&](std::string name, const at::Scalar& value) {
      entries.emplace_back(std::move(name), at::scalar_tensor(value, at::kDouble));
    };
    for (const Phase& phase : phases) {
      add(phase.name + ".count", phase.count);
      add(phase.name + ".host_ms", phase.host_ms);
      add(phase.name + ".device_ms", phase.device_ms);
      add(phase.name + ".share", phase.share);
    }
    if (peak_memory_bytes) add("peak_memory_bytes", *peak_memory_bytes);
    return Results(std::move(entries));
  }
};

inline std::ostream& operator<<(std::ostream& out, const Profile& profile) {
  using detail::format_fixed;
  std::vector<detail::TextRow> rows{{"phase", "count", "host ms", "device ms", "share"}};
  for (const Profile::Phase& phase : profile.phases) {
    rows.push_back({phase.name, std::to_string(phase.count), format_fixed(phase.host_ms, 3),
                    format_fixed(phase.device_ms, 3), format_fixed(100 * phase.share, 1) + '%'});
  }
  detail::print_table(out, rows);
  if (profile.peak_memory_bytes)
    out << "peak device memory " << format_fixed(static_cast<double>(*profile.peak_memory_bytes) / (1 << 20), 1)
        << " MiB\n";
  return out;
}

/// Times named phases on the host and on the device, without waiting: `{ auto phase = profiler.scope("load"); ... }`.
class Profiler {
  struct Totals {
    Totals(const TimerOptions& options)
        : stopwatch("Profiler", options, [this](double ms) {
            ++count;
            milliseconds += ms;
          }) {}

    int64_t count = 0;
    double milliseconds = 0;
    detail::Stopwatch stopwatch;
  };

  struct Node {
    Node(std::string_view own_name, const ProfilerOptions& options)
        : name(own_name),
          host({options.warmup, at::kCPU, options.host_clock}),
          device({options.warmup, options.device, options.clock}) {}

    std::string name;
    Totals host;
    Totals device;
    std::list<Node> children;
    Node* open_child = nullptr;
  };

 public:
  using Options = ProfilerOptions;

  /// A phase begun while this one is open lies inside it. It must not outlive its profiler.
  class [[nodiscard]] Scope {
   public:
    Scope(Node& parent, Node& node) : parent_(&parent), device_(node.device.stopwatch), host_(node.host.stopwatch) {
      parent.open_child = &node;
    }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() noexcept(false) { close(); }  // NOLINT(bugprone-exception-escape): as for TimedScope

    /// Ends the phase before the end of the scope.
    void stop() {
      close();
      host_.stop();
      device_.stop();
    }

   private:
    void close() {
      if (parent_ != nullptr) std::exchange(parent_, nullptr)->open_child = nullptr;
    }

    Node* parent_;
    TimedScope device_;
    TimedScope host_;
  };

  explicit Profiler(Options options = {}) : options_(std::move(options)), root_(std::make_unique<Node>("", options_)) {}

  Scope scope(std::string_view name) {
    Node* parent = &root();
    while (parent->open_child != nullptr) parent = parent->open_child;
    const auto found = std::find_if(parent->children.begin(), parent->children.end(),
                                    [&](const Node& node) { return node.name == name; });
    if (found != parent->children.end()) return {*parent, *found};
    constexpr size_t kMostPhases = 4096;  // more means that names hold a step's number
    TORCH_CHECK_VALUE(!name.empty() && name.find('/') == std::string_view::npos,
                      "Profiler: name must have a character and no \"/\", got \"", name, "\"");
    TORCH_CHECK_VALUE(parent->children.size() < kMostPhases, "Profiler: a phase may hold ", kMostPhases,
                      " names, got another, \"", name, "\"");
    return {*parent, parent->children.emplace_back(name, options_)};
  }

  /// Of the scopes that have ended. Waits for those that the device has not finished.
  Profile compute() const {
    Profile profile;
    describe(root(), "", profile);
    double total = 0;
    for (const Node& node : root().children) total += node.device.milliseconds;
    for (Profile::Phase& phase : profile.phases) phase.share /= total;
    const at::Device device = options_.clock ? at::Device(at::kCPU) : detail::timed_device({.device = options_.device});
    if (device.is_cuda()) profile.peak_memory_bytes = detail::peak_gpu_memory(device.index());
    return profile;
  }

  /// Keeps the phases' names, and does not wait.
  void reset() { clear(root()); }

 private:
  Node& root() const { return detail::owned_by("Profiler", root_); }

  static void describe(Node& parent, const std::string& prefix, Profile& profile) {
    for (Node& node : parent.children) {
      node.host.stopwatch.finish();
      node.device.stopwatch.finish();
      const auto mean = [](const Totals& totals) {
        return totals.count > 0 ? totals.milliseconds / static_cast<double>(totals.count) : detail::kNan;
      };
      profile.phases.push_back(
          {prefix + node.name, node.device.count, mean(node.host), mean(node.device), node.device.milliseconds});
      describe(node, prefix + node.name + '/', profile);
    }
  }

  static void clear(Node& node) {
    for (Totals* totals : {&node.host, &node.device}) {
      totals->stopwatch.reset();
      totals->count = 0;
      totals->milliseconds = 0;
    }
    for (Node& child : node.children) clear(child);
  }

  Options options_;
  std::unique_ptr<Node> root_;
};

}  // namespace syncless
