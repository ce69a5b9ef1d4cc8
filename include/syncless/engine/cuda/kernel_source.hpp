// Pastes a program into one of the kernel shapes.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "syncless/engine/cuda/launch.hpp"
#include "syncless/engine/cuda/prelude_source.hpp"
#include "syncless/engine/cuda/print_program.hpp"
#include "syncless/engine/cuda/readers_source.hpp"
#include "syncless/engine/cuda/sinks_source.hpp"

namespace syncless::detail::cuda {

inline std::string_view sink_name(Merge merge) {
  return std::array{"Sum", "Min", "Max", "Moments"}[static_cast<size_t>(merge)];
}

inline std::string merge_moments_source() {
  const auto side = [](int first) {
    const auto slot = [&](int i) { return Number(leaf(Op::input, first + i)); };
    return std::array{slot(kWeight), slot(kMeanX), slot(kMeanY), slot(kComoment)};
  };
  StepList steps;
  std::string stores;
  int slot = 0;
  for (const Number& merged : merge_moments(side(0), side(kMomentSlots))) {
    stores += join("  a[", slot++, "] = ", name_of(steps.add(merged.node)), ";\n");
  }
  std::string statements;
  for (int i = 0; i < static_cast<int>(steps.steps().size()); ++i)
    statements += statement(i, expression(steps.steps()[i], "double"));
  return join("__device__ void merge_moments(double* a, const double* b) {\n  constexpr int j = 0;\n",
              "  const double* const in[] = {a, a + 1, a + 2, a + 3, b, b + 1, b + 2, b + 3};\n", statements, stores,
              "}\n");
}

inline std::string sink_lists(const Program& program, Shape shape) {
  std::string text = "#define TOTALS(F)";
  for (const Total& total : program.totals) {
    text +=
        join(" F(", total.kind == Total::Kind::count ? "Count" : sink_name(total.merge()), ", ", total.partial, ")");
  }
  text += "\n#define COMMITS(F, STAMPED)";
  for (const Commit& commit : program.commits) {
    text += join(commit.stamps_update ? " STAMPED(" : " F(", sink_name(commit.merge), ", ", commit.partial, ", ",
                 commit.slot, ")");
  }
  text += "\n#define TABLES(F)";
  // Every GPU gives a block 48 KiB. A group that finds row facts hits the tables too rarely to need copies.
  int64_t spare_bytes =
      program.rows && shape.group > 1 ? 0 : 40 * 1024 - int64_t{program.partials} * 8 * (kThreads / kWarp);
  for (size_t i = 0; i < program.bins.size(); ++i) {
    const Bins& bins = program.bins[i];
    const bool counts = program.is_one(bins.weight);
    const int64_t bytes = bins.size() * (counts ? 4 : 8);
    std::string type = bins.output == kNone ? "GlobalTable<" : "OutputTable<";
    if (bins.output == kNone && bytes <= spare_bytes) {
      type = join("SharedTable<", counts ? "unsigned" : "double", ", ", i, ", ");
      spare_bytes -= bytes;
    }
    text += join(" F(table", i, ", ", type, bins.rows, ", ", bins.columns, ", ",
                 bins.output == kNone ? bins.slot : bins.output, ">)");
  }
  return text + "\n";
}

inline std::string row_constants(const Program& program) {
  const RowReader& rows = *program.rows;
  const bool finds_rank = program.uses(Op::label_rank);
  return join("using Score = ", type_name(program.sources[rows.scores].dtype), ";\n",
              "constexpr int kScores = ", rows.scores, ", kLabels = ", rows.labels, ";\n",
              "constexpr bool kFindsTopClass = ", program.uses(Op::top_class),
              ", kFindsExpSum = ", program.uses(Op::exp_sum), ", kFindsNan = ", program.uses(Op::row_has_nan),
              ", kFindsRank = ", finds_rank, ", kFindsLabelScore = ", finds_rank || program.uses(Op::label_score),
              ";\n", "__device__ real clean(real x) { return ",
              rows.nan_replacement ? join("x != x ? ", literal(*rows.nan_replacement, "real"), " : x") : "x", "; }\n");
}

/// Defines `extern "C" __global__ void update(Arguments)`.
inline std::string kernel_source(const Program& program, Shape shape) {
  std::string text = join(
      "using real = ", program.wide ? "double" : "float", ";\n", "constexpr int kThreads = ", kThreads,
      ", kRank = ", shape.rank, ", kGroup = ", shape.group, ", kGroups = ", program.groups,
      ", kPack = ", pack_size(program), ", kSources = ", program.sources.size(),
      ", kPartials = ", std::max(1, program.partials), ", kUpdatesSlot = ", kUpdatesSlot, ";\n",
      "constexpr bool kCountsUpdate = ", program.counts_update, ";\n", kPreludeSource, merge_moments_source(),
      sink_lists(program, shape), kSinksSource, tables_source(program), read_source(program), visit_source(program));
  if (program.reads_elements_of_rows()) return join(text, kRowFormulasSource, kGroupPerPositionSource);
  if (!program.rows) return join(text, kElementsSource, kThreadPerPositionSource);
  text += join(row_constants(program), kRowScanSource);
  return shape.group > 1 ? join(text, kLongRowsSource, kGroupPerPositionSource)
                         : join(text, kRowsByClassSource, kThreadPerPositionSource);
}

}  // namespace syncless::detail::cuda
