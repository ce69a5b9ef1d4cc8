// Assembles a kernel's source from the printed program and the fixed parts that suit its shape.
#pragma once

#include "syncless/detail/engine/cuda/inputs_source.hpp"
#include "syncless/detail/engine/cuda/print_program.hpp"
#include "syncless/detail/engine/cuda/print_sinks.hpp"
#include "syncless/detail/engine/cuda/readers_source.hpp"
#include "syncless/detail/engine/cuda/reductions_source.hpp"
#include "syncless/detail/engine/cuda/row_scan_source.hpp"
#include "syncless/detail/engine/cuda/window_source.hpp"

namespace syncless::detail::cuda {

/// Prints the definitions that `kRowScanSource` expects.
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

/// Returns whether a thread has the registers to sum runs of terms, which takes three more for each sum.
inline bool has_few_sums(const Program& program) { return program.sink_registers() <= 48; }

/// Returns source that defines `extern "C" __global__ void update(Arguments)`.
inline std::string kernel_source(const Program& program, Shape shape) {
  std::string text =
      join("#define HAS_STRIDES ", shape.has_strides, "\nusing real = ", program.wide ? "double" : "float",
           ";\nconstexpr int kThreads = ", kThreads, ", kRank = ", shape.rank, ", kGroup = ", shape.group,
           ", kPack = ", pack_size(program), ", kSources = ", program.sources.size(), ", kHalo = ", program.halo,
           ";\nconstexpr bool kHasFewSums = ", has_few_sums(program), ";\n", kReductionsSource, kInputsSource,
           sinks_source(program, shape), constants_source(program), read_source(program), window_source(program),
           slices_formulas(program, shape) ? kRowSlicesSource : "", visit_source(program, shape));
  if (program.halo > 0) return join(text, kNeighboursSource);
  if (program.columns > 1) return join(text, kColumnsSource);
  if (program.reads_elements_of_rows()) return join(text, kRowFormulasSource);
  if (!program.rows) return join(text, kElementsSource, kThreadPerPositionSource);
  text += join(row_constants(program), kRowScanSource);
  return shape.group > 1 ? join(text, kSharedRowsSource) : join(text, kRowsByClassSource, kThreadPerPositionSource);
}

}  // namespace syncless::detail::cuda
