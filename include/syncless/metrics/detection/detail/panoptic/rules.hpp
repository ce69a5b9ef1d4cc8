// The rules of panoptic quality, as two loops that the host and a GPU share. They follow COCO's panopticapi.
#pragma once

#include "syncless/metrics/detection/detail/panoptic/area_table.hpp"
#include "syncless/metrics/detection/detail/panoptic/categories.hpp"

namespace syncless::detail::panoptic {

/// Reads a contiguous input, whose pixels each have a category, an instance and perhaps a flag for crowds.
SYNCLESS_SHARED_STRUCT(Pixels, {
  enum Type : unsigned char { kUInt8, kInt16, kInt32, kInt64, kFloat64 };

  struct Pixel {
    double category;
    double instance;
    double is_crowd;

    SYNCLESS_SHARED bool equals(const Pixel& other) const {
      return category == other.category && instance == other.instance && is_crowd == other.is_crowd;
    }
  };

  const void* values;
  int columns;
  Type type;

  SYNCLESS_SHARED double value(long long i) const {
    switch (type) {
      case kUInt8: return static_cast<const unsigned char*>(values)[i];
      case kInt16: return static_cast<const short*>(values)[i];
      case kInt32: return static_cast<const int*>(values)[i];
      case kInt64: return static_cast<double>(static_cast<const long long*>(values)[i]);
      default: return static_cast<const double*>(values)[i];
    }
  }

  SYNCLESS_SHARED Pixel at(long long i) const {
    return {value(i * columns), value(i * columns + 1), columns > 2 ? value(i * columns + 2) : 0};
  }
});

/// Names what can be wrong with an image. Each image has a float64 for each, which is above 0 if it applies.
SYNCLESS_SHARED_STRUCT(Fault, { enum Kind : unsigned char { kNan, kBadId, kUnknownCategory, kTooMany, kKinds }; });

/// Fills the table of each image from its pixels.
SYNCLESS_SHARED_STRUCT(CountPixels, {
  using Word = AreaTable::Word;

  // A thread of a GPU reads this many pixels in a row, and adds each run of equal ones at once.
  static constexpr long long kPixelsOfThread = 32;
  // An instance lies strictly within this distance of 0, and a key holds it with this added.
  static constexpr long long kInstanceOffset = 1LL << (AreaTable::kInstanceBits - 1);

  // It is void if its class is negative.
  struct Segment {
    int label;
    Word instance;
  };

  Categories categories;
  Pixels preds;
  Pixels target;
  long long pixels;  // This is the number in each image.
  AreaTable tables;
  double* faults;
  bool allows_unknown_preds;
  bool is_nan_bad;

  SYNCLESS_SHARED void run(long long image, long long piece) const {
    const long long end = (piece + 1) * kPixelsOfThread < pixels ? (piece + 1) * kPixelsOfThread : pixels;
    const long long first = image * pixels;
    for (long long begin = piece * kPixelsOfThread, next = 0; begin < end; begin = next) {
      const Pixels::Pixel predicted = preds.at(first + begin);
      const Pixels::Pixel real = target.at(first + begin);
      next = begin + 1;
      while (next < end && predicted.equals(preds.at(first + next)) && real.equals(target.at(first + next))) ++next;
      add(tables.after(image), image, begin, next - begin);
    }
  }

  // Adds `count` pixels that are the same as this one in both inputs.
  SYNCLESS_SHARED void add(AreaTable table, long long image, long long pixel, Word count) const {
    double* const image_faults = faults + image * Fault::kKinds;
    const Pixels::Pixel given = target.at(image * pixels + pixel);
    const Segment real = segment_of(given, true, image_faults);
    const Segment predicted = segment_of(preds.at(image * pixels + pixel), allows_unknown_preds, image_faults);
    const bool is_crowd = given.is_crowd != 0;
    if (real.label >= 0 && is_crowd) table.raise(AreaTable::key(AreaTable::kLastCrowd, real.label), real.instance);
    if (real.label >= 0 && !is_crowd) table.add(AreaTable::key(AreaTable::kTrue, real.label, real.instance), count);
    if (predicted.label < 0) return;
    const int slot = table.add(AreaTable::key(AreaTable::kPredicted, predicted.label, predicted.instance), count);
    if (real.label < 0) table.add(AreaTable::key(AreaTable::kOnVoid, slot), count);
    if (real.label == predicted.label)
      table.add(AreaTable::key(is_crowd ? AreaTable::kOnCrowd : AreaTable::kOnTrue, slot, real.instance), count);
  }

  SYNCLESS_SHARED static bool is_id(double x) {
    return x > -kInstanceOffset && x < kInstanceOffset && x == static_cast<double>(static_cast<long long>(x));
  }

  SYNCLESS_SHARED Segment segment_of(Pixels::Pixel pixel, bool may_be_unknown, double* image_faults) const {
    Fault::Kind fault = Fault::kBadId;
    if (is_nan(pixel.category) || is_nan(pixel.instance) || is_nan(pixel.is_crowd)) {
      if (!is_nan_bad) fault = Fault::kNan;
    } else if (is_id(pixel.category)) {
      const int label = categories.class_of(pixel.category);
      if (label < 0 && may_be_unknown) return {-1, 0};
      if (label >= categories.things()) return {label, kInstanceOffset};
      if (label >= 0 && is_id(pixel.instance)) return {label, Word(pixel.instance + kInstanceOffset)};
      if (label < 0) fault = Fault::kUnknownCategory;
    }
    add_shared(&image_faults[fault], 1);
    return {-1, 0};
  }
});

/// Finds what each slot of a complete table adds to the sums of its image, which are `[kSums, classes]`.
SYNCLESS_SHARED_STRUCT(MatchSegments, {
  using Word = AreaTable::Word;

  // The segments that count are the true ones, and the predicted ones that match or are not forgiven.
  enum Sum : unsigned char { kOverlap, kMatches, kSegments, kSums };

  AreaTable tables;
  double* sums;
  double* faults;
  int classes;
  int matched_classes;  // Later classes are scored by their IoU alone, as the modified metric scores stuffs.

  SYNCLESS_SHARED void run(long long image, long long slot) const {
    judge(tables.after(image), image, static_cast<int>(slot));
  }

  SYNCLESS_SHARED void judge(AreaTable table, long long image, int slot) const {
    if (table.has_overflowed()) {
      if (slot == 0) faults[image * Fault::kKinds + Fault::kTooMany] = 1;
      return;
    }
    const Word key = table.key_in(slot);
    const int owner = AreaTable::owner_of(key);
    switch (AreaTable::kind_of(key)) {
      case AreaTable::kTrue:
        if (owner < matched_classes) return add(image, kSegments, owner, 1);
        add(image, kMatches, owner, 1);
        return add(image, kSegments, owner, 2);
      case AreaTable::kPredicted:
        if (owner < matched_classes && !is_forgivable(table, slot)) add(image, kSegments, owner, 1);
        return;
      case AreaTable::kOnTrue: return match(table, image, owner, AreaTable::instance_of(key), table.value_in(slot));
      default: return;
    }
  }

  // Scores the overlap of the predicted segment in a slot with a true instance of its class.
  SYNCLESS_SHARED void match(AreaTable table, long long image, int predicted, Word instance, Word both) const {
    const int label = AreaTable::owner_of(table.key_in(predicted));
    const Word either = table.value_in(predicted) - table.value_of(AreaTable::key(AreaTable::kOnVoid, predicted)) +
                        table.value_of(AreaTable::key(AreaTable::kTrue, label, instance)) - both;
    const bool needs_match = label < matched_classes;
    if (needs_match && 2 * both <= either) return;
    add(image, kOverlap, label, static_cast<double>(both) / static_cast<double>(either));
    if (!needs_match) return;
    add(image, kMatches, label, 1);
    if (is_forgivable(table, predicted)) add(image, kSegments, label, 1);
  }

  SYNCLESS_SHARED static bool is_forgivable(AreaTable table, int predicted) {
    const int label = AreaTable::owner_of(table.key_in(predicted));
    const Word crowd = table.value_of(AreaTable::key(AreaTable::kLastCrowd, label));
    const Word excused = table.value_of(AreaTable::key(AreaTable::kOnVoid, predicted)) +
                         table.value_of(AreaTable::key(AreaTable::kOnCrowd, predicted, crowd));
    return 2 * excused > table.value_in(predicted);
  }

  SYNCLESS_SHARED void add(long long image, Sum sum, int label, double amount) const {
    add_shared(&sums[(image * kSums + sum) * classes + label], amount);
  }
});

}  // namespace syncless::detail::panoptic
