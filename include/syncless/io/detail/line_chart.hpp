// Draws series on two axes, with a legend below them, where it hides nothing.
#pragma once

#include "syncless/io/detail/svg.hpp"

namespace syncless::detail {

struct Series {
  std::string name;
  std::vector<double> x;
  std::vector<double> y;  // A point that is not finite leaves a gap.
};

struct Axis {
  std::string label;
  double low = 0;
  double high = 1;
  double step = 0.2;

  /// Returns an axis that covers the range in about five round steps. A `least_step` of 1 keeps the ticks whole.
  static Axis around(std::string label, double least, double most, double least_step = 0) {
    if (least > most) return {std::move(label)};
    constexpr double kTiny = 1e-305;  // In a smaller range, the step could underflow.
    if (most - least <= std::max(kTiny, 1e-9 * std::abs(most))) {
      const double margin = std::max(least_step, std::abs(most) <= kTiny ? 1 : std::abs(most) / 10);
      least -= margin;
      most += margin;
    }
    const double rough = std::max(least_step, most / 6 - least / 6);
    const double decade = std::pow(10, std::floor(std::log10(rough)));
    const double step = decade * (rough <= decade ? 1 : rough <= 2 * decade ? 2 : rough <= 5 * decade ? 5 : 10);
    return {std::move(label), std::floor(least / step) * step, std::ceil(most / step) * step, step};
  }

  int64_t steps() const { return std::lround((high - low) / step); }
  double share(double value) const { return (value - low) / (high - low); }

  std::string tick(int64_t i) const {
    const double value = (std::round(low / step) + static_cast<double>(i)) * step + 0;
    const int decimals = std::max(0, static_cast<int>(std::ceil(-std::log10(step) - 1e-9)));
    const std::string text = decimals <= 5 && std::abs(value) < 1e7 ? format_fixed(value, decimals)
                                                                    : formatted(value, std::chars_format::general, 11);
    return text.starts_with('-') ? "\xe2\x88\x92" + text.substr(1) : text;  // This is a true minus sign.
  }
};

struct LineChart {
  std::string kind;
  std::string title;
  Axis x;
  Axis y;
  std::vector<Series> series;
  double height = 190;
  bool has_diagonal = false;
  bool has_dots = false;

  std::string draw() const {
    double tick_width = 0;
    for (int64_t i = 0; i <= y.steps(); ++i) tick_width = std::max(tick_width, text_width(y.tick(i)));
    const double left = 22 + tick_width;
    double right = left + kWidth + std::max(8.0, text_width(x.tick(x.steps())) / 2 + 2);
    right = std::max(right, left + kWidth / 2 + text_width(title, kTitleSize) / 2);
    const Frame frame{*this, left, title.empty() ? 8.0 : 22.0};
    Canvas canvas;
    // A title wider than the axes starts at the edge.
    const double title_x = std::max(left + kWidth / 2, text_width(title, kTitleSize) / 2);
    canvas.text(title_x, 10, title, {.size = kTitleSize});
    right = std::max(right, text_width(title, kTitleSize));
    draw_axes(canvas, frame);
    for (size_t i = 0; i < series.size(); ++i) draw_series(canvas, frame, i);
    const double bottom = draw_legend(canvas, left, frame.top + height + 38, right);
    return canvas.finish(right, bottom, title.empty() ? kind : title);
  }

 private:
  static constexpr double kWidth = 190;
  static constexpr double kTitleSize = 9.5;
  static constexpr double kLabelSize = 9;

  struct Frame {
    const LineChart& chart;
    double left;
    double top;

    double at_x(double value) const { return left + kWidth * chart.x.share(value); }
    double at_y(double value) const { return top + chart.height * (1 - chart.y.share(value)); }
  };

  // Colour-blind readers can tell these colours of Okabe and Ito apart. When they run out, the lines get dashes.
  static constexpr std::array kColours{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"};
  static constexpr std::array kDashes{"none", "4 1.5", "1 1.5", "5 1.5 1 1.5"};

  static void stroke(Canvas& canvas, const std::string& path, size_t index) {
    canvas.stroke(path, kColours[index % kColours.size()], 1.2, kDashes[index / kColours.size() % kDashes.size()]);
  }

  void draw_axes(Canvas& canvas, const Frame& frame) const {
    const double bottom = frame.top + height;
    std::string grid;
    std::string ticks = Canvas::box(frame.left, frame.top, kWidth, height);
    // Long numbers get every other tick.
    const int64_t every = text_width(x.tick(x.steps())) + 4 > kWidth / static_cast<double>(x.steps()) ? 2 : 1;
    for (int64_t i = 0; i <= x.steps(); ++i) {
      const double at = frame.at_x(x.low + static_cast<double>(i) * x.step);
      grid += Canvas::line(at, frame.top, at, bottom);
      ticks += Canvas::line(at, bottom, at, bottom + 2.5);
      if (i % every == 0) canvas.text(at, bottom + 9, x.tick(i));
    }
    for (int64_t i = 0; i <= y.steps(); ++i) {
      const double at = frame.at_y(y.low + static_cast<double>(i) * y.step);
      grid += Canvas::line(frame.left, at, frame.left + kWidth, at);
      ticks += Canvas::line(frame.left - 2.5, at, frame.left, at);
      canvas.text(frame.left - 5, at, y.tick(i), {.anchor = "end"});
    }
    canvas.stroke(grid, "#e6e6e6", 0.4);
    if (has_diagonal)
      canvas.stroke(Canvas::line(frame.left, bottom, frame.left + kWidth, frame.top), "#999999", 0.6, "3 2");
    canvas.stroke(ticks, kInk, 0.6);
    canvas.text(frame.left + kWidth / 2, bottom + 23, x.label, {.size = kLabelSize});
    canvas.text(8, frame.top + height / 2, y.label, {.size = kLabelSize, .angle = -90});
  }

  /// Among points within a tenth of a unit in x, only the first, the extremes and the last can be seen, and are drawn.
  void draw_series(Canvas& canvas, const Frame& frame, size_t index) const {
    const std::vector<double>& xs = series[index].x;
    const std::vector<double>& ys = series[index].y;
    const auto is_drawn = [&](size_t i) { return i < xs.size() && is_finite(xs[i]) && is_finite(ys[i]); };
    const auto column = [&](size_t i) { return std::floor(10 * frame.at_x(xs[i])); };
    std::string path;
    std::string dots;
    for (size_t first = 0, end = 1; first < xs.size(); first = end++) {
      if (!is_drawn(first)) continue;
      while (is_drawn(end) && column(end) == column(first)) ++end;
      const auto [lowest, highest] = std::minmax_element(ys.begin() + first, ys.begin() + end);
      std::array<size_t, 4> kept{first, static_cast<size_t>(lowest - ys.begin()),
                                 static_cast<size_t>(highest - ys.begin()), end - 1};
      std::sort(kept.begin(), kept.end());
      for (const auto *i = kept.begin(), *last = std::unique(kept.begin(), kept.end()); i != last; ++i) {
        const bool starts = !is_drawn(*i - 1);
        path += (starts ? 'M' : 'L') + point(frame.at_x(xs[*i]), frame.at_y(ys[*i]));
        if (has_dots || (starts && !is_drawn(*i + 1))) dots += Canvas::dot(frame.at_x(xs[*i]), frame.at_y(ys[*i]));
      }
    }
    stroke(canvas, path, index);
    if (!dots.empty()) canvas.fill(dots, kColours[index % kColours.size()]);
  }

  /// Returns the lower edge of the legend. It moves `right` outwards if a name needs more room.
  double draw_legend(Canvas& canvas, double left, double top, double& right) const {
    constexpr double kSample = 14;
    double width = 0;
    for (const Series& one : series)
      width = std::max(width, one.name.empty() ? 0 : kSample + 10 + text_width(one.name));
    if (width == 0) return top - 6;
    const auto columns = std::max<size_t>(1, static_cast<size_t>((right - left + 6) / width));
    right = std::max(right, left + width);
    double line = top;
    for (size_t i = 0; i < series.size(); ++i) {
      const double start = left + static_cast<double>(i % columns) * width;
      if (i > 0 && i % columns == 0) line += 11;
      stroke(canvas, Canvas::line(start, line, start + kSample, line), i);
      canvas.text(start + kSample + 4, line, series[i].name, {.anchor = "start"});
    }
    return line + 9;
  }
};

}  // namespace syncless::detail
