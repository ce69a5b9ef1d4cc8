// Prints steps as CUDA statements. Only numbers are ever printed: no text of the user's reaches a kernel.
#pragma once

#include <c10/util/Exception.h>

#include <string_view>
#include <type_traits>

#include "syncless/formula/detail/steps.hpp"

namespace syncless::detail::cuda {

/// Joins its arguments like `c10::str`, but integers never take the digit grouping of the user's locale.
template <class... Parts>
std::string join(const Parts&... parts) {
  std::string text;
  const auto append = [&]<class Part>(const Part& part) {
    if constexpr (std::is_arithmetic_v<Part>) {
      text += std::to_string(static_cast<int64_t>(part));
    } else {
      text += part;
    }
  };
  (append(parts), ...);
  return text;
}

inline std::string name_of(int step) { return join("v", step); }

inline std::string literal(double value, std::string_view type) {
  return join(type, "(from_bits(i64(", std::to_string(std::bit_cast<uint64_t>(value)), "ull)))");
}

/// Prints the value of a step, with input i as `in[i][j]`. For a reduction, it prints the type that accumulates it.
inline std::string expression(const Step& step, std::string_view type) {
  const std::string a = name_of(step.operands[0]);
  const std::string b = name_of(step.operands[1]);
  switch (step.op) {
    case Op::constant: return literal(step.value, type);
    case Op::always: return "true";
    case Op::never: return "false";
    case Op::input: return join("in[", step.value, "][j]");
    case Op::is_given: return join("a.source[", step.value, "].form != -2");
    case Op::has_window: return "window.is_whole";
    case Op::pixel: return join("window.pixel(a.source[", step.value, "], int(", a, "))");
    case Op::top_score: return "row.top_score";
    case Op::top_class: return "row.top_class";
    case Op::exp_sum: return "row.exp_sum";
    case Op::label_score: return "row.label_score";
    case Op::label_rank: return "row.label_rank";
    case Op::class_count: return "real(a.classes)";
    case Op::class_index: return "real(c)";
    case Op::lookup: return join("look_up(constants", step.value, ", ", a, ")");
    case Op::ahead: return join("near_", a, "[", step.value, "]");
    case Op::bucket: return join("real(__float_as_uint(float(fabs(", a, "))) >> ", kBucketShift, ")");
    case Op::row_has_nan: return "row.has_nan";
    case Op::row_sum: return "Sum";
    case Op::row_max: return "RowMax";
    case Op::row_any: return "RowAny";
    case Op::negate: return "-" + a;
    case Op::abs: return join("fabs(", a, ")");
    case Op::sqrt: return join("sqrt(", a, ")");
    case Op::exp: return join("exp(", a, ")");
    case Op::log: return join("log(", a, ")");
    case Op::log1p: return join("log1p(", a, ")");
    case Op::floor: return join("floor(", a, ")");
    case Op::add: return join(a, " + ", b);
    case Op::subtract: return join(a, " - ", b);
    case Op::multiply: return join(a, " * ", b);
    case Op::divide: return join(a, " / ", b);
    case Op::pow: return join("pow(", a, ", ", b, ")");
    case Op::minimum: return join(a, " < ", b, " || ", a, " != ", a, " ? ", a, " : ", b);
    case Op::maximum: return join(a, " > ", b, " || ", a, " != ", a, " ? ", a, " : ", b);
    case Op::select: return join(a, " ? ", b, " : ", name_of(step.operands[2]));
    case Op::less: return join(a, " < ", b);
    case Op::less_equal: return join(a, " <= ", b);
    case Op::equal: return join(a, " == ", b);
    case Op::either_nan: return join(a, " != ", a, " || ", b, " != ", b);
    case Op::not_index: return join("!(", a, " >= 0 && ", a, " < ", b, " && floor(", a, ") == ", a, ")");
    case Op::outside: return join(a, " < ", b, " || ", a, " > ", name_of(step.operands[2]));
    case Op::unless: return join(a, " && !", b);
    case Op::both: return join(a, " && ", b);
    case Op::either: return join(a, " || ", b);
    case Op::invert: return "!" + a;
    case Op::multiply_add:
    case Op::lookup_add:
    case Op::polynomial:
    case Op::row_find:
    case Op::row_at:
    case Op::row_exp_sum:
    case Op::select_add: break;  // Only the CPU back end makes these.
  }
  TORCH_INTERNAL_ASSERT(false);
}

inline std::string statement(int step, const std::string& value) {
  return join("  const auto ", name_of(step), " = ", value, ";\n");
}

}  // namespace syncless::detail::cuda
