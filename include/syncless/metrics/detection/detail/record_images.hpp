// The last step of an update matches the places of each image, and writes its record.
#pragma once

#include "syncless/metrics/detection/detail/matching.hpp"

namespace syncless::detail {

/// Runs for a grid of images and `shares` columns, a power of two. Each column takes its share of the classes. With
/// `confuses`, it runs a second time in one column, to match the confident detections whatever their class.
SYNCLESS_SHARED_STRUCT(RecordImages, {
  Place* all;
  const double* overlaps;
  int* heads;  // Each image has two lists for each class: its detections, and its objects.
  char* records;
  float* faults;  // by image
  const long long* ids;
  long long first_image, detections, objects, classes, limit, shares, has_runs, confuses;
  double confusion_threshold;
  float nan;
  RecordLayout layout;
  double thresholds[64], ends_of_ranges[32];

  SYNCLESS_SHARED void run(long long row, long long share) const {
    const ImageMatcher image{all + row * (detections + objects),
                             overlaps ? overlaps + row * detections * objects : nullptr,
                             detections,
                             objects,
                             layout,
                             thresholds,
                             ends_of_ranges};
    char* const record = records + (first_image + row) * layout.image_bytes(detections, objects);
    if (confuses) return confuse(image, record);
    if (share == 0) start(image.places, first_image + row, record);
    int* const lists = heads + row * 2 * classes;
    link_classes(image, share, lists, record);
    for (int i = 0; i < detections; ++i) {
      const int label = image.places[i].label;
      if (label >= 0 && is_in(share, label) && lists[2 * label] == i)
        match_class(image, i, lists[2 * label + 1], record);
    }
  }

  SYNCLESS_SHARED bool is_in(long long share, int label) const { return (label & (shares - 1)) == share; }

  SYNCLESS_SHARED DetectionRecord& detection_in(char* record, int i) const {
    return *reinterpret_cast<DetectionRecord*>(record + layout.detection_offset(i));
  }

  SYNCLESS_SHARED unsigned long long* lanes_in(char* record, int i) const {
    return reinterpret_cast<unsigned long long*>(record + layout.detection_offset(i) + sizeof(DetectionRecord));
  }

  // Writes all of the record but its places and its weight, and finds the gravest fault of the image.
  SYNCLESS_SHARED void start(const Place* places, long long image, char* record) const {
    ImageRecord& head = *reinterpret_cast<ImageRecord*>(record);
    head.id = ids ? ids[image] : 0;
    head.detections = int(detections);
    head.objects = int(objects);
    head.has_id = ids != nullptr;
    const long long used = layout.detection_offset(detections) + objects * static_cast<long long>(sizeof(ObjectRecord));
    for (long long i = used; i < layout.image_bytes(detections, objects); ++i) record[i] = 0;

    int fault = Place::kNone;
    for (long long i = 0; i < detections + objects; ++i) fault = places[i].fault > fault ? places[i].fault : fault;
    for (long long i = 0, pixels = -1; has_runs && fault == Place::kNone && i < detections + objects; ++i) {
      if (places[i].label < 0) continue;
      if (pixels >= 0 && places[i].image_pixels != pixels) fault = Place::kBadRuns;
      pixels = places[i].image_pixels;
    }
    faults[image] = fault == Place::kHasNan ? nan : float(fault);
  }

  // Makes the lists of each class. It also records the objects, and every detection as padding.
  SYNCLESS_SHARED void link_classes(const ImageMatcher& image, long long share, int* lists, char* record) const {
    Place* const places = image.places;
    for (int i = 0; i < detections + objects; ++i) {
      const int label = places[i].label;
      if (label >= 0 && is_in(share, label)) lists[2 * label] = lists[2 * label + 1] = -1;
    }
    auto* const recorded = reinterpret_cast<ObjectRecord*>(record + layout.detection_offset(detections));
    for (int i = int(detections); i < detections + objects; ++i) {
      const int label = places[i].label;
      if (!is_in(share, label)) continue;
      recorded[i - detections].label = static_cast<unsigned short>(label);
      recorded[i - detections].ranges = static_cast<unsigned short>(label < 0 ? 0 : image.ranges_that_count(places[i]));
      if (label < 0) continue;
      places[i].next = lists[2 * label + 1];
      lists[2 * label + 1] = i;
    }
    for (int i = int(detections) - 1; i >= 0; --i) {
      const int label = places[i].label;
      if (!is_in(share, label)) continue;
      detection_in(record, i) = {0, DetectionRecord::kNoLabel, 0, 0, DetectionRecord::kNoLabel};
      for (int word = 0; word < layout.words; ++word)
        lanes_in(record, i)[2 * word] = lanes_in(record, i)[2 * word + 1] = 0;
      if (label >= 0) image.insert_by_score(lists + 2 * label, i, limit);
    }
  }

  // Later detections never change earlier matches, so one matching serves every limit up to the last.
  SYNCLESS_SHARED void match_class(const ImageMatcher& image, int first, int first_object, char* record) const {
    for (int i = first, rank = 0; i >= 0 && rank < limit; i = image.places[i].next, ++rank) {
      DetectionRecord& detection = detection_in(record, i);
      detection.score = image.places[i].score;
      detection.label = static_cast<unsigned short>(image.places[i].label);
      detection.rank = static_cast<unsigned short>(rank);
      detection.ranges = static_cast<unsigned short>(image.ranges_of(image.places[i]));
    }
    for (int word = 0; first_object >= 0 && word < layout.words; ++word) {
      image.free_objects(first_object, word);
      for (int i = first, rank = 0; i >= 0 && rank < limit; i = image.places[i].next, ++rank) {
        const ImageMatcher::Match match = image.match(i, first_object, word);
        lanes_in(record, i)[2 * word] = match.lanes;
        lanes_in(record, i)[2 * word + 1] = match.hits;
      }
    }
  }

  SYNCLESS_SHARED void confuse(const ImageMatcher& image, char* record) const {
    int first = -1, first_object = -1;
    for (int i = int(detections) - 1; i >= 0; --i) {
      const DetectionRecord& detection = detection_in(record, i);
      if (detection.label != DetectionRecord::kNoLabel && detection.score >= confusion_threshold)
        image.insert_by_score(&first, i, detections);
    }
    for (int i = int(detections); i < detections + objects; ++i) {
      if (image.places[i].label < 0) continue;
      image.places[i].next = first_object;
      first_object = i;
    }
    image.free_objects(first_object, 0);
    for (int i = first; i >= 0; i = image.places[i].next) {
      const ImageMatcher::Match match = image.match(i, first_object, 0);
      DetectionRecord& detection = detection_in(record, i);
      if (match.hits & 1) detection.true_label = static_cast<unsigned short>(image.places[match.object].label);
      if (~match.lanes & detection.ranges & 1) detection.true_label = static_cast<unsigned short>(classes);
    }
  }
});

}  // namespace syncless::detail
