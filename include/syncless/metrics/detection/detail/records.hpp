// This is what MeanAveragePrecision keeps of each image. Checkpoints store these bytes, so they must not change.
#pragma once

#include "syncless/detail/engine/shared_source.hpp"

namespace syncless::detail {

/// Starts the record of an image. Its detections follow, then its objects, and then zeros.
SYNCLESS_SHARED_STRUCT(ImageRecord, {
  long long id;
  double weight;
  int detections, objects;
  long long has_id;
});

/// Two words follow this for each word of lanes: the lanes in which it matched, and those in which it is a hit, because
/// its object counts.
SYNCLESS_SHARED_STRUCT(DetectionRecord, {
  double score;
  unsigned short label, rank;
  unsigned short ranges;      // It has a bit for each range that holds its area.
  unsigned short true_label;  // This is its row in the confusion matrix.

  // Padding has this label, and so has a detection past the limit.
  static constexpr unsigned short kNoLabel = 65535;
});

SYNCLESS_SHARED_STRUCT(ObjectRecord, {
  unsigned short label;
  unsigned short ranges;  // It has a bit for each range in which it counts.
});

/// Each pair of a range of areas and a threshold of overlap is matched apart from the others, and is called a lane. A
/// lane is one bit, so that a word matches many at once. A word holds all thresholds of as many ranges as fit in it.
SYNCLESS_SHARED_STRUCT(RecordLayout, {
  int thresholds, ranges, ranges_in_word, words;

  // The record of an image is a whole number of these.
  static constexpr long long kUnit = 32;

  SYNCLESS_SHARED long long detection_bytes() const { return sizeof(DetectionRecord) + 16LL * words; }
  SYNCLESS_SHARED long long detection_offset(long long i) const { return sizeof(ImageRecord) + i * detection_bytes(); }

  SYNCLESS_SHARED long long image_bytes(long long detections, long long objects) const {
    return (detection_offset(detections) + objects * static_cast<long long>(sizeof(ObjectRecord)) + kUnit - 1) / kUnit *
           kUnit;
  }

  // Returns the lanes of a word that have one of these ranges, and one of the lowest `reached` thresholds.
  SYNCLESS_SHARED unsigned long long lanes(int word, unsigned in_ranges, int reached) const {
    const unsigned long long of_range = reached == 0 ? 0 : ~0ULL >> (64 - reached);
    unsigned long long chosen = 0;
    for (int i = 0, range = word * ranges_in_word; i < ranges_in_word && range < ranges; ++i, ++range)
      chosen |= (in_ranges >> range & 1) * of_range << i * thresholds;
    return chosen;
  }
});

}  // namespace syncless::detail
