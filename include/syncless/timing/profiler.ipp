#include <ATen/ops/scalar_tensor.h>

#include <list>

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

/// Holds the times of one phase, and the phases inside it.
struct Profiler::Node {
  struct Totals {
    Totals(const TimerOptions& options)
        : stopwatch("Profiler", options, [this](double ms) {
            ++count;
            milliseconds += ms;
          }) {}

    double mean() const { return count > 0 ? milliseconds / static_cast<double>(count) : detail::kNan; }

    int64_t count = 0;
    double milliseconds = 0;
    detail::Stopwatch stopwatch;
  };

  Node(std::string_view own_name, const ProfilerOptions& options)
      : name(own_name),
        host({options.warmup, at::kCPU, options.host_clock}),
        device({options.warmup, options.device, options.clock}) {}

  /// Adds the phases inside this one. Each `share` is still a total time, which the caller divides.
  void describe(const std::string& prefix, Profile& profile) {
    for (Node& node : children) {
      node.host.stopwatch.finish();
      node.device.stopwatch.finish();
      profile.phases.push_back(
          {prefix + node.name, node.device.count, node.host.mean(), node.device.mean(), node.device.milliseconds});
      node.describe(prefix + node.name + '/', profile);
    }
  }

  void clear() {
    for (Totals* totals : {&host, &device}) {
      totals->stopwatch.reset();
      totals->count = 0;
      totals->milliseconds = 0;
    }
    for (Node& child : children) child.clear();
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

SYNCLESS_API Profile Profiler::compute() const {
  Profile profile;
  detail::owned_by("Profiler", root_).describe("", profile);
  double total = 0;
  for (const Node& node : root_->children) total += node.device.milliseconds;
  for (Profile::Phase& phase : profile.phases) phase.share /= total;
  const at::Device device = options_.clock ? at::Device(at::kCPU) : detail::timed_device({.device = options_.device});
  if (device.is_cuda()) profile.peak_memory_bytes = detail::peak_gpu_memory(device.index());
  return profile;
}

SYNCLESS_API void Profiler::reset() { detail::owned_by("Profiler", root_).clear(); }

}  // namespace syncless
