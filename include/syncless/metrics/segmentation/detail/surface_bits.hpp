// These loops turn each class of each image into a region of bits, and find its surface 64 pixels at a time.
#pragma once

#include "syncless/detail/engine/serial_loop.hpp"

namespace syncless::detail::surfaces {

/// Describes regions with a bit for each pixel. There is one for each side, image and scored class, in that order, and
/// the side of `preds` comes first.
SYNCLESS_SHARED_STRUCT(Regions, {
  long long images;
  long long classes;
  long long depth;
  long long height;
  long long width;
  long long words;  // A line has this many.

  using Word = unsigned long long;

  // Holds the first and last line and column that a surface has in one slice. Without any, `top > bottom`.
  struct Box {
    long long top;
    long long bottom;
    long long left;
    long long right;
  };

  SYNCLESS_SHARED long long of_one_side() const { return images * classes; }
  SYNCLESS_SHARED long long line(long long region, long long z, long long y) const {
    return ((region * depth + z) * height + y) * words;
  }

  // These find a set bit from the exponent of a double, which every compiler can do.
  SYNCLESS_SHARED static int highest(Word word) {
    const double number = static_cast<double>(word & ~(word >> 1));
    Word bits = 0;
    memcpy(&bits, &number, sizeof bits);
    return static_cast<int>(bits >> 52) - 1023;
  }
  SYNCLESS_SHARED static int lowest(Word word) { return highest(word & (0 - word)); }
});

/// Sets the bits of one line of one input, in all its classes. The bits must start as 0.
SYNCLESS_SHARED_STRUCT(PackRegions, {
  Regions regions;

  enum Type : unsigned char { kUInt8, kInt64, kFloat32, kFloat64 };
  enum Form : unsigned char { kIndices, kMasks, kMasksOrScores, kScores };
  using Word = Regions::Word;

  const void* values;
  Type type;
  Form form;
  long long first_class;
  Word* bits;
  double* nan_inputs;  // These two count for each image.
  double* bad_inputs;

  SYNCLESS_SHARED void run(long long image, long long line) const {
    if (type == kUInt8) pack(static_cast<const unsigned char*>(values), image, line);
    if (type == kInt64) pack(static_cast<const long long*>(values), image, line);
    if (type == kFloat32) pack(static_cast<const float*>(values), image, line);
    if (type == kFloat64) pack(static_cast<const double*>(values), image, line);
  }

  template <class T>
  SYNCLESS_SHARED void pack(const T* all, long long image, long long line) const {
    const long long channels = first_class + regions.classes;
    const long long plane = regions.depth * regions.height * regions.width;
    const T* const first = all + image * (form == kIndices ? 1 : channels) * plane + line * regions.width;
    for (long long word = 0; word < regions.words; ++word) {
      const T* const pixels = first + 64 * word;
      const int count = static_cast<int>(word + 1 < regions.words ? 64 : regions.width - 64 * word);
      const auto set = [&](long long label, Word chosen) {
        if (label >= first_class && chosen != 0)
          bits[regions.line(image * regions.classes + label - first_class, 0, line) + word] |= chosen;
      };
      if (form == kIndices) {
        for (int begin = 0, end = 1; begin < count; begin = end++) {
          const T label = pixels[begin];
          while (end < count && pixels[end] == label) ++end;
          if (is_below(label, channels, image))
            set(static_cast<long long>(label), ~Word(0) >> (64 - end + begin) << begin);
        }
      } else if (form == kMasks) {
        for (long long label = 0; label < channels; ++label) set(label, mask_of(pixels + label * plane, count, image));
      } else {
        for (int x = 0; x < count; ++x)
          choose(pixels + x, plane, image, [&](long long label) { set(label, Word(1) << x); });
      }
    }
  }

  // Counts a value that is no whole number below `limit` as a fault of its image.
  SYNCLESS_SHARED bool is_below(double value, long long limit, long long image) const {
    const bool is_valid =
        !is_nan(value) && value >= 0 && value < limit && value == static_cast<double>(static_cast<long long>(value));
    if (!is_valid) add_shared((is_nan(value) ? nan_inputs : bad_inputs) + image, 1);
    return is_valid;
  }

  template <class T>
  SYNCLESS_SHARED Word mask_of(const T* pixels, int count, long long image) const {
    Word mask = 0;
    int x = 0;
    for (; sizeof(T) == 1 && x + 8 <= count; x += 8) {
      Word bytes = 0;
      memcpy(&bytes, pixels + x, sizeof bytes);
      if ((bytes & 0xfefefefefefefefe) != 0) break;
      mask |= (bytes * 0x0102040810204080 >> 56) << x;  // The product gathers the lowest bit of each byte.
    }
    for (; x < count; ++x) {
      mask |= Word(pixels[x] == 1) << x;
      if (pixels[x] != 0 && pixels[x] != 1) is_below(pixels[x], 2, image);
    }
    return mask;
  }

  // Calls `set` with the classes of a pixel that has a real number for each.
  template <class T, class Set>
  SYNCLESS_SHARED void choose(const T* pixel, long long plane, long long image, Set set) const {
    const long long channels = first_class + regions.classes;
    bool is_mask = form == kMasksOrScores;
    long long best = 0;
    T highest = pixel[0];
    for (long long label = 0; label < channels; ++label) {
      const T value = pixel[label * plane];
      if (is_nan(value)) add_shared(nan_inputs + image, 1);
      is_mask = is_mask && (value == 0 || value == 1);
      best = value > highest ? label : best;
      highest = value > highest ? value : highest;
    }
    if (!is_mask) return set(best);
    for (long long label = 0; label < channels; ++label) {
      if (pixel[label * plane] == 1) set(label);
    }
  }
});
using PackRegionsLoop = SerialLoop<PackRegions, Regions>;

/// Finds the surface of one slice of a region, its box, and adds how many of its pixels each column has.
SYNCLESS_SHARED_STRUCT(FindSurfaces, {
  Regions regions;

  using Word = Regions::Word;

  const Word* bits;
  Word* surfaces;
  Regions::Box* boxes;
  Word* counts;

  SYNCLESS_SHARED void run(long long region, long long z) const {
    const long long words = regions.words;
    const long long slice = regions.height * words;
    Regions::Box box{regions.height, -1, regions.width, -1};
    for (long long y = 0; y < regions.height; ++y) {
      const long long first = regions.line(region, z, y);
      const bool is_outer =
          y == 0 || y + 1 == regions.height || (regions.depth > 1 && (z == 0 || z + 1 == regions.depth));
      for (long long word = 0; word < words; ++word) {
        const Word* const own = bits + first + word;
        Word inner = 0;
        if (*own != 0 && !is_outer) {
          inner = (*own << 1 | (word > 0 ? own[-1] >> 63 : 0)) & (*own >> 1 | (word + 1 < words ? own[1] << 63 : 0));
          inner &= own[-words] & own[words] & (regions.depth > 1 ? own[-slice] & own[slice] : ~Word(0));
        }
        for (Word rest = surfaces[first + word] = *own & ~inner; rest != 0; rest &= rest - 1) {
          const long long x = 64 * word + Regions::lowest(rest);
          add_shared(counts + region * regions.width + x, 1);
          box = {y < box.top ? y : box.top, y, x < box.left ? x : box.left, x > box.right ? x : box.right};
        }
      }
    }
    boxes[region * regions.depth + z] = box;
  }
});
using FindSurfacesLoop = SerialLoop<FindSurfaces, Regions>;

}  // namespace syncless::detail::surfaces
