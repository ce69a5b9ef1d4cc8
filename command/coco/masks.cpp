#include "command/coco/masks.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <numeric>
#include <utility>

namespace syncless::command {
namespace {

// pycocotools draws an outline on a grid that is five times finer than the pixels. The centre of pixel `i` lies between
// the fine positions `5 * i + 2` and `5 * i + 3`. Wherever the outline crosses the centre line of a column, the pixels
// below change between outside and inside.
constexpr int kFineness = 5;
constexpr int kBeforeCentre = 2;

struct FinePoint {
  int x;
  int y;
};

/// Rounds as pycocotools does, which is toward zero for negative numbers.
int rounded(double position) {
  return static_cast<int>(position + 0.5);  // NOLINT(bugprone-incorrect-roundings)
}

/// Returns the first pixel whose centre comes after a fine position, from 0 to `count`.
int first_pixel_after(int fine, int count) {
  return std::clamp((fine + kFineness - 1 - kBeforeCentre) / kFineness, 0, count);
}

/// Returns the first column whose centre line lies between two fine positions, and the column after the last.
std::array<int, 2> columns_between(int a, int b, ImageSize size) {
  return {first_pixel_after(std::min(a, b), size.width), first_pixel_after(std::max(a, b), size.width)};
}

/// Calls `visit` with each column whose centre line the edge crosses, and the first row below the crossing.
template <class Visit>
void for_each_crossing(FinePoint from, FinePoint to, ImageSize size, Visit visit) {
  const auto [first, end] = columns_between(from.x, to.x, size);
  if (first == end) return;
  // An edge is drawn along its longer axis, from its lower end on that axis.
  const bool is_steep = std::abs(to.y - from.y) > std::abs(to.x - from.x);
  if (is_steep ? from.y > to.y : from.x > to.x) std::swap(from, to);
  const double across = to.x - from.x;
  const double down = to.y - from.y;
  const double slope = is_steep ? across / down : down / across;
  for (int column = first; column < end; ++column) {
    const int left = kFineness * column + kBeforeCentre;
    int y = 0;
    if (is_steep) {
      // Division finds the last step before the crossing, but for rounding.
      const auto has_crossed = [&](int step) { return (rounded(from.x + slope * step) > left) == (slope > 0); };
      auto step = static_cast<int>((left + 0.5 - from.x) / slope);
      while (has_crossed(step)) --step;
      while (!has_crossed(step + 1)) ++step;
      y = from.y + step;
    } else {
      const int higher_step = left - from.x + (slope < 0 ? 1 : 0);
      y = rounded(from.y + slope * higher_step);
    }
    visit(column, first_pixel_after(y, size.height));
  }
}

/// Returns the sorted indices of the pixels at which a polygon changes between outside and inside.
std::vector<int32_t> crossings_of(const std::vector<double>& polygon, ImageSize size) {
  if (polygon.empty()) return {};
  std::vector<FinePoint> corners(polygon.size() / 2 + 1);
  for (size_t i = 0; i + 1 < corners.size(); ++i)
    corners[i] = {rounded(kFineness * polygon[2 * i]), rounded(kFineness * polygon[2 * i + 1])};
  corners.back() = corners.front();
  const auto [leftmost, rightmost] = std::ranges::minmax(corners, {}, &FinePoint::x);
  const std::array<int, 2> columns = columns_between(leftmost.x, rightmost.x, size);

  // Each crossing goes straight to the room of its column, so that only the few within a column need sorting.
  std::vector<size_t> places(columns[1] - columns[0] + 1);
  for (size_t i = 0; i + 1 < corners.size(); ++i) {
    const auto [first, end] = columns_between(corners[i].x, corners[i + 1].x, size);
    for (int column = first; column < end; ++column) ++places[column - columns[0]];
  }
  std::inclusive_scan(places.begin(), places.end(), places.begin());
  std::vector<int32_t> crossings(places.back());
  for (size_t i = 0; i + 1 < corners.size(); ++i) {
    for_each_crossing(corners[i], corners[i + 1], size, [&](int column, int row) {
      crossings[--places[column - columns[0]]] = column * size.height + row;
    });
  }
  for (size_t i = 0; i + 1 < places.size(); ++i) {
    const std::span column(crossings.data() + places[i], places[i + 1] - places[i]);
    if (column.size() > 2) {
      std::ranges::sort(column);
    } else if (column.size() == 2 && column[0] > column[1]) {
      std::swap(column[0], column[1]);
    }
  }
  return crossings;
}

}  // namespace

Runs fill_polygons(std::span<const std::vector<double>> polygons, ImageSize size) {
  std::vector<std::array<int32_t, 2>> stretches;
  for (const std::vector<double>& polygon : polygons) {
    const std::vector<int32_t> crossings = crossings_of(polygon, size);
    if (stretches.empty()) stretches.reserve(crossings.size() / 2);
    for (size_t i = 0; i + 1 < crossings.size(); i += 2) stretches.push_back({crossings[i], crossings[i + 1]});
  }
  if (polygons.size() > 1) std::ranges::stable_sort(stretches);

  Runs runs;
  runs.reserve(2 * stretches.size() + 1);
  int32_t covered = 0;
  for (const auto [begin, end] : stretches) {
    if (end <= std::max(begin, covered)) continue;
    if (begin > covered || runs.empty()) {
      runs.push_back(begin - covered);
      runs.push_back(end - begin);
    } else {
      runs.back() += end - covered;
    }
    covered = end;
  }
  if (covered < size.pixels()) runs.push_back(size.pixels() - covered);
  return runs;
}

// Each character, less '0', holds five bits of a signed number, lowest first, and a sixth bit that says whether more
// follow. From the fourth run on, the number is the difference from the run two before.
bool decompress_runs(std::string_view text, Runs& runs) {
  constexpr int kBits = 5;
  constexpr unsigned kContinues = 1U << kBits;
  constexpr unsigned kSign = kContinues / 2;
  constexpr int kMostBits = 6 * kBits;
  const size_t first = runs.size();
  runs.resize(first + text.size());
  int32_t* const lengths = runs.data() + first;
  size_t count = 0;
  int64_t before_last = 0;
  int64_t last = 0;
  for (const char* next = text.begin(); next != text.end();) {
    auto code = static_cast<unsigned>(*next++ - '0');
    int64_t length = before_last;
    if (code < kContinues) [[likely]] {
      length += int64_t{code ^ kSign} - kSign;
    } else {
      int bits = 0;
      for (; code >= kContinues; bits += kBits) {
        if (code >= 2 * kContinues || next == text.end() || bits == kMostBits) return false;
        length += int64_t{code - kContinues} << bits;
        code = static_cast<unsigned>(*next++ - '0');
      }
      length += (int64_t{code ^ kSign} - kSign) << bits;
    }
    if (length < 0 || length > INT32_MAX) return false;
    before_last = std::exchange(last, count > 0 ? length : 0);
    lengths[count++] = static_cast<int32_t>(length);
  }
  runs.resize(first + count);
  return true;
}

}  // namespace syncless::command
