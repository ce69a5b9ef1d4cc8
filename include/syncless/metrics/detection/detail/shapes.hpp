// These steps find how much masks or keypoints overlap. That is slow enough to give each detection its own thread.
#pragma once

#include "syncless/metrics/detection/detail/places.hpp"

namespace syncless::detail {

/// Turns masks of bytes into bits, for a grid of places and of stretches of a `quarter` of their words. All masks get
/// the same order of bits, which is all that counting shared pixels needs.
SYNCLESS_SHARED_STRUCT(PackMasks, {
  PlaceTensors side;
  const unsigned char* masks;  // They start with those of `first_image`, which is in `first_row` of the working memory.
  long long pixels, first_image, first_row, stretch;

  SYNCLESS_SHARED void run(long long mask, long long column) const {
    const double label = side.label(first_image + mask / side.places, mask % side.places);
    if (is_nan(label) || label < 0) return;
    unsigned long long* const bits = side.bits_of(first_row, mask);
    const unsigned char* const bytes = masks + mask * pixels;
    const long long size = pixels, words = side.words, step = quarter(words);
    for (long long i = column * stretch, end = i + stretch; i < end; ++i) {
      for (long long word = i; word < words; word += step) {
        const long long left = size - 64 * word;
        if (left > 1024) fetch_early(bytes + 64 * word + 1024);
        bits[word] = left <= 0 || (left >= 64 && !has_any(bytes + 64 * word)) ? 0 : pack(bytes + 64 * word, left);
      }
    }
  }

  // The four quarters of a mask are read side by side, which takes the host half as long as one stream from memory.
  SYNCLESS_SHARED static long long quarter(long long words) { return words / 4; }

  SYNCLESS_SHARED static unsigned long long pack(const unsigned char* bytes, long long left) {
    unsigned long long packed = 0;
    if (left < 64) {
      for (int i = 0; i < left; ++i) packed |= (bytes[i] != 0 ? 1ULL : 0) << (i % 8 * 8 + 7 - i / 8);
    } else {
      const unsigned long long low = 0x7f7f7f7f7f7f7f7f;
      // The sum carries into the top bit of each byte that is not 0.
      for (int i = 0; i < 8; ++i) packed |= ((((eight(bytes, i) & low) + low) | eight(bytes, i)) & ~low) >> i;
    }
    return packed;
  }

  SYNCLESS_SHARED static unsigned long long eight(const unsigned char* bytes, int i) {
    unsigned long long word = 0;
    memcpy(&word, bytes + 8 * i, 8);
    return word;
  }

  SYNCLESS_SHARED static bool has_any(const unsigned char* bytes) {
    return (eight(bytes, 0) | eight(bytes, 1) | eight(bytes, 2) | eight(bytes, 3) | eight(bytes, 4) | eight(bytes, 5) |
            eight(bytes, 6) | eight(bytes, 7)) != 0;
  }
});

/// Writes the overlaps that the matching will ask for into `[images, detections, objects]`, for a grid of images and
/// detections.
SYNCLESS_SHARED_STRUCT(CompareShapes, {
  const Place* all;
  double* overlaps;
  long long first_image, points;
  // A detection with at least this score meets the objects of every class, if there is a confusion matrix.
  long long has_confusion;
  double confusion_threshold;
  PlaceTensors found, real;
  // No point reaches the lowest threshold if its squared distance is above this times the area.
  double reach;
  double variances[256];

  SYNCLESS_SHARED void run(long long row, long long i) const {
    const Place* const places = all + row * (found.places + real.places);
    const Place& detection = places[i];
    if (detection.label < 0) return;
    const bool meets_all = has_confusion && detection.score >= confusion_threshold;
    for (long long j = 0; j < real.places; ++j) {
      const Place& object = places[found.places + j];
      if (object.label != detection.label && (object.label < 0 || !meets_all)) continue;
      overlaps[(row * found.places + i) * real.places + j] =
          points > 0 ? similarity(first_image + row, i, j, detection, object)
                     : mask_overlap(row, i, j, detection, object);
    }
  }

  SYNCLESS_SHARED double mask_overlap(long long row, long long i, long long j, const Place& a, const Place& b) const {
    const long long first = a.first > b.first ? a.first : b.first, end = a.end < b.end ? a.end : b.end;
    if (first >= end) return 0;
    long long shared = 0;
    if (found.bits) {
      const unsigned long long* const ours = found.bits_of(row, i);
      const unsigned long long* const theirs = real.bits_of(row, j);
      for (long long word = first; word < end; ++word) shared += PlaceTensors::count_bits(ours[word] & theirs[word]);
    } else {
      shared = shared_by_runs(a, b);
    }
    return shared == 0 ? 0 : double(shared) / double(b.is_crowd ? a.pixels : a.pixels + b.pixels - shared);
  }

  // Each turn compares one run of foreground from each mask, and moves on from the one that ends first.
  SYNCLESS_SHARED long long shared_by_runs(const Place& a, const Place& b) const {
    long long i = a.first_run, j = b.first_run, a_begin = 0, a_end = 0, b_begin = 0, b_end = 0, shared = 0;
    while (true) {
      if (a_end <= b_end) {
        if (i + 1 >= a.first_run + a.runs) return shared;
        a_begin = a_end + found.run(i);
        a_end = a_begin + found.run(i + 1);
        i += 2;
      } else {
        if (j + 1 >= b.first_run + b.runs) return shared;
        b_begin = b_end + real.run(j);
        b_end = b_begin + real.run(j + 1);
        j += 2;
      }
      const long long length = (a_end < b_end ? a_end : b_end) - (a_begin > b_begin ? a_begin : b_begin);
      shared += length > 0 ? length : 0;
    }
  }

  // Returns COCO's object keypoint similarity, or 0 if that is sure to be below every threshold.
  SYNCLESS_SHARED double similarity(long long image, long long i, long long j, const Place& a, const Place& b) const {
    const double area = b.area + 0x1p-52;
    if (squared_distance(a.left, a.top, a.right, a.bottom, b) > reach * area) return 0;
    double sum = 0, count = 0;
    for (long long point = 0; point < points; ++point) {
      if (!b.has_no_points && !(real.keypoints.at(image, j, point, 2) > 0)) continue;
      const auto [x, y] = found.keypoints.point(image, i, point);
      const auto [true_x, true_y] = real.keypoints.point(image, j, point);
      const double squared = b.has_no_points ? squared_distance(x, y, x, y, b) : sum_of_squares(x - true_x, y - true_y);
      const double error = squared / variances[point] / area / 2;
      sum += error < 746 ? exp_of(-error) : 0;  // Beyond that it is 0, and slow to find.
      count += 1;
    }
    return sum / count;
  }

  SYNCLESS_SHARED static double squared_distance(double left, double top, double right, double bottom, const Place& b) {
    return sum_of_squares(gap(left - b.right, b.left - right), gap(top - b.bottom, b.top - bottom));
  }

  SYNCLESS_SHARED static double gap(double after, double before) { return after > 0 ? after : before > 0 ? before : 0; }
  SYNCLESS_SHARED static double sum_of_squares(double x, double y) {
    return rounded_product(x, x) + rounded_product(y, y);
  }
});

}  // namespace syncless::detail
