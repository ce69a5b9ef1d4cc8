// The first step of an update reads and checks each place of a padded batch, which holds a detection or an object.
#pragma once

#include "syncless/detail/engine/shared_source.hpp"

namespace syncless::detail {

// NOLINTBEGIN(modernize-loop-convert, performance-enum-size): NVRTC compiles this too

/// Reads a tensor of up to four dimensions in place. `data` is null if the tensor is absent.
SYNCLESS_SHARED_STRUCT(TensorReader, {
  const char* data;
  enum Type : long long { kFloat, kDouble, kLong, kInt, kByte } type;
  long long strides[4];
  long long replaces_nan;
  double for_nan;

  struct Pair {
    double x, y;
  };

  SYNCLESS_SHARED double at(long long image, long long place = 0, long long item = 0, long long axis = 0) const {
    const long long i = image * strides[0] + place * strides[1] + item * strides[2] + axis * strides[3];
    return pair(i, i).x;
  }

  // Returns two adjacent numbers of a box, from `item` on.
  SYNCLESS_SHARED Pair half_box(long long image, long long place, long long item) const {
    const long long i = image * strides[0] + place * strides[1] + item * strides[2];
    return pair(i, i + strides[2]);
  }

  SYNCLESS_SHARED Pair point(long long image, long long place, long long item) const {
    const long long i = image * strides[0] + place * strides[1] + item * strides[2];
    return pair(i, i + strides[3]);
  }

  SYNCLESS_SHARED Pair pair(long long i, long long j) const {
    if (type > kDouble)
      return type == kLong ? as<long long>(i, j) : type == kInt ? as<int>(i, j) : as<unsigned char>(i, j);
    const Pair found = type == kFloat ? as<float>(i, j) : as<double>(i, j);
    if (!replaces_nan) return found;
    return {is_nan(found.x) ? for_nan : found.x, is_nan(found.y) ? for_nan : found.y};
  }

  template <class T>
  SYNCLESS_SHARED Pair as(long long i, long long j) const {
    return {double(reinterpret_cast<const T*>(data)[i]), double(reinterpret_cast<const T*>(data)[j])};
  }
});

/// The tensors of the detections or of the objects.
SYNCLESS_SHARED_STRUCT(PlaceTensors, {
  long long places;
  TensorReader labels, valid, counts, boxes, scores, iscrowd, area, keypoints;
  // Dense masks become bits, with `words` words, a multiple of 8, for each place in the working memory.
  unsigned long long* bits;
  long long words;
  // The runs are of 64 bits if `has_long_runs`. Those of a place end at its entry of `run_ends`.
  const void* runs;
  const long long* run_ends;
  long long run_count, has_long_runs;

  // Returns a negative number for padding.
  SYNCLESS_SHARED double label(long long image, long long i) const {
    const bool is_padding = (valid.data && valid.at(image, i) == 0) || (counts.data && double(i) >= counts.at(image));
    return is_padding ? -1 : labels.at(image, i);
  }

  SYNCLESS_SHARED unsigned long long* bits_of(long long row, long long i) const {
    return bits + (row * places + i) * words;
  }

  SYNCLESS_SHARED long long run(long long i) const {
    return has_long_runs ? static_cast<const long long*>(runs)[i] : static_cast<const int*>(runs)[i];
  }

  SYNCLESS_SHARED static long long count_bits(unsigned long long x) {
    x -= x >> 1 & 0x5555555555555555;
    x = (x & 0x3333333333333333) + (x >> 2 & 0x3333333333333333);
    x = (x + (x >> 4)) & 0x0f0f0f0f0f0f0f0f;
    x += x >> 8;  // Unlike a multiplication, these shifts let the host use vectors.
    x += x >> 16;
    return static_cast<long long>((x + (x >> 32)) & 127);
  }
});

/// What the later steps need to know of a detection or an object. An image has its detections first.
SYNCLESS_SHARED_STRUCT(Place, {
  int label;  // It is -1 for padding, and for a place with a fault.
  enum Fault : int { kNone, kBadBox, kBadLabel, kBadRuns, kHasNan } fault;
  double x, y, width, height, area, score;
  bool is_crowd, has_no_points;
  double left, top, right, bottom;  // around the keypoints that count
  // A mask has `pixels` pixels. They lie from `first` to before `end`, counted in words of bits or in pixels.
  long long pixels, first, end, image_pixels, first_run, runs;

  // The matching keeps these. `next` links the places of a class, and `next_best` the candidates for a detection.
  int next, next_best;
  double overlap;
  unsigned long long taken, counted;

  SYNCLESS_SHARED void note(Fault found) { fault = found > fault ? found : fault; }
});

/// Fills in the `Place` of each cell of a grid of images and places.
SYNCLESS_SHARED_STRUCT(ReadPlaces, {
  Place* all;
  long long first_image, classes, points;
  enum Format : long long { kCorners, kCornerAndSize, kCentreAndSize } format;
  PlaceTensors found, real;

  SYNCLESS_SHARED void run(long long row, long long column) const {
    const bool is_object = column >= found.places;
    read(is_object ? real : found, is_object, row, is_object ? column - found.places : column,
         all[row * (found.places + real.places) + column]);
  }

  SYNCLESS_SHARED void read(const PlaceTensors& in, bool is_object, long long row, long long i, Place& place) const {
    place.label = -1;
    place.fault = Place::kNone;
    const long long image = first_image + row;
    const double label = in.label(image, i);
    if (is_nan(label)) return place.note(Place::kHasNan);
    if (label < 0) return;
    if (label >= double(classes) || label != int(label)) place.note(Place::kBadLabel);

    place.score = is_object ? 0 : checked(in.scores.at(image, i), place);
    place.is_crowd = in.iscrowd.data && checked(in.iscrowd.at(image, i), place) != 0;
    place.has_no_points = false;
    // Each of these gives an area, and the last one counts.
    if (in.keypoints.data) read_keypoints(in, is_object, image, i, place);
    if (in.bits) read_bits(in.bits_of(row, i), in.words, place);
    if (in.run_ends) read_runs(in, image * in.places + i, place);
    if (in.boxes.data) read_box(in.boxes, image, i, place);
    if (place.has_no_points) reach_around_box(place);
    if (is_object && (in.bits || in.run_ends)) place.area = double(place.pixels);
    if (in.area.data) place.area = checked(in.area.at(image, i), place);
    if (place.fault == Place::kNone && place.area < 0) place.note(Place::kBadBox);
    if (place.fault == Place::kNone) place.label = int(label);
  }

  SYNCLESS_SHARED static double checked(double x, Place& place) {
    if (is_nan(x)) place.note(Place::kHasNan);
    return x;
  }

  SYNCLESS_SHARED static TensorReader::Pair coordinates(TensorReader::Pair found, Place & place) {
    if (!is_finite(found.x + found.y)) place.note(is_nan(found.x) || is_nan(found.y) ? Place::kHasNan : Place::kBadBox);
    return found;
  }

  SYNCLESS_SHARED void read_box(const TensorReader& boxes, long long image, long long i, Place& place) const {
    const auto [a, b] = coordinates(boxes.half_box(image, i, 0), place);
    const auto [c, d] = coordinates(boxes.half_box(image, i, 2), place);
    place.x = format == kCentreAndSize ? a - c / 2 : a;
    place.y = format == kCentreAndSize ? b - d / 2 : b;
    place.width = format == kCorners ? c - a : c;
    place.height = format == kCorners ? d - b : d;
    place.area = place.width * place.height;
    if (place.width < 0 || place.height < 0) place.note(Place::kBadBox);
  }

  SYNCLESS_SHARED void read_keypoints(const PlaceTensors& in, bool is_object, long long image, long long i,
                                      Place& place) const {
    double left = 1e308, top = 1e308, right = -1e308, bottom = -1e308;
    for (long long point = 0; point < points; ++point) {
      if (is_object && !(checked(in.keypoints.at(image, i, point, 2), place) > 0)) continue;
      const auto [x, y] = coordinates(in.keypoints.point(image, i, point), place);
      left = x < left ? x : left;
      top = y < top ? y : top;
      right = x > right ? x : right;
      bottom = y > bottom ? y : bottom;
    }
    place.left = left;
    place.top = top;
    place.right = right;
    place.bottom = bottom;
    place.has_no_points = right < left;
    place.area = (right - left) * (bottom - top);
  }

  // COCO takes the points of an object that has none to be anywhere in a box three times as wide and high as its own.
  SYNCLESS_SHARED static void reach_around_box(Place & place) {
    place.left = place.x - place.width;
    place.top = place.y - place.height;
    place.right = place.x + 2 * place.width;
    place.bottom = place.y + 2 * place.height;
  }

  SYNCLESS_SHARED static void read_bits(const unsigned long long* bits, long long words, Place& place) {
    long long first = 0, end = 0, pixels = 0;
    for (const unsigned long long* x = bits; x < bits + words; x += 8) {
      if ((x[0] | x[1] | x[2] | x[3] | x[4] | x[5] | x[6] | x[7]) == 0) continue;
      if (end == 0) first = x - bits;
      end = x - bits + 8;
      for (int i = 0; i < 8; ++i) pixels += PlaceTensors::count_bits(x[i]);
    }
    place.first = first;
    place.end = end;
    place.pixels = pixels;
    place.area = double(pixels);
  }

  SYNCLESS_SHARED static void read_runs(const PlaceTensors& in, long long index, Place& place) {
    const long long begin = index == 0 ? 0 : in.run_ends[index - 1], end = in.run_ends[index];
    place.pixels = 0;
    place.area = 0;
    if (begin < 0 || end < begin || end > in.run_count) return place.note(Place::kBadRuns);
    unsigned long long background = 0, pixels = 0, bits_set = 0;
    for (long long i = begin; i + 1 < end; i += 2) {
      background += in.run(i);
      pixels += in.run(i + 1);
      bits_set |= in.run(i) | in.run(i + 1);
    }
    const unsigned long long last = (end - begin) % 2 == 1 ? in.run(end - 1) : 0;
    // No run may be negative, or so long that the sums could overflow.
    if ((bits_set | last) >> 32 != 0 || end - begin > 1 << 30) return place.note(Place::kBadRuns);
    place.first_run = begin;
    place.runs = end - begin;
    place.first = end > begin ? in.run(begin) : 0;
    place.end = static_cast<long long>(background + pixels);
    place.image_pixels = static_cast<long long>(background + pixels + last);
    place.pixels = static_cast<long long>(pixels);
    place.area = double(pixels);
  }
});

// NOLINTEND(modernize-loop-convert, performance-enum-size)

}  // namespace syncless::detail
