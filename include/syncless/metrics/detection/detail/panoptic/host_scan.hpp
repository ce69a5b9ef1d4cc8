// Runs the rules of panoptic quality on the host, which skips along runs of equal pixels and merges them first.
#pragma once

#include <ATen/Parallel.h>

#include <atomic>
#include <bit>

#include "syncless/core/detail/unroll.hpp"
#include "syncless/detail/engine/cpu/threads.hpp"
#include "syncless/metrics/detection/detail/panoptic/rules.hpp"

namespace syncless::detail::panoptic {

/// Finds where the pixels of one image change. A pixel has `kBytes` bytes.
template <size_t kBytes>
struct RunFinder {
  const char* bytes;
  size_t pixels;

  /// Returns the first later pixel that differs from this one, or else the number of pixels.
  size_t end_of_run(size_t pixel) const {
    constexpr size_t kWords = 4;
    const size_t last = (pixels - 1) * kBytes;
    size_t i = pixel * kBytes;
    // Each byte is compared with the same byte of the next pixel.
    for (; i + 8 * kWords <= last; i += 8 * kWords) {
      __builtin_prefetch(bytes + std::min(i + 2048, last));
      SYNCLESS_UNROLL(4)
      for (size_t at = i; at < i + 8 * kWords; at += 8) {
        if (const uint64_t change = word_at(at) ^ word_at(at + kBytes); change != 0) {
          const int bit =
              std::endian::native == std::endian::little ? std::countr_zero(change) : std::countl_zero(change);
          return (at + bit / 8) / kBytes + 1;
        }
      }
    }
    while (i < last && bytes[i] == bytes[i + kBytes]) ++i;
    return i / kBytes + 1;
  }

  uint64_t word_at(size_t i) const {
    uint64_t word = 0;
    std::memcpy(&word, bytes + i, sizeof word);
    return word;
  }
};

/// Adds the pixels of one image to its table. The template's arguments are the bytes of a pixel in each input.
template <size_t kPredsBytes, size_t kTargetBytes>
void scan_image(const CountPixels& counter, AreaTable table, int64_t image) {
  const auto pixels = static_cast<size_t>(counter.pixels);
  const RunFinder<kPredsBytes> preds{static_cast<const char*>(counter.preds.values) + image * pixels * kPredsBytes,
                                     pixels};
  const RunFinder<kTargetBytes> target{static_cast<const char*>(counter.target.values) + image * pixels * kTargetBytes,
                                       pixels};
  // The same few pairs of segments come again in each row, so a small cache sums their runs.
  using Pair = std::array<uint64_t, (kPredsBytes + kTargetBytes + 7) / 8>;
  struct Cached {
    Pair pair;
    size_t pixel;
    size_t count;
  };
  constexpr int kCacheBits = 9;
  std::array<Cached, 1U << kCacheBits> cache{};
  const auto flush = [&](const Cached& entry) {
    if (entry.count > 0) counter.add(table, image, static_cast<int64_t>(entry.pixel), entry.count);
  };
  for (size_t pixel = 0, preds_end = 0, target_end = 0; pixel < pixels;) {
    if (preds_end == pixel) preds_end = preds.end_of_run(pixel);
    if (target_end == pixel) target_end = target.end_of_run(pixel);
    Pair pair{};
    std::memcpy(pair.data(), preds.bytes + pixel * kPredsBytes, kPredsBytes);
    std::memcpy(reinterpret_cast<char*>(pair.data()) + kPredsBytes, target.bytes + pixel * kTargetBytes, kTargetBytes);
    uint64_t hash = 0;
    for (const uint64_t word : pair) hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
    Cached& entry = cache[hash >> (64 - kCacheBits)];
    if (entry.count == 0 || entry.pair != pair) flush(std::exchange(entry, {pair, pixel, 0}));
    const size_t end = std::min(preds_end, target_end);
    entry.count += end - std::exchange(pixel, end);
  }
  for (const Cached& entry : cache) flush(entry);
}

using Scan = void (*)(const CountPixels&, AreaTable, int64_t);

/// Returns the scan for inputs whose elements have this size, which is at least `kBytes`.
template <size_t kBytes = 1>
Scan scan_for(size_t element_bytes, bool has_crowds) {
  if constexpr (kBytes < 8) {
    if (element_bytes > kBytes) return scan_for<2 * kBytes>(element_bytes, has_crowds);
  }
  return has_crowds ? scan_image<2 * kBytes, 3 * kBytes> : scan_image<2 * kBytes, 2 * kBytes>;
}

/// Runs both loops for each image, on libtorch's threads. Of `counter.tables`, it reads only the number of slots.
inline void score_on_host(const CountPixels& counter, const MatchSegments& matcher, int64_t images,
                          size_t element_bytes) {
  const Scan scan = scan_for(element_bytes, counter.target.columns > 2);
  std::atomic<int64_t> next = 0;
  const auto work = [&] {
    std::vector<AreaTable::Word> words;
    for (int64_t image = next++; image < images; image = next++) {
      const auto filled = [&](int slots) {
        AreaTable table{nullptr, slots};
        words.assign(table.size(), 0);
        table.words = words.data();
        scan(counter, table, image);
        return table;
      };
      // Nearly every image fits a table that is far quicker to clear and to search than the largest.
      constexpr int kUsualSlots = 1024;
      AreaTable table = filled(std::min(kUsualSlots, counter.tables.slots));
      while (table.has_overflowed() && table.slots < counter.tables.slots)
        table = filled(std::min(16 * table.slots, counter.tables.slots));
      for (int slot = 0; slot < table.slots; ++slot) matcher.judge(table, image, slot);
    }
  };
  constexpr int64_t kPixelsOfThread = 1 << 16;
  const int64_t threads =
      std::min<int64_t>({images, images * counter.pixels / kPixelsOfThread, at::get_num_threads(), cpu::kMaxThreads});
  threads > 1 ? cpu::on_threads(threads, work) : work();
}

}  // namespace syncless::detail::panoptic
