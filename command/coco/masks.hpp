// Turns COCO's forms of a mask into run lengths.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "syncless/config.hpp"

namespace syncless::command {

/// The lengths of the runs of a mask. They go down each column in turn, and start with the background.
using Runs = std::vector<int32_t>;

/// The height and the width of an image. Their product fits an int32.
struct ImageSize {
  int32_t height = 0;
  int32_t width = 0;

  int32_t pixels() const { return height * width; }
};

/// Limits the coordinates of a polygon, so that five times their differences fit an int32, as pycocotools needs.
inline constexpr double kFarthestCorner = 1e8;

/// Returns the pixels that pycocotools gives to the union of polygons. Each is a list x, y, x, y and so on.
Runs fill_polygons(std::span<const std::vector<double>> polygons, ImageSize size);

/// Appends the run lengths that COCO's compressed text holds. Returns false if it is not such a text.
bool decompress_runs(std::string_view text, Runs& runs);

}  // namespace syncless::command
