// Reads COCO's annotation files and results files.
#pragma once

#include <array>
#include <unordered_map>
#include <variant>

#include "command/coco/segmentation.hpp"

namespace syncless::command {

/// The id of an image or a category. COCO's are integers, but some data sets have text.
using CocoId = std::variant<int64_t, std::string>;

/// The images and the categories of an annotation file. Each are numbered from 0 in the order of their ids.
struct CocoIndex {
  std::unordered_map<CocoId, int32_t> images;
  std::unordered_map<CocoId, int32_t> categories;
  std::vector<ImageSize> sizes;  ///< They are read only for masks.
  std::vector<std::string> category_names;
};

/// Says which geometry is read.
struct CocoGeometry {
  bool has_masks = false;
  size_t keypoints = 0;  ///< The number of points of a pose, if poses are read.
};

/// Some annotated objects or detections, in the order of their file. Each vector has one entry for each, or is empty.
struct CocoObjects {
  std::vector<int32_t> images;
  std::vector<int32_t> labels;
  std::vector<std::array<double, 4>> boxes;
  std::vector<double> scores;
  std::vector<double> areas;
  std::vector<uint8_t> are_crowds;
  std::vector<Segmentation> masks;
  std::vector<double> keypoints;  ///< It has x, y and the visibility of each point of each pose.
  /// Counts those that were left out because the annotation file does not list their category.
  int64_t of_unknown_category = 0;
  bool has_boxes = true;
};

CocoIndex read_index(JsonFile& annotations, CocoGeometry geometry);

/// Returns the annotated objects, in one part. Like pycocotools, it leaves out those of images that are not listed.
std::vector<CocoObjects> read_annotations(JsonFile& annotations, const CocoIndex& index, CocoGeometry geometry);

/// Returns the detections, in at least one part. The parts are in the order of the file.
std::vector<CocoObjects> read_results(JsonFile& results, const CocoIndex& index, CocoGeometry geometry, int threads);

/// Reads an id. A number such as 7.0 is the integer 7.
CocoId read_id(JsonValue& value, std::string_view subject);

/// Calls `visit` with each item of the list that has this key in an object. The key must be there.
void for_each_under(JsonValue& object, std::string_view key, c10::function_ref<void(JsonValue&)> visit);

}  // namespace syncless::command
