// Prints the two functions of a kernel that depend on its program. `read` loads the sources, and `visit` computes the
// steps and gives their values to the sinks.
#pragma once

#include "syncless/core/detail/dtype.hpp"
#include "syncless/detail/engine/cuda/launch.hpp"
#include "syncless/detail/engine/cuda/print_steps.hpp"
#include "syncless/detail/engine/loop_plan.hpp"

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

inline std::string address_of(const Program& program, size_t source) {
  return join("address<", type_name(program.sources[source].dtype), ">(a.source[", source, "], place)");
}

/// Prints the tables of constants. They are part of the kernel, so that nothing has to be uploaded.
inline std::string constants_source(const Program& program) {
  std::string text;
  for (size_t i = 0; i < program.tables.size(); ++i) {
    text += join("__device__ const ", program.wide ? "u64" : "unsigned", " constants", i, "[] = {");
    for (const double x : *program.tables[i]) {
      text +=
          std::to_string(program.wide ? std::bit_cast<uint64_t>(x) : std::bit_cast<uint32_t>(static_cast<float>(x))) +
          "u,";
    }
    text += "};\n";
  }
  return text;
}

/// Prints the element of a row in column `c`.
inline std::string element_of(const Program& program, size_t source) {
  return join("widen(", address_of(program, source), "[c * a.source[", source, "].class_stride])");
}

/// Prints a function that reads a scalar whose form is known only when the kernel runs.
inline std::string any_scalar_source() {
  std::string text = "__device__ real any_scalar(const Operand& x) {\n  switch (x.form) {\n";
  for (int code = 0; code < static_cast<int>(c10::ScalarType::NumOptions); ++code) {
    const auto dtype = static_cast<c10::ScalarType>(code);
    if (is_readable(dtype))
      text += join("    case ", code, ": return widen(*static_cast<const ", type_name(dtype), "*>(x.data));\n");
  }
  return text + "    default: return real(x.number);\n  }\n}\n";
}

/// Prints `read`, which loads all sources except the elements of rows, since `visit` loops over those. With totals by
/// column, it also loads the elements of one column.
inline std::string read_source(const Program& program) {
  std::string text = join("template <int N>\n__device__ void read(const Arguments& a, const Place& place, ",
                          "real (&in)[kSources][N], int c = 0) {\n");
  for (size_t s = 0; s < program.sources.size(); ++s) {
    const Source& source = program.sources[s];
    if (source.is_output) continue;
    if (source.form == Source::Form::number) text += join("  repeat(real(a.source[", s, "].number), in[", s, "]);\n");
    if (source.form == Source::Form::any_scalar)
      text += join("  repeat(any_scalar(a.source[", s, "]), in[", s, "]);\n");
    if (source.form == Source::Form::scalar)
      text += join("  repeat(widen(*static_cast<const ", type_name(source.dtype), "*>(a.source[", s, "].data)), in[", s,
                   "]);\n");
    if (source.form == Source::Form::rows && program.columns > 1)
      text += join("  repeat(", element_of(program, s), ", in[", s, "]);\n");
    if (source.form == Source::Form::positions) text += join("  load(", address_of(program, s), ", in[", s, "]);\n");
  }
  return (program.reads_any_scalars() ? any_scalar_source() : "") + text + "}\n";
}

inline std::string print_steps(const Program& program, const std::vector<int>& steps) {
  std::string text;
  for (const int i : steps) {
    const Step& step = program.steps[i];
    const size_t s = step.op == Op::input ? static_cast<size_t>(step.value) : 0;
    const bool reads_element = step.op == Op::input && program.sources[s].form == Source::Form::rows;
    text += statement(i, reads_element && program.columns == 1 ? element_of(program, s) : expression(step, "real"));
    if (program.is_read_ahead(i))
      text += join("  const real* const near_", name_of(i), " = share_with_neighbours<", i, ">(", name_of(i), ");\n");
  }
  return text;
}

inline std::string print_sinks(const Program& program, const SinkList& sinks) {
  std::string text;
  const auto call = [&](const std::string& start, std::span<const int> terms) {
    text += join("  sinks.", start, name_of(terms[0]));
    for (size_t i = 1; i < terms.size() && terms[i] != kNone; ++i) text += ", " + name_of(terms[i]);
    text += ");\n";
  };
  for (const int i : sinks.totals) call(join("total", program.totals[i].partial, ".add("), program.totals[i].terms);
  for (const int i : sinks.bins) call(join("bins", i, ".add(a, "), program.bins[i].terms());
  for (const int i : sinks.keeps) {
    const auto [term, s] = program.keeps[i];
    const char* const offset =
        program.sources[s].form == Source::Form::rows ? "].class_stride * c, " : "].stride(0) * j, ";
    text += join("  keep(", address_of(program, s), " + a.source[", s, offset, name_of(term), ");\n");
  }
  return text;
}

/// Prints the loop with this index. If it `has_slices`, it calls the functions of `kRowSlicesSource`.
inline std::string print_loop(const Program& program, const LoopPlan& plan, size_t index, bool has_slices) {
  const RowLoop& loop = plan.loops[index];
  int reduction = plan.reductions_before(index);
  const int reductions = plan.reductions_before(plan.loops.size());
  std::string declared;
  std::string added;
  std::string shared;
  for (const int i : loop.reductions) {
    const Step& step = program.steps[i];
    declared += join("  ", expression(step, "real"), " r", i, " = {};\n");
    added += join("  r", i, ".add(", name_of(step.operands[0]),
                  step.operands[1] == kNone ? "" : " * " + name_of(step.operands[1]), ");\n");
    const std::string merge = has_slices
                                  ? join("merge_slices(a, row, ", index, ", ", reduction++, ", ", reductions, ", ")
                                  : "merge_threads<kGroup>(";
    shared += statement(i, join(merge, "r", i, ".finished()).get()"));
  }
  if (has_slices && !loop.reductions.empty()) shared += join("  if (a.slices > 1 && a.stage == ", index, ") return;\n");
  const std::string bounds = has_slices ? join("slice_begin(a, row.slice), end = slice_end(a, row.slice, ", index, ")")
                                        : "0, end = int(a.classes)";
  // With totals by column, a thread takes one column. Otherwise it has 16 bytes of each row in flight.
  const std::string range = program.columns > 1
                                ? "  if (const int c = member; true) {\n"
                                : join("#pragma unroll ", program.wide ? 2 : 4, "\n  for (int c = member + ", bounds,
                                       "; c < end; c += kGroup) {\n");
  return join(print_steps(program, loop.before), declared, range, print_steps(program, loop.inside), added,
              print_sinks(program, loop.sinks), "  }\n", shared);
}

/// Prints `visit`, which handles position `j` of a pack. If the program has loops, all `kGroup` threads call it,
/// and if it has a halo, all threads of the block do. Only member 0 gives the terms of the position to the sinks.
inline std::string visit_source(const Program& program, Shape shape) {
  const LoopPlan plan(program);
  std::string text =
      join("template <int N>\n__device__ void visit(const Arguments& a, const Place& place, ",
           "const real (&in)[kSources][N], int j, int member, const RowFacts& row, Sinks& sinks) {\n",
           program.window ? "  const Window window(a, place.index[0]);\n" : "", print_steps(program, plan.uniform));
  for (size_t i = 0; i < plan.loops.size(); ++i) text += print_loop(program, plan, i, slices_formulas(program, shape));
  const std::string after = print_steps(program, plan.after);
  const char* const leave = "  if (member != 0 || row.slice != 0) return;\n";
  return join(text, program.halo > 0 ? after + leave : leave + after, print_sinks(program, plan.sinks), "}\n");
}

}  // namespace syncless::detail::cuda
