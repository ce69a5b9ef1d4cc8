#include "command/coco/batches.hpp"

#include <ATen/ops/arange.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/full.h>
#include <c10/util/accumulate.h>

#include <numeric>

namespace syncless::command {
namespace {

/// Returns a `write` for `padded` that copies an object's entry in one of the vectors.
template <class Entry>
auto entry_in(std::vector<Entry> CocoObjects::* column) {
  return [=](const CocoObjects& objects, size_t row, auto* cell) {
    std::memcpy(cell, &(objects.*column)[row], sizeof(Entry));
  };
}

}  // namespace

ObjectsByImage::ObjectsByImage(std::vector<CocoObjects> parts, const JsonFile& file, const CocoIndex& index)
    : parts_(std::move(parts)), file_(file), index_(index), starts_(index.images.size() + 1) {
  for (const CocoObjects& part : parts_) {
    for (const int32_t image : part.images) ++starts_[image + 1];
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  places_.resize(starts_.back());
  std::vector<size_t> next = starts_;
  for (uint32_t part = 0; part < parts_.size(); ++part) {
    for (uint32_t row = 0; row < parts_[part].images.size(); ++row)
      places_[next[parts_[part].images[row]]++] = {part, row};
  }
}

/// Returns a tensor `[images, places, shape...]`, in which `write` has filled the cells of each object.
template <class T, class Write>
at::Tensor ObjectsByImage::padded(size_t begin, size_t end, std::vector<int64_t> shape, T padding, Write write) const {
  int64_t places = 0;
  for (size_t image = begin; image < end; ++image) places = std::max(places, count(image));
  const int64_t cells = c10::multiply_integers(shape);
  shape.insert(shape.begin(), {static_cast<int64_t>(end - begin), places});
  at::Tensor tensor = at::full(shape, padding, c10::CppTypeToScalarType<T>::value);
  T* const values = tensor.mutable_data_ptr<T>();
  for (size_t image = begin; image < end; ++image) {
    for (int64_t i = 0; i < count(image); ++i) {
      const auto [part, row] = places_[starts_[image] + i];
      write(parts_[part], row, values + ((image - begin) * places + i) * cells);
    }
  }
  return tensor;
}

bool ObjectsByImage::has_class(size_t image, int32_t label) const {
  return std::ranges::any_of(std::span(places_).subspan(starts_[image], count(image)),
                             [&](Place place) { return parts_[place.part].labels[place.row] == label; });
}

template <class Batch, class Predicate>
Batch ObjectsByImage::shared_fields(size_t begin, size_t end, CocoGeometry geometry, Runs& runs,
                                    Predicate needs_mask) const {
  Batch batch;
  batch.labels = padded(begin, end, {}, int32_t{-1}, entry_in(&CocoObjects::labels));
  if (parts_.front().has_boxes) batch.boxes = padded(begin, end, {4}, 0.0, entry_in(&CocoObjects::boxes));
  if (const size_t points = geometry.keypoints; points > 0) {
    batch.keypoints = padded(begin, end, {static_cast<int64_t>(points), 3}, 0.0,
                             [&](const CocoObjects& objects, size_t row, double* cells) {
                               std::copy_n(&objects.keypoints[3 * points * row], 3 * points, cells);
                             });
  }
  if (!geometry.has_masks) return batch;
  runs.clear();
  file_.explaining([&] {
    batch.run_counts = padded(begin, end, {}, int64_t{0}, [&](const CocoObjects& objects, size_t row, int64_t* cell) {
      const int64_t before = std::ssize(runs);
      const ImageSize size = index_.sizes[objects.images[row]];
      objects.masks[row].check_size(size);
      needs_mask(objects, row) ? objects.masks[row].append_runs(size, runs) : runs.push_back(size.pixels());
      *cell = std::ssize(runs) - before;
    });
  });
  batch.runs = at::from_blob(runs.data(), {std::ssize(runs)}, at::kInt);
  return batch;
}

Detections ObjectsByImage::detections(size_t begin, size_t end, CocoGeometry geometry, Runs& room,
                                      const ObjectsByImage& annotated) const {
  auto batch = shared_fields<Detections>(begin, end, geometry, room, [&](const CocoObjects& objects, size_t row) {
    return !objects.has_boxes || annotated.has_class(objects.images[row], objects.labels[row]);
  });
  batch.scores = padded(begin, end, {}, 0.0, entry_in(&CocoObjects::scores));
  return batch;
}

GroundTruth ObjectsByImage::ground_truth(size_t begin, size_t end, CocoGeometry geometry, Runs& room) const {
  auto batch = shared_fields<GroundTruth>(begin, end, geometry, room, [](auto&&...) { return true; });
  batch.iscrowd = padded(begin, end, {}, uint8_t{0}, entry_in(&CocoObjects::are_crowds));
  batch.area = padded(begin, end, {}, 0.0, entry_in(&CocoObjects::areas));
  batch.image_id = at::arange(static_cast<int64_t>(begin), static_cast<int64_t>(end), at::kLong);
  return batch;
}

void add_images(AnyMetric& metric, const ObjectsByImage& found, const ObjectsByImage& annotated, size_t begin,
                size_t end, CocoGeometry geometry) {
  // A batch ends before its padded places pass this, so it stays in the cache, and a crowded image pads few others.
  const int64_t most_places = geometry.has_masks ? 1 << 11 : 1 << 13;
  std::array<Runs, 2> rooms;
  while (begin < end) {
    size_t next = begin;
    for (int64_t widest = 1; next < end; ++next) {
      widest = std::max({widest, found.count(next), annotated.count(next)});
      if (next > begin && widest * static_cast<int64_t>(next + 1 - begin) > most_places) break;
    }
    metric.update(found.detections(begin, next, geometry, rooms[0], annotated),
                  annotated.ground_truth(begin, next, geometry, rooms[1]));
    begin = next;
  }
}

}  // namespace syncless::command
