// Writes names and numbers as JSON and as CSV.
#pragma once

#include "syncless/core/detail/settings.hpp"
#include "syncless/detail/text/table.hpp"

namespace syncless::detail {

/// Quotes text for JSON. It also escapes the characters that some readers take for the end of a line.
inline std::string json_string(std::string_view text) {
  std::string out = "\"";
  for_each_character(text, [&](char32_t code, std::string_view bytes) {
    if (code < 0x20 || code == 0x85 || code == 0x2028 || code == 0x2029) {
      out += "\\u";
      for (int shift = 12; shift >= 0; shift -= 4) out += "0123456789abcdef"[code >> shift & 0xfU];
    } else {
      (out += code == '"' || code == '\\' ? "\\" : "") += bytes;
    }
  });
  return out + '"';
}

/// Quotes text for CSV. An apostrophe in front keeps a spreadsheet from reading the text as a formula.
inline std::string csv_text(std::string_view text) {
  const std::string visible = printable(text);
  const size_t first = visible.find_first_not_of(' ');
  const bool is_formula =
      first != std::string::npos && std::string_view("=+-@").find(visible[first]) != std::string_view::npos;
  std::string out = is_formula ? "\"'" : "\"";
  for_each_character(text, [&](char32_t code, std::string_view bytes) {
    out += code == '"' ? "\"\"" : code == 0 ? kReplacementText : bytes;
  });
  return out + '"';
}

/// Returns text that reads back as `x`. A whole number is written in full, not as 1e+06.
inline std::string exact_number(double x) { return is_whole(x) || !is_finite(x) ? format_number(x) : spelled(x); }

/// Appends the values of a tensor as JSON, and returns a pointer past the last of them.
inline const double* append_json(std::string& line, const double* values, at::IntArrayRef shape,
                                 std::span<const std::string> class_names) {
  if (shape.empty()) {
    const double x = *values;
    line += is_finite(x) ? exact_number(x) : is_nan(x) ? "null" : x > 0 ? "\"Infinity\"" : "\"-Infinity\"";
    return values + 1;
  }
  const bool has_keys = shape.size() == 1 && !class_names.empty();
  line += has_keys ? '{' : '[';
  for (int64_t i = 0; i < shape[0]; ++i) {
    if (i > 0) line += ", ";
    if (has_keys) line += json_string(class_names[i]) + ": ";
    values = append_json(line, values, shape.slice(1), class_names);
  }
  line += has_keys ? '}' : ']';
  return values;
}

/// Returns the indices of an element as text, such as "[2][0]" or "[2][cat]".
inline std::string index_text(int64_t element, at::IntArrayRef shape, std::span<const std::string> class_names) {
  std::string text;
  for (size_t dim = shape.size(); dim-- > 0; element /= shape[dim]) {
    const int64_t index = element % shape[dim];
    const bool has_name = dim + 1 == shape.size() && !class_names.empty();
    text.insert(0, '[' + (has_name ? class_names[index] : std::to_string(index)) + ']');
  }
  return text;
}

inline void write_line(std::string_view caller, std::ostream& out, const std::string& line) {
  out.write(line.data(), static_cast<std::streamsize>(line.size())).flush();
  TORCH_CHECK(out, caller, ": cannot write to the stream");
}

}  // namespace syncless::detail
