#include <ATen/ops/scalar_tensor.h>

#include <list>
#include <numeric>

#include "syncless/detail/text/table.hpp"
#include "syncless/formula/number.hpp"
#include "syncless/timing/detail/stopwatch.hpp"
#include "syncless/timing/profiler.hpp"

namespace syncless {

SYNCLESS_API Results Profile::results() const {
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

SYNCLESS_API std::ostream& operator<<(std::ostream& out, const Profile& profile) {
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

namespace detail {

/// The times of a phase on one clock. Those that have not passed yet are pending.
struct PhaseTimes {
  /// Waits, and returns the number of scopes and their milliseconds.
  std::pair<int64_t, double> totals() const {
    const std::vector<double> later = in_flight.get();
    return {count + std::ssize(later), std::accumulate(later.begin(), later.end(), milliseconds)};
  }

  Pending<std::vector<double>> in_flight;
  int64_t count;
  double milliseconds;
};

struct PhaseSnapshot {
  std::string name;
  bool is_outermost;
  PhaseTimes host;
  PhaseTimes device;
};

inline Profile profile_of(const std::vector<PhaseSnapshot>& phases, std::optional<int64_t> peak_memory_bytes) {
  const auto mean = [](int64_t count, double sum) { return count > 0 ? sum / static_cast<double>(count) : kNan; };
  Profile profile{{}, peak_memory_bytes};
  double total = 0;
  for (const PhaseSnapshot& phase : phases) {
    const auto [host_count, host_ms] = phase.host.totals();
    const auto [count, device_ms] = phase.device.totals();
    profile.phases.push_back({phase.name, count, mean(host_count, host_ms), mean(count, device_ms), device_ms});
    total += phase.is_outermost ? device_ms : 0;
  }
  for (Profile::Phase& phase : profile.phases) phase.share /= total;
  return profile;
}

}  // namespace detail

/// Holds the times of one phase, and the phases inside it.
struct Profiler::Node {
  struct Totals {
    Totals(const TimerOptions& options)
        : stopwatch("Profiler", options, [this](double ms) {
            ++count;
            milliseconds += ms;
          }) {}

    // The list is evaluated in order, so the totals include what `snapshot` takes.
    detail::PhaseTimes times() { return {stopwatch.snapshot(), count, milliseconds}; }

    int64_t count = 0;
    double milliseconds = 0;
    detail::Stopwatch stopwatch;
  };

  Node(std::string_view own_name, const ProfilerOptions& options)
      : name(own_name),
        host({options.warmup, at::kCPU, options.host_clock}),
        device({options.warmup, options.device, options.clock}) {}

  /// Adds the phases inside this one.
  void describe(const std::string& prefix, std::vector<detail::PhaseSnapshot>& phases) {
    for (Node& node : children) {
      phases.push_back({prefix + node.name, prefix.empty(), node.host.times(), node.device.times()});
      node.describe(prefix + node.name + '/', phases);
    }
  }

  void clear(void (detail::Stopwatch::*clear_stopwatch)()) {
    for (Totals* totals : {&host, &device}) {
      (totals->stopwatch.*clear_stopwatch)();
      totals->count = 0;
      totals->milliseconds = 0;
    }
    for (Node& child : children) child.clear(clear_stopwatch);
  }

  std::string name;
  Totals host;
  Totals device;
  std::list<Node> children;
  Node* open_child = nullptr;
};

SYNCLESS_API Profiler::Scope::Scope(Node& parent, Node& node)
    : open_child_(&parent.open_child), device_(node.device.stopwatch), host_(node.host.stopwatch) {
  parent.open_child = &node;
}

SYNCLESS_LAZY Profiler::Profiler(Options options)
    : options_(std::move(options)), root_(detail::make_owned<Node>("", options_)) {}

SYNCLESS_API Profiler::Scope Profiler::scope(std::string_view name) {
  Node* parent = &detail::owned_by("Profiler", root_);
  while (parent->open_child != nullptr) parent = parent->open_child;
  const auto found = std::find_if(parent->children.begin(), parent->children.end(),
                                  [&](const Node& node) { return node.name == name; });
  if (found != parent->children.end()) return {*parent, *found};
  constexpr size_t kMostPhases = 4096;  // More suggests that the names include the number of the step.
  TORCH_CHECK_VALUE(!name.empty() && name.find('/') == std::string_view::npos,
                    "Profiler: name must have a character and no \"/\", got \"", name, "\"");
  TORCH_CHECK_VALUE(parent->children.size() < kMostPhases, "Profiler: a phase may hold ", kMostPhases,
                    " names, got another, \"", name, "\"");
  return {*parent, parent->children.emplace_back(name, options_)};
}

SYNCLESS_API Profile Profiler::compute() const { return compute_async().get(); }

SYNCLESS_API Pending<Profile> Profiler::compute_async() const {
  const auto phases = std::make_shared<std::vector<detail::PhaseSnapshot>>();
  detail::owned_by("Profiler", root_).describe("", *phases);
  const at::Device device = options_.clock ? at::Device(at::kCPU) : detail::timed_device({.device = options_.device});
  std::optional<int64_t> peak;
  if (device.is_cuda()) peak = detail::peak_gpu_memory(device.index());
  const auto has_passed = [](const detail::PhaseSnapshot& phase) {
    return phase.host.in_flight.ready() && phase.device.in_flight.ready();
  };
  return {[=] { return std::ranges::all_of(*phases, has_passed); }, [=] { return detail::profile_of(*phases, peak); }};
}

SYNCLESS_API void Profiler::reset_results() { detail::owned_by("Profiler", root_).clear(&detail::Stopwatch::forget); }

SYNCLESS_API void Profiler::reset() { detail::owned_by("Profiler", root_).clear(&detail::Stopwatch::reset); }

}  // namespace syncless
