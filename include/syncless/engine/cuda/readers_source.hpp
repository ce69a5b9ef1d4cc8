// CUDA source of the kernel shapes. Each expects the program's `read` and `visit`.
#pragma once

#include <string_view>

namespace syncless::detail::cuda {

/// What is known of a row after some of its scores. Expects `Score`, `kScores`, `kLabels`, `clean` and
/// the `kFinds...` flags.
inline constexpr std::string_view kRowScanSource = R"cuda(
__device__ float fast_exp(float x) { return __expf(x); }
__device__ double fast_exp(double x) { return exp(x); }

struct Scan {
  double exp_sum;
  real top, label_score;
  int top_class, label, ahead, has_nan;

  // A bad label reads as class 0. The formula reports it or leaves it out.
  __device__ void start(const Arguments& a, const Score* row, real given) {
    exp_sum = 0;
    top = -real(infinity());
    top_class = ahead = has_nan = 0;
    label = given >= 0 && given < a.classes ? int(given) : 0;
    label_score = kFindsLabelScore ? clean(widen(row[label * a.source[kScores].class_stride])) : 0;
  }

  __device__ void raise(real higher) {
    if (kFindsExpSum) exp_sum *= exp(top - higher);
    top = higher;
  }

  // Adds the scores of the classes from `first` on, which follow all added before.
  template <int N>
  __device__ void add(real (&x)[N], int first) {
    real high = top;
#pragma unroll
    for (int j = 0; j < N; ++j) {
      x[j] = clean(x[j]);
      if (kFindsNan) has_nan |= x[j] != x[j];
      if (kFindsRank) ahead += x[j] > label_score || (x[j] == label_score && first + j < label);
      high = fmax(high, x[j]);
    }
    if (high > top) {
      raise(high);
#pragma unroll
      for (int j = N - 1; j >= 0; --j) top_class = kFindsTopClass && x[j] == high ? first + j : top_class;
    }
    if (kFindsExpSum) {
      const real shift = top == -real(infinity()) ? 0 : top;
      real sum = 0;
#pragma unroll
      for (int j = 0; j < N; ++j) sum += fast_exp(x[j] - shift);
      exp_sum += sum;
    }
  }

  __device__ void merge(Scan other) {
    if (other.top > top || (other.top == top && other.top_class < top_class)) top_class = other.top_class;
    if (other.top > top) raise(other.top);
    if (top > other.top) other.raise(top);
    exp_sum += other.exp_sum;
    ahead += other.ahead;
    has_nan |= other.has_nan;
  }

  __device__ RowFacts facts() const {
    return {top, real(top_class), real(exp_sum), label_score, real(ahead), has_nan != 0};
  }
};
)cuda";

/// Without rows, a thread's only work is to read its positions.
inline constexpr std::string_view kElementsSource = R"cuda(
template <int N>
__device__ void take(const Arguments& a, i64 position, Sinks& sinks) {
  real in[kSources][N];
  const Place place = locate(a, position);
  read(a, place, in);
#pragma unroll
  for (int j = 0; j < N; ++j) visit(a, place, in, j, 0, RowFacts{}, sinks);
}
)cuda";

/// For short or strided rows: a thread walks the classes of N adjacent positions.
inline constexpr std::string_view kRowsByClassSource = R"cuda(
template <int kDepth, int N>
__device__ void add_classes(const Arguments& a, const Score* rows, int first, Scan (&scans)[N]) {
  real loaded[kDepth][N];
#pragma unroll
  for (int k = 0; k < kDepth; ++k) load(rows + (first + k) * a.source[kScores].class_stride, loaded[k]);
#pragma unroll
  for (int j = 0; j < N; ++j) {
    real x[kDepth];
#pragma unroll
    for (int k = 0; k < kDepth; ++k) x[k] = loaded[k][j];
    scans[j].add(x, first);
  }
}

template <int N>
__device__ void take(const Arguments& a, i64 position, Sinks& sinks) {
  constexpr int kDepth = 4;  // loads in flight
  const Place place = locate(a, position);
  const Score* const rows = address<Score>(a.source[kScores], place);
  real in[kSources][N];
  read(a, place, in);
  Scan scans[N];
#pragma unroll
  for (int j = 0; j < N; ++j) scans[j].start(a, rows + j, in[kLabels][j]);
  int c = 0;
#pragma unroll 1
  for (; c + kDepth <= a.classes; c += kDepth) add_classes<kDepth>(a, rows, c, scans);
#pragma unroll 1
  for (; c < a.classes; ++c) add_classes<1>(a, rows, c, scans);
#pragma unroll
  for (int j = 0; j < N; ++j) visit(a, place, in, j, 0, scans[j].facts(), sinks);
}
)cuda";

/// Gives each thread packs of `kPack` positions, and then single ones. Expects `take`.
inline constexpr std::string_view kThreadPerPositionSource = R"cuda(
extern "C" __global__ void __launch_bounds__(kThreads) update(const Arguments a) {
  const i64 thread = i64(blockIdx.x) * kThreads + threadIdx.x, threads = i64(gridDim.x) * kThreads;
  Sinks sinks;
  open(a, sinks);
#pragma unroll 1
  for (i64 p = thread * kPack; p < a.packed; p += threads * kPack) take<kPack>(a, p, sinks);
#pragma unroll 1
  for (i64 p = a.packed + thread; p < a.positions; p += threads) take<1>(a, p, sinks);
  close(a, sinks);
}
)cuda";

/// For long, contiguous rows: `kGroup` threads, a warp or the block, share each one.
inline constexpr std::string_view kLongRowsSource = R"cuda(
template <int N>
__device__ void add_at(const Score* row, int first, Scan& scan) {
  real x[N];
  load(row + first, x);
  scan.add(x, first);
}

__device__ void scan_row(const Score* row, int classes, int member, Scan& scan) {
  constexpr int kWidth = 16 / sizeof(Score) < 8 ? 16 / sizeof(Score) : 8, kBytes = kWidth * sizeof(Score);
  constexpr int kStep = kGroup * kWidth, kDepth = 4;
  // A row may start anywhere: single scores lead up to the first aligned pack.
  const int lead = int((kBytes - u64(row) % kBytes) % kBytes / sizeof(Score));
  const int tail = lead + (classes - lead) / kWidth * kWidth;
  if (member < lead) add_at<1>(row, member, scan);
  int c = lead + member * kWidth;
#pragma unroll 1
  for (; c + (kDepth - 1) * kStep < tail; c += kDepth * kStep) {
    real x[kDepth][kWidth];
#pragma unroll
    for (int k = 0; k < kDepth; ++k) load(row + c + k * kStep, x[k]);
#pragma unroll
    for (int k = 0; k < kDepth; ++k) scan.add(x[k], c + k * kStep);
  }
#pragma unroll 1
  for (; c < tail; c += kStep) add_at<kWidth>(row, c, scan);
  if (tail + member < classes) add_at<1>(row, tail + member, scan);
}

__device__ void take(const Arguments& a, const Place& place, const real (&in)[kSources][1], int member, Sinks& sinks) {
  const Score* const row = address<Score>(a.source[kScores], place);
  Scan scan;
  scan.start(a, row, in[kLabels][0]);
  scan_row(row, int(a.classes), member, scan);
  reduce<kGroup>(scan);
  if (member == 0) visit(a, place, in, 0, 0, scan.facts(), sinks);
}
)cuda";

/// For formulas over the elements of rows, whose loops are in `visit`.
inline constexpr std::string_view kRowFormulasSource = R"cuda(
__device__ void take(const Arguments& a, const Place& place, const real (&in)[kSources][1], int member, Sinks& sinks) {
  visit(a, place, in, 0, member, RowFacts{}, sinks);
}
)cuda";

/// Gives each position to `kGroup` threads. Expects `take`.
inline constexpr std::string_view kGroupPerPositionSource = R"cuda(
extern "C" __global__ void __launch_bounds__(kThreads) update(const Arguments a) {
  constexpr i64 kPerBlock = kThreads / kGroup;
  Sinks sinks;
  open(a, sinks);
  for (i64 p = block_index() * kPerBlock + threadIdx.x / kGroup; p < a.positions; p += block_count() * kPerBlock) {
    const Place place = locate(a, p);
    real in[kSources][1];
    read(a, place, in);
    take(a, place, in, threadIdx.x % kGroup, sinks);
  }
  close(a, sinks);
}
)cuda";

}  // namespace syncless::detail::cuda
