// Draws a square matrix as coloured cells.
#pragma once

#include "syncless/io/detail/svg.hpp"

namespace syncless::detail {

struct HeatMap {
  std::string kind;
  std::string title;
  std::string x_label;
  std::string y_label;
  std::vector<std::string> labels;  // They name both the rows and the columns.
  std::vector<double> cells;        // They are listed row by row, and none is negative.

  std::string draw() const {
    const auto count = static_cast<double>(labels.size());
    double highest = 0;
    for (const double value : cells) highest = is_finite(value) ? std::max(highest, value) : highest;
    const bool are_whole = std::all_of(cells.begin(), cells.end(), [](double x) { return is_whole(x) || is_nan(x); });
    const auto shown = [&](double x) {
      return are_whole ? format_number(x) : highest < 100 ? format_fixed(x, 2) : format_number(x, 4);
    };
    const bool has_numbers = labels.size() <= kMostWithNumbers;
    const double cell =
        has_numbers ? std::max({150 / count, 14.0, text_width(shown(highest), kNumberSize) + 4}) : 300 / count;
    const double side = cell * count;
    const auto every = static_cast<size_t>(std::ceil(10 / cell));
    double label_width = 0;
    for (size_t i = 0; i < labels.size(); i += every) label_width = std::max(label_width, text_width(labels[i]));
    const bool is_slanted = label_width + 2 > cell * static_cast<double>(every);
    const double left = 22 + label_width;
    const double top = title.empty() ? 8 : 22;
    const double bottom = top + side + (is_slanted ? 12 + 0.72 * label_width : 15);

    Canvas canvas;
    draw_cells(canvas, left, top, cell, highest);
    for (size_t i = 0; has_numbers && i < cells.size(); ++i) {
      canvas.text(left + cell * middle(i % labels.size()), top + cell * middle(i / labels.size()), shown(cells[i]),
                  {.size = kNumberSize, .colour = level(cells[i], highest) > 0.6 * kLevels ? "white" : kInk});
    }
    canvas.stroke(Canvas::box(left, top, side, side), kInk, 0.6);
    for (size_t i = 0; i < labels.size(); i += every) {
      canvas.text(left - 4, top + cell * middle(i), labels[i], {.anchor = "end"});
      canvas.text(left + cell * middle(i), top + side + (is_slanted ? 6 : 8), labels[i],
                  {.anchor = is_slanted ? "end" : "middle", .angle = is_slanted ? -45.0 : 0});
    }
    const double title_width = text_width(title, 9.5);
    canvas.text(std::max(left + side / 2, title_width / 2), 10, title, {.size = 9.5});
    canvas.text(left + side / 2, bottom + 7, x_label, {.size = 9});
    canvas.text(8, top + side / 2, y_label, {.size = 9, .angle = -90});
    draw_scale(canvas, left + side + 8, top, side);
    canvas.text(left + side + 18, top + 3, shown(highest), {.anchor = "start"});
    canvas.text(left + side + 18, top + side - 3, shown(0), {.anchor = "start"});
    const double right = left + side + 22 + text_width(shown(highest));
    return canvas.finish(std::max({right, title_width, left + side / 2 + title_width / 2}), bottom + 16,
                         title.empty() ? kind : title);
  }

 private:
  static constexpr size_t kMostWithNumbers = 24;
  static constexpr double kNumberSize = 7;
  static constexpr int kLevels = 64;

  static double middle(size_t index) { return static_cast<double>(index) + 0.5; }

  /// Returns the shade of a value. Every finite value above 0 gets some colour, however small it is.
  static int level(double value, double highest) {
    return is_finite(value) && value > 0 ? static_cast<int>(std::ceil(value / highest * kLevels)) : 0;
  }

  /// The shades go from white to dark blue. Each is darker than the last, so that the map also works in grey.
  static std::string colour(int level) {
    const double t = static_cast<double>(level) / kLevels;
    const auto channel = [&](double dark, double bend) {
      return std::to_string(std::lround(255 - (255 - dark) * std::pow(t, bend)));
    };
    return "rgb(" + channel(8, 0.8) + ',' + channel(56, 1.05) + ',' + channel(118, 1.5) + ')';
  }

  /// One path for each colour keeps a large matrix small.
  void draw_cells(Canvas& canvas, double left, double top, double cell, double highest) const {
    std::array<std::string, kLevels + 1> paths;
    for (size_t i = 0; i < cells.size(); ++i) {
      if (const int shade = level(cells[i], highest))
        paths[shade] += 'M' + std::to_string(i % labels.size()) + ' ' + std::to_string(i / labels.size()) + "h1v1h-1z";
    }
    const std::string placed = " shape-rendering=\"crispEdges\" transform=\"translate(" + point(left, top) +
                               ") scale(" + format_fixed(cell, 6) + ")\"";
    for (int shade = 1; shade <= kLevels; ++shade) {
      if (!paths[shade].empty()) canvas.fill(paths[shade], colour(shade), placed);
    }
  }

  static void draw_scale(Canvas& canvas, double left, double top, double height) {
    for (int shade = 1; shade <= kLevels; ++shade)
      canvas.fill(Canvas::box(left, top, 7, height * (kLevels + 1 - shade) / kLevels), colour(shade));
    canvas.stroke(Canvas::box(left, top, 7, height), kInk, 0.4);
  }
};

}  // namespace syncless::detail
