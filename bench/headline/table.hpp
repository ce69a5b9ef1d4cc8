// Prints all benchmarks as one table, with a line for each case and size.
#pragma once

#include <benchmark/benchmark.h>

#include <algorithm>
#include <array>
#include <format>
#include <map>
#include <string>
#include <vector>

/// Reads names of the form "device/case/size/way". Of repeated runs it shows the fastest.
class TableReporter : public benchmark::BenchmarkReporter {
 public:
  /// `device` names the one beside the CPU, if there is one.
  explicit TableReporter(std::string device) : device_(std::move(device)) {}

  bool ReportContext(const Context& /*context*/) override { return true; }

  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      if (run.run_type == Run::RT_Aggregate && run.aggregate_name != "median") continue;
      const std::string& name = run.run_name.function_name;
      const size_t first = name.find('/');
      const std::string row = name.substr(first + 1, name.rfind('/') - first - 1);
      if (std::ranges::count(rows_, row) == 0) rows_.push_back(row);
      Run& best = runs_.try_emplace(name, run).first->second;
      if (run.GetAdjustedRealTime() < best.GetAdjustedRealTime()) best = run;
    }
  }

  void Finalize() override {
    const bool has_gpu = device_ == "cuda";
    const std::string ways = std::format("{:>10}{:>8}{:>9}", "syncless", "ATen", ".item()");
    const std::string counted = std::format("{:>11}{:>11}{:>11}", "syncless", "ATen", ".item()");
    std::ostream& out = GetOutputStream();
    out << "Times are of one update: ours in microseconds, and the others as a multiple of it.\n"
        << "Counts are waits/launches/allocations of one update"
        << (has_gpu           ? ", on the GPU.\n\n"
            : device_.empty() ? ", on the CPU.\n\n"
                              : ", on the simulated device, which is no GPU.\n\n")
        << std::format("{:38}{:>27}{}{:>33}\n", "", "Time on the CPU",
                       has_gpu ? std::format("{:>27}", "Time on the GPU") : "", "Counts")
        << std::format("{:38}{}{}{}\n", "Case", ways, has_gpu ? ways : "", counted);
    for (const std::string& row : rows_) {
      out << std::format("{:32}{:6}", row.substr(0, row.find('/')), row.substr(row.find('/') + 1)) << times("cpu", row)
          << (has_gpu ? times(device_, row) : "") << counts(device_.empty() ? "cpu" : device_, row) << '\n';
    }
  }

 private:
  static constexpr std::array kWays{"syncless", "ATen", ".item()"};

  const Run* find(const std::string& device, const std::string& row, const char* way) const {
    const auto found = runs_.find(std::format("{}/{}/{}", device, row, way));
    return found == runs_.end() ? nullptr : &found->second;
  }

  static std::string rounded(double x) { return x < 100 ? std::format("{:.3g}", x) : std::format("{:.0f}", x); }

  std::string times(const std::string& device, const std::string& row) const {
    const Run* const ours = find(device, row, kWays[0]);
    const auto cell = [&](const char* way) -> std::string {
      const Run* const run = find(device, row, way);
      if (run == nullptr) return "";
      if (ours == nullptr || run == ours) return rounded(run->GetAdjustedRealTime());
      return rounded(run->GetAdjustedRealTime() / ours->GetAdjustedRealTime()) + 'x';
    };
    return std::format("{:>10}{:>8}{:>9}", cell(kWays[0]), cell(kWays[1]), cell(kWays[2]));
  }

  std::string counts(const std::string& device, const std::string& row) const {
    std::string line;
    for (const char* way : kWays) {
      const Run* const run = find(device, row, way);
      const auto count = [&](const char* name) {
        return run->counters.contains(name) ? rounded(run->counters.at(name).value) : "-";
      };
      line += std::format("{:>11}",
                          run == nullptr ? "" : count("waits") + '/' + count("launches") + '/' + count("allocations"));
    }
    return line;
  }

  std::string device_;
  std::vector<std::string> rows_;
  std::map<std::string, Run> runs_;
};
