// The few SVG elements that plots need. The unit is a point, so that a plot has the size of a column of a paper.
#pragma once

#include "syncless/detail/text/table.hpp"

namespace syncless::detail {

/// Escapes text for XML, so that a user's name cannot become markup.
inline std::string xml_text(std::string_view text) {
  std::string out;
  for (const char letter : printable(text)) {
    const bool is_markup = std::string_view("<>&\"'").find(letter) != std::string_view::npos;
    out += is_markup ? "&#" + std::to_string(letter) + ';' : std::string(1, letter);
  }
  return out;
}

inline constexpr double kFontSize = 8;
inline constexpr std::string_view kInk = "#222222";

inline std::string coordinate(double x) { return format_fixed(x, 2); }
inline std::string point(double x, double y) { return coordinate(x) + ' ' + coordinate(y); }

/// Estimates the width of text. It errs on the wide side, because the viewer chooses the font.
inline double text_width(std::string_view text, double size = kFontSize) {
  double ems = 0;
  for_each_character(text, [&](char32_t code, std::string_view /*bytes*/) {
    const bool is_narrow =
        code < 0x80 && std::string_view(" .,:;'()[]/filjtrI").find(static_cast<char>(code)) != std::string_view::npos;
    const bool is_wide = code >= 0x1100 || (code >= 'A' && code <= 'Z') || code == 'm' || code == 'w';
    ems += code >= 0x1100 ? 1 : is_narrow ? 0.36 : is_wide ? 0.8 : 0.6;
  });
  return ems * size;
}

struct TextStyle {
  std::string_view anchor = "middle";
  double size = kFontSize;
  double angle = 0;
  std::string_view colour = kInk;
};

class Canvas {
 public:
  /// Draws one line of text. `y` is the middle of the line's height.
  void text(double x, double y, std::string_view words, const TextStyle& style = {}) {
    if (words.empty()) return;
    append("<text transform=\"translate(", point(x, y), ") rotate(", coordinate(style.angle), ")\" y=\"",
           coordinate(0.35 * style.size), "\" font-size=\"", coordinate(style.size), "\" text-anchor=\"", style.anchor,
           "\" fill=\"", style.colour, "\">", xml_text(words), "</text>\n");
  }

  void stroke(const std::string& path, std::string_view colour, double width, std::string_view dashes = "none") {
    append("<path d=\"", path, "\" fill=\"none\" stroke=\"", colour, "\" stroke-width=\"", coordinate(width),
           "\" stroke-dasharray=\"", dashes, "\" stroke-linejoin=\"round\"/>\n");
  }

  void fill(const std::string& path, std::string_view colour, const std::string& attributes = "") {
    append("<path d=\"", path, "\" fill=\"", colour, "\"", attributes, "/>\n");
  }

  static std::string line(double x0, double y0, double x1, double y1) {
    return 'M' + point(x0, y0) + 'L' + point(x1, y1);
  }

  static std::string box(double x, double y, double width, double height) {
    return 'M' + point(x, y) + 'h' + coordinate(width) + 'v' + coordinate(height) + 'h' + coordinate(-width) + 'z';
  }

  static std::string dot(double x, double y) {
    return 'M' + point(x - 1.8, y) + "a1.8 1.8 0 1 0 3.6 0a1.8 1.8 0 1 0 -3.6 0";
  }

  /// Returns the whole document. `description` is for readers who cannot see the picture.
  std::string finish(double width, double height, std::string_view description) const {
    return "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"" + coordinate(width) + "pt\" height=\"" +
           coordinate(height) + "pt\" viewBox=\"0 0 " + point(width, height) +
           "\" role=\"img\" font-family=\"Helvetica, Arial, sans-serif\">\n<title>" + xml_text(description) +
           "</title>\n<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n" + body_ + "</svg>\n";
  }

 private:
  template <class... Pieces>
  void append(const Pieces&... pieces) {
    ((body_ += pieces), ...);
  }

  std::string body_;
};

}  // namespace syncless::detail
