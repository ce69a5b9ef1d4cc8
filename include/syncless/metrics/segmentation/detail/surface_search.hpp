// These loops find the distance from each pixel of a surface to the other side's surface, and summarise the distances.
#pragma once

#include "syncless/metrics/segmentation/detail/surface_bits.hpp"

namespace syncless::detail::surfaces {

/// Says where the distances lie: those of each column of each region follow each other.
SYNCLESS_SHARED_STRUCT(DistanceList, {
  double* values;
  const long long* ends;
  long long width;

  SYNCLESS_SHARED long long begin(long long column) const { return column == 0 ? 0 : ends[column - 1]; }
  SYNCLESS_SHARED long long count_of(long long region) const {
    return begin((region + 1) * width) - begin(region * width);
  }
});

/// Measures the surface pixels of some columns, where a column is all pixels of a region with one x.
///
/// A search looks at lines farther and farther away until none can be nearer, which is short for similar surfaces. Once
/// the searches of a column have read as many lines of a slice as it has, the Euclidean distances to that slice are
/// found all at once, as the lower envelope of parabolas of Felzenszwalb and Huttenlocher. So distant surfaces cost
/// about as much as a distance transform. A cost is a distance, or its square if that is Euclidean.
SYNCLESS_SHARED_STRUCT(MeasureSurfaces, {
  Regions regions;

  enum Metric : unsigned char { kEuclidean, kChessboard, kTaxicab };
  using Word = Regions::Word;
  static constexpr double kFar = 1e300;

  const Word* surfaces;
  const Regions::Box* boxes;
  DistanceList distances;
  Metric metric;
  double spacing[3];
  long long columns;
  long long workers;
  double* room;

  // A worker has a cost for each line of each slice, a count of lines for each slice, and an envelope.
  SYNCLESS_SHARED long long room_of_worker() const { return (regions.depth + 3) * regions.height + regions.depth; }

  SYNCLESS_SHARED void run(long long worker, long long /*column*/) const {
    double* const own = room + worker * room_of_worker();
    for (long long column = worker; column < columns; column += workers) {
      double* next = distances.values + distances.begin(column);
      if (next == distances.values + distances.ends[column]) continue;
      const long long region = column / regions.width;
      const long long x = column % regions.width;
      const long long other = (region + regions.of_one_side()) % (2 * regions.of_one_side());
      if (distances.count_of(other) == 0) continue;
      for (long long z = 0; z < regions.depth; ++z) lines_read(own)[z] = 0;
      for (long long z = 0; z < regions.depth; ++z) {
        const Regions::Box box = boxes[region * regions.depth + z];
        if (x < box.left || x > box.right) continue;
        const Word* word = surfaces + regions.line(region, z, box.top) + x / 64;
        for (long long y = box.top; y <= box.bottom; ++y, word += regions.words) {
          if ((*word >> (x % 64) & 1) == 0) continue;
          const double least = search(other, z, y, x, own);
          *next++ = metric == kEuclidean ? sqrt_of(least) : least;
        }
      }
    }
  }

  SYNCLESS_SHARED double* lines_read(double* own) const { return own + (regions.depth + 3) * regions.height; }

  SYNCLESS_SHARED double cost(int axis, long long pixels) const {
    const double length = spacing[axis] * pixels;
    return metric == kEuclidean ? length * length : length;
  }

  SYNCLESS_SHARED double join(double a, double b) const { return metric != kChessboard ? a + b : a > b ? a : b; }
  SYNCLESS_SHARED static double lesser(double a, double b) { return a < b ? a : b; }
  SYNCLESS_SHARED static long long gap(long long i, long long low, long long high) {
    return i < low ? low - i : i > high ? i - high : 0;
  }

  SYNCLESS_SHARED double search(long long region, long long z, long long y, long long x, double* own) const {
    double best = kFar;
    for (long long step = 0; (step <= z || z + step < regions.depth) && cost(0, step) < best; ++step) {
      if (step <= z) best = search_slice(region, z - step, y, x, cost(0, step), best, own);
      if (step > 0 && z + step < regions.depth) best = search_slice(region, z + step, y, x, cost(0, step), best, own);
    }
    return best;
  }

  SYNCLESS_SHARED double search_slice(long long region, long long z, long long y, long long x, double so_far,
                                      double best, double* own) const {
    double& lines = lines_read(own)[z];
    if (lines < 0) return lesser(best, so_far + own[z * regions.height + y]);
    const Regions::Box box = boxes[region * regions.depth + z];
    if (box.top > box.bottom) return best;
    const Word* const slice = surfaces + regions.line(region, z, 0);
    const double across = cost(2, gap(x, box.left, box.right));
    const long long first = gap(y, box.top, box.bottom);
    long long step = first;
    for (; y - step >= box.top || y + step <= box.bottom; ++step) {
      const double down = join(so_far, cost(1, step));
      if (join(down, across) >= best) break;
      if (y - step >= box.top) best = lesser(best, join(down, along(slice + (y - step) * regions.words, x)));
      if (step > 0 && y + step <= box.bottom)
        best = lesser(best, join(down, along(slice + (y + step) * regions.words, x)));
    }
    lines += 2 * (step - first);
    if (metric == kEuclidean && lines > regions.height) {
      fill(slice, box, x, own + z * regions.height, own + regions.depth * regions.height);
      lines = -1;
    }
    return best;
  }

  // Returns the cost of the way from `x` to the nearest bit of a line.
  SYNCLESS_SHARED double along(const Word* line, long long x) const {
    const long long none = 2 * regions.width;
    long long word = x / 64;
    Word bits = line[word] & ~Word(0) << (x % 64);
    while (bits == 0 && ++word < regions.words) bits = line[word];
    long long nearest = bits == 0 ? none : 64 * word + Regions::lowest(bits) - x;
    word = x / 64;
    bits = line[word] & ~(~Word(0) << (x % 64));
    while (bits == 0 && --word >= 0) bits = line[word];
    if (bits != 0 && x - 64 * word - Regions::highest(bits) < nearest) nearest = x - 64 * word - Regions::highest(bits);
    return nearest == none ? kFar : cost(2, nearest);
  }

  // Finds the least cost within a slice from each line at `x`. Each parabola of the envelope has its line, its cost
  // there, and the place from which it is the lowest.
  SYNCLESS_SHARED void fill(const Word* slice, Regions::Box box, long long x, double* costs, double* envelope) const {
    const double unit = cost(1, 1);
    double* end = envelope;
    for (long long y = box.top; y <= box.bottom; ++y) {
      const double own = along(slice + y * regions.words, x);
      if (own == kFar) continue;
      double from = -kFar;
      for (; end != envelope; end -= 3) {
        from = ((own - end[-2]) / (unit * (y - end[-3])) + y + end[-3]) / 2;
        if (from > end[-1]) break;
      }
      end[2] = end == envelope ? -kFar : from;
      end[1] = own;
      end[0] = y;
      end += 3;
    }
    for (long long y = 0; y < regions.height; ++y) {
      while (envelope + 3 != end && envelope[5] < y) envelope += 3;
      costs[y] = cost(1, y - static_cast<long long>(envelope[0])) + envelope[1];
    }
  }
});
using MeasureSurfacesLoop = SerialLoop<MeasureSurfaces, Regions, DistanceList>;

/// Scores one class of one image. A score below 0 means that it does not count.
SYNCLESS_SHARED_STRUCT(ScoreSurfaces, {
  DistanceList distances;
  long long of_one_side;
  int directions;
  double share;  // This is the percentile over 100, or below 0 for the mean.
  double missing;
  double* scores;

  SYNCLESS_SHARED void run(long long region, long long /*column*/) const {
    const long long counts[2] = {distances.count_of(region), distances.count_of(of_one_side + region)};
    scores[region] = counts[0] == 0 && counts[1] == 0 ? -1 : missing;
    if (counts[0] == 0 || counts[1] == 0) return;
    double sum = 0;
    double worst = 0;
    for (int side = 0; side < directions; ++side) {
      double* const own = distances.values + distances.begin((side * of_one_side + region) * distances.width);
      for (long long i = 0; share < 0 && i < counts[side]; ++i) sum += own[i];
      const double found = share < 0 ? 0 : percentile(own, counts[side]);
      worst = found > worst ? found : worst;
    }
    scores[region] = share < 0 ? sum / (counts[0] + (directions - 1) * counts[1]) : worst;
  }

  // Moves the value of the rank below the percentile to its place by Hoare's selection, with no lower one after it.
  SYNCLESS_SHARED double percentile(double* values, long long count) const {
    const double place = share * (count - 1);
    const auto rank = static_cast<long long>(place);
    if (rank == count - 1) return extreme(values, count, 1);
    for (long long low = 0, high = count - 1; low < high;) {
      // The pivot's place is scrambled, since the distances along a surface are often nearly sorted.
      const double pivot =
          values[low + (static_cast<unsigned long long>(low + high + 1) * 0x9e3779b97f4a7c15 >> 24) % (high - low + 1)];
      long long i = low;
      long long j = high;
      while (i <= j) {
        while (values[i] < pivot) ++i;
        while (values[j] > pivot) --j;
        if (i > j) break;
        const double value = values[i];
        values[i++] = values[j];
        values[j--] = value;
      }
      if (j < rank) low = i;
      if (rank < i) high = j;
    }
    return values[rank] + (place - rank) * (extreme(values + rank + 1, count - rank - 1, -1) - values[rank]);
  }

  SYNCLESS_SHARED static double extreme(const double* values, long long count, double sign) {
    double found = sign * values[0];
    for (long long i = 1; i < count; ++i) found = sign * values[i] > found ? sign * values[i] : found;
    return sign * found;
  }
});
using ScoreSurfacesLoop = SerialLoop<ScoreSurfaces, DistanceList>;

}  // namespace syncless::detail::surfaces
