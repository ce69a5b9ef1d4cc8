// Turns the objects of COCO's files into the padded batches that `MeanAveragePrecision` takes.
#pragma once

#include "command/coco/files.hpp"
#include "syncless/metrics/detection/detections.hpp"

namespace syncless::command {

/// The objects of one file, sorted by image. Within an image they keep the order of the file, which breaks ties.
class ObjectsByImage {
 public:
  /// The file and the index must outlive it.
  ObjectsByImage(std::vector<CocoObjects> parts, const JsonFile& file, const CocoIndex& index);

  int64_t count(size_t image) const { return static_cast<int64_t>(starts_[image + 1] - starts_[image]); }

  /// Returns the images from `begin` up to `end` as `Detections` or as `GroundTruth`. The tensor of run lengths lies in
  /// `room`. A mask that can neither match one of the `annotated` objects nor give an area is left empty.
  Detections detections(size_t begin, size_t end, CocoGeometry geometry, Runs& room,
                        const ObjectsByImage& annotated) const;
  GroundTruth ground_truth(size_t begin, size_t end, CocoGeometry geometry, Runs& room) const;

 private:
  struct Place {
    uint32_t part;
    uint32_t row;
  };

  bool has_class(size_t image, int32_t label) const;

  template <class Batch, class Predicate>
  Batch shared_fields(size_t begin, size_t end, CocoGeometry geometry, Runs& runs, Predicate needs_mask) const;

  template <class T, class Write>
  at::Tensor padded(size_t begin, size_t end, std::vector<int64_t> shape, T padding, Write write) const;

  std::vector<CocoObjects> parts_;
  const JsonFile& file_;
  const CocoIndex& index_;
  std::vector<Place> places_;
  std::vector<size_t> starts_;  // Image `i` has the places from `starts_[i]` up to `starts_[i + 1]`.
};

/// Updates the metric with the images from `begin` up to `end`.
void add_images(AnyMetric& metric, const ObjectsByImage& found, const ObjectsByImage& annotated, size_t begin,
                size_t end, CocoGeometry geometry);

}  // namespace syncless::command
