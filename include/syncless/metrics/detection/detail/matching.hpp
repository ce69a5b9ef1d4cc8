// This is COCO's rule for matching detections with objects. The host and a GPU both run this source.
#pragma once

#include "syncless/metrics/detection/detail/places.hpp"
#include "syncless/metrics/detection/detail/records.hpp"

namespace syncless::detail {

/// The rule, for the places of one image. Lists of places are linked by index, and end with -1.
SYNCLESS_SHARED_STRUCT(ImageMatcher, {
  Place* places;
  const double* overlaps;  // It is null for boxes.
  long long detections, objects;
  const RecordLayout& layout;
  const double* thresholds;
  const double* ends_of_ranges;

  struct Match {
    unsigned long long lanes, hits;
    int object;  // of the first lane
  };

  SYNCLESS_SHARED unsigned ranges_of(const Place& place) const {
    unsigned inside = 0;
    for (int i = 0; i < layout.ranges; ++i)
      inside |= (unsigned(place.area >= ends_of_ranges[2 * i]) & unsigned(place.area <= ends_of_ranges[2 * i + 1]))
                << i;
    return inside;
  }

  SYNCLESS_SHARED unsigned ranges_that_count(const Place& object) const {
    return object.is_crowd || object.has_no_points ? 0 : ranges_of(object);
  }

  // Puts a detection before those with no higher score, unless `limit` others beat it. Call it for the last one first.
  SYNCLESS_SHARED void insert_by_score(int* link, int detection, long long limit) const {
    for (; *link >= 0 && places[*link].score > places[detection].score; link = &places[*link].next) {
      if (--limit == 0) return;
    }
    places[detection].next = *link;
    *link = detection;
  }

  SYNCLESS_SHARED void free_objects(int object, int word) const {
    for (; object >= 0; object = places[object].next) {
      places[object].taken = 0;
      places[object].counted = layout.lanes(word, ranges_that_count(places[object]), layout.thresholds);
    }
  }

  // A crowd may be far larger than a detection, so the detection's own area stands in for their union.
  SYNCLESS_SHARED double overlap(int detection, int object) const {
    if (overlaps) return overlaps[detection * objects + object - detections];
    const Place &a = places[detection], &b = places[object];
    const double width = shared(a.x, a.width, b.x, b.width), height = shared(a.y, a.height, b.y, b.height);
    if (width <= 0 || height <= 0) return 0;
    const double both = rounded_product(width, height), own = rounded_product(a.width, a.height);
    return both / (b.is_crowd ? own : own + rounded_product(b.width, b.height) - both);
  }

  SYNCLESS_SHARED static double shared(double a, double a_size, double b, double b_size) {
    return (a + a_size < b + b_size ? a + a_size : b + b_size) - (a > b ? a : b);
  }

  // Lists the objects that reach the lowest threshold, by falling overlap. Equal ones stay in their order.
  SYNCLESS_SHARED int candidates(int detection, int object) const {
    int best = -1;
    for (; object >= 0; object = places[object].next) {
      const double found = overlap(detection, object);
      if (!(found >= thresholds[0])) continue;
      int* link = &best;
      while (*link >= 0 && places[*link].overlap >= found) link = &places[*link].next_best;
      places[object].overlap = found;
      places[object].next_best = *link;
      *link = object;
    }
    return best;
  }

  // In each lane, the detection takes a free object that overlaps it by at least the threshold. It prefers one that
  // counts, then the larger overlap, and then the later one, which is first in the list. A crowd stays free.
  SYNCLESS_SHARED Match match(int detection, int first_object, int word) const {
    Match found{0, 0, -1};
    const int best = candidates(detection, first_object);
    for (int turn = 0; turn < 2; ++turn) {
      for (int i = best; i >= 0; i = places[i].next_best) {
        Place& object = places[i];
        int reached = 0;
        for (int t = 0; t < layout.thresholds; ++t) reached += object.overlap >= thresholds[t];
        const unsigned long long won = layout.lanes(word, ~0U, reached) & ~found.lanes & ~object.taken &
                                       (turn == 0 ? object.counted : ~object.counted);
        found.lanes |= won;
        if (turn == 0) found.hits |= won;
        if (won & 1) found.object = i;
        if (!object.is_crowd) object.taken |= won;
      }
    }
    return found;
  }
});

}  // namespace syncless::detail
