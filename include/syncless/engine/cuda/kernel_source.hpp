// Pastes a program into one of the kernel shapes.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "syncless/engine/cuda/launch.hpp"
#include "syncless/engine/cuda/prelude_source.hpp"
#include "syncless/engine/cuda/print_steps.hpp"
#include "syncless/engine/cuda/readers_source.hpp"
#include "syncless/engine/cuda/sinks_source.hpp"
#include "syncless/engine/dtype.hpp"

namespace syncless::detail::cuda {

inline std::string type_name(c10::ScalarType dtype) {
  if (is_floating(dtype)) {
    if (dtype == c10::kHalf) return "float16";
    if (dtype == c10::kBFloat16) return "bfloat16";
    return dtype == c10::kFloat ? "float" : "double";
  }
  constexpr std::array kIntegers{"char", "short", "int", "long long"};
  return join(c10::isSignedType(dtype) ? "signed " : "unsigned ", kIntegers[std::countr_zero(c10::elementSize(dtype))]);
}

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
  return join("__device__ void merge_moments(double* a, const double* b) {\n  constexpr int j = 0;\n",
              "  const double* const in[] = {a, a + 1, a + 2, a + 3, b, b + 1, b + 2, b + 3};\n",
              statements(steps.steps(), "double"), stores, "}\n");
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
  // Every GPU gives a block 48 KiB. A group per row hits the tables too rarely to need copies.
  int64_t spare_bytes = shape.group > 1 ? 0 : 40 * 1024 - int64_t{program.partials} * 8 * (kThreads / kWarp);
  for (size_t i = 0; i < program.bins.size(); ++i) {
    const Bins& bins = program.bins[i];
    const bool counts = program.is_one(bins.weight);
    const int64_t bytes = bins.size() * (counts ? 4 : 8);
    const char* type = "GlobalTable";
    if (bytes <= spare_bytes) {
      type = counts ? "SharedCounts" : "SharedWeights";
      spare_bytes -= bytes;
    }
    text += join(" F(table", i, ", ", type, ", ", bins.rows, ", ", bins.columns, ", ", bins.slot, ")");
  }
  return text + "\n";
}

inline std::string read_source(const Program& program) {
  std::string text =
      "template <int N>\n__device__ void read(const Arguments& a, const Place& place, real (&in)[kSources][N]) {\n";
  for (size_t s = 0; s < program.sources.size(); ++s) {
    const Source& source = program.sources[s];
    const std::string address = join("address<", type_name(source.dtype), ">(a.source[", s, "], place)");
    if (source.form == Source::Form::number) text += join("  repeat(real(a.source[", s, "].number), in[", s, "]);\n");
    if (source.form == Source::Form::scalar) text += join("  repeat(widen(*", address, "), in[", s, "]);\n");
    if (source.form == Source::Form::positions) text += join("  load(", address, ", in[", s, "]);\n");
  }
  return text + "}\n";
}

inline std::string visit_source(const Program& program) {
  std::string text =
      join("template <int N>\n",
           "__device__ void visit(const real (&in)[kSources][N], int j, const RowFacts& row, Sinks& sinks) {\n",
           statements(program.steps, "real"));
  const auto call = [&](const std::string& sink, const std::array<int, 3>& terms) {
    text += join("  sinks.", sink, ".add(", name_of(terms[0]));
    for (size_t i = 1; i < terms.size() && terms[i] != kNone; ++i) text += ", " + name_of(terms[i]);
    text += ");\n";
  };
  for (const Total& total : program.totals) call(join("total", total.partial), total.terms);
  for (size_t i = 0; i < program.bins.size(); ++i) {
    call(join("table", i), {program.bins[i].row, program.bins[i].column, program.bins[i].weight});
  }
  return text + "}\n";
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
  std::string text =
      join("using real = ", program.wide ? "double" : "float", ";\n", "constexpr int kThreads = ", kThreads,
           ", kRank = ", shape.rank, ", kGroup = ", shape.group, ", kPack = ", pack_size(program),
           ", kSources = ", program.sources.size(), ", kPartials = ", std::max(1, program.partials),
           ", kUpdatesSlot = ", kUpdatesSlot, ";\n", "constexpr bool kCountsUpdate = ", program.counts_update, ";\n",
           kPreludeSource, merge_moments_source(), sink_lists(program, shape), kSinksSource, read_source(program),
           visit_source(program));
  if (!program.rows) return join(text, kElementsSource, kThreadPerPositionSource);
  text += join(row_constants(program), kRowScanSource);
  return shape.group > 1 ? join(text, kGroupPerRowSource) : join(text, kRowsByClassSource, kThreadPerPositionSource);
}

}  // namespace syncless::detail::cuda
