// Describes how a pass reads the lines of images for a sliding window, without a padded copy of them.
#pragma once

#include <cstdint>

#include "syncless/config.hpp"

namespace syncless::detail {

/// Reads contiguous images, whose last two dimensions are their height and width. They have the precision of the pass.
///
/// The positions of the pass run through each plane, through each line at which a window starts, and along that line
/// with its padding. `Op::pixel` reads a line of the window in the column of the position, and `Op::ahead` then reaches
/// the other columns. The last positions of a line start no whole window, and `Op::has_window` is false there.
struct WindowReader {
  /// Says what lies beyond the edge of an image. With `none`, windows stay inside it.
  enum class Edge : uint8_t { reflect, zeros, none };

  int64_t top_margin() const { return edge == Edge::none ? 0 : half_height; }
  int64_t left_margin() const { return edge == Edge::none ? 0 : half_width; }
  int64_t lines(int64_t height) const { return height + 2 * (top_margin() - half_height); }
  int64_t line_length(int64_t width) const { return width + 2 * left_margin(); }

  bool operator==(const WindowReader&) const = default;

  int64_t half_height;  ///< A window has so many pixels on either side of its middle one.
  int64_t half_width;
  Edge edge;
};

}  // namespace syncless::detail
