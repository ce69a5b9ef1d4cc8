// Holds the CUDA source that finds the row facts, such as the top class. It expects `Score`, `kScores`, `kLabels`,
// `clean`, the `kFinds...` flags, and the program's `read` and `visit`.
#pragma once

#include <string_view>

#include "syncless/config.hpp"

namespace syncless::detail::cuda {

/// Defines `Scan`, which holds what is known of a row after some of its scores have been read.
inline constexpr std::string_view kRowScanSource = R"cuda(
// Returns exp(x) for x <= 0. Unlike __expf, it spends no instructions on results below 2^-126.
__device__ float fast_exp(float x) {
  x *= 1.44269504f;
#ifdef __CUDACC_RTC__
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
#else
  return exp2(x);
#endif
}
__device__ double fast_exp(double x) { return exp(x); }

struct Label {
  real score;
  real above;  // the least number that is higher, or NaN if there is none
  int index;
};

// A bad label reads as class 0. The formula reports it or leaves it out.
__device__ Label find_label(const Arguments& a, const Score* row, real given) {
  const int index = given >= 0 && given < a.classes ? int(given) : 0;
  const real score = kFindsLabelScore ? clean(widen(row[index * a.source[kScores].class_stride])) : 0;
  return {score, score == real(infinity()) ? score - score : nextafter(score, real(infinity())), index};
}

struct Scan {
  double exp_sum;
  real top;
  int top_pack;  // the first class of the first pack that holds `top`
  int ahead;  // how many classes rank before the label
  int has_nan;

  __device__ static Scan empty() { return {0, -real(infinity()), 0, 0, 0}; }

  // Adds packs of adjacent classes, which start `step` apart and follow all that were added before. Their scores have
  // been through `clean`.
  template <int kDepth, int kWidth>
  __device__ void add(const real (&x)[kDepth][kWidth], int first, int step, const Label& label) {
    const real earlier_top = top;
    bool sees_nan = false;
    float rivals = 0;  // Counting in a float takes one instruction less for each score.
#pragma unroll
    for (int k = 0; k < kDepth; ++k) {
      const int start = first + k * step;
      real high = x[k][0];
#pragma unroll
      for (int j = 0; j < kWidth; ++j) {
        if (j > 0) high = fmax(high, x[k][j]);
        sees_nan |= x[k][j] != x[k][j];
      }
      if (kFindsTopClass && high > top) top_pack = start;
      top = fmax(top, high);
      if (kFindsRank) count_ahead(x[k], start, label, rivals);
    }
    if (kFindsRank) ahead += int(rivals);
    if (kFindsNan) has_nan |= sees_nan;
    if (!kFindsExpSum) return;
    const real shift = top == -real(infinity()) ? 0 : top;
    real sum = 0;
#pragma unroll
    for (int i = 0; i < kDepth * kWidth; ++i) sum += fast_exp(x[i / kWidth][i % kWidth] - shift);
    exp_sum = exp_sum * fast_exp(earlier_top - shift) + sum;
  }

  // An equal score ranks before the label if its class is lower. Only the label's own pack must check each class.
  template <int kWidth>
  __device__ void count_ahead(const real (&x)[kWidth], int start, const Label& label, float& rivals) {
    const real least = start + kWidth <= label.index ? label.score : label.above;
#pragma unroll
    for (int j = 0; j < kWidth; ++j) rivals += x[j] >= least ? 1.f : 0.f;
    if (kWidth == 1 || unsigned(label.index - start) >= kWidth) return;
#pragma unroll
    for (int j = 0; j < kWidth - 1; ++j) ahead += start + j < label.index && x[j] == label.score;
  }

  __device__ void merge(const Scan& other) {
    const bool yields = other.top > top || (other.top == top && other.top_pack < top_pack);
    if (kFindsExpSum) {
      const real fade = top == other.top ? 1 : fast_exp(-fabs(top - other.top));
      exp_sum = (yields ? exp_sum : other.exp_sum) * fade + (yields ? other.exp_sum : exp_sum);
    }
    top = yields ? other.top : top;
    top_pack = yields ? other.top_pack : top_pack;
    ahead += other.ahead;
    has_nan |= other.has_nan;
  }

  __device__ RowFacts facts(const Label& label, int top_class) const {
    return {top, real(top_class), real(exp_sum), label.score, real(ahead), has_nan != 0};
  }
};

// Past the end of a row this gives minus infinity, which changes no row fact.
template <int N>
__device__ void load_scores(const Score* from, bool is_inside, real (&to)[N]) {
  repeat(-real(infinity()), to);
  if (is_inside) load(from, to);
#pragma unroll
  for (int j = 0; j < N; ++j) to[j] = clean(to[j]);
}
)cuda";

/// Defines `take` for short or strided rows, where a thread walks through the classes of N adjacent positions.
inline constexpr std::string_view kRowsByClassSource = R"cuda(
template <int N>
__device__ void take(const Arguments& a, i64 position, Sinks& sinks) {
  constexpr int kDepth = 4;  // loads in flight
  const Place place = locate(a, position);
  const Score* const rows = address<Score>(a.source[kScores], place);
  real in[kSources][N];
  read(a, place, in);
  Label labels[N];
  Scan scans[N];
#pragma unroll
  for (int j = 0; j < N; ++j) {
    labels[j] = find_label(a, rows + j, in[kLabels][j]);
    scans[j] = Scan::empty();
  }
#pragma unroll 1
  for (int first = 0; first < a.classes; first += kDepth) {
    real loaded[kDepth][N];
#pragma unroll
    for (int c = first, k = 0; k < kDepth; ++c, ++k)
      load_scores(rows + c * a.source[kScores].class_stride, c < int(a.classes), loaded[k]);
#pragma unroll
    for (int j = 0; j < N; ++j) {
      real x[kDepth][1];
#pragma unroll
      for (int k = 0; k < kDepth; ++k) x[k][0] = loaded[k][j];
      scans[j].add(x, first, 1, labels[j]);
    }
  }
#pragma unroll
  for (int j = 0; j < N; ++j) visit(a, place, in, j, 0, scans[j].facts(labels[j], scans[j].top_pack), sinks);
}
)cuda";

/// This kernel reads contiguous rows, each of which a group of `kGroup` threads shares. In one round, a group takes as
/// many rows as it has lanes. Each lane reads the label of one row and visits it, so that those slow steps run side by
/// side.
inline constexpr std::string_view kSharedRowsSource = R"cuda(
constexpr int kRound = kGroup < kLanes ? kGroup : kLanes;
constexpr int kWidth = kGroup < kLanes ? 1 : 16 / sizeof(Score) < 8 ? 16 / sizeof(Score) : 8;

// Scans this member's part of a row. A row may start anywhere, so single scores surround its aligned packs.
__device__ Scan scan_row(const Score* row, int classes, int member, const Label& label) {
  constexpr int kBytes = kWidth * sizeof(Score), kStep = kGroup * kWidth, kDepth = 4;
  const int begin = kWidth == 1 ? 0 : int((kBytes - u64(row) % kBytes) % kBytes / sizeof(Score));
  const int end = begin + (classes - begin) / kWidth * kWidth;
  const int single = member < begin ? member : end + member - begin;
  real edge[1][1];
  load_scores(row + single, kWidth > 1 && single < classes, edge[0]);
  Scan scan = Scan::empty();
#pragma unroll 1
  for (int first = begin + member * kWidth; first < end; first += kDepth * kStep) {
    real x[kDepth][kWidth];
#pragma unroll
    for (int c = first, k = 0; k < kDepth; c += kStep, ++k) load_scores(row + c, c < end, x[k]);
    scan.add(x, first, kStep, label);
  }
  if (kWidth > 1 && single < classes) {
    Scan of_edge = Scan::empty();
    of_edge.add(edge, single, 1, label);
    scan.merge(of_edge);
  }
  return scan;
}

// Returns the scans of all threads of the block.
__device__ const Scan* share_scans(const Scan& own) {
  __shared__ Scan scans[kThreads];
  __syncthreads();
  scans[threadIdx.x] = own;
  __syncthreads();
  return scans;
}

// Merges into the first warp the parts of each row that the block's warps have scanned.
__device__ void join_warps(Scan& scan) {
  const Scan* const parts = share_scans(scan);
  if (threadIdx.x >= kLanes) return;
#pragma unroll 1
  for (int warp = 1; warp < kWarps; ++warp) scan.merge(parts[warp * kLanes + threadIdx.x]);
}

__device__ int find_top_class(const Score* row, int classes, const Scan& scan) {
  int top_class = scan.top_pack;
#pragma unroll
  for (int c = scan.top_pack + kWidth - 1, j = 0; kFindsTopClass && kWidth > 1 && j < kWidth; --c, ++j) {
    if (c < classes && clean(widen(row[c])) == scan.top) top_class = c;
  }
  return top_class;
}

struct Row {
  __device__ Row(const Arguments& a, i64 position) : place(locate(a, position)), scores(address<Score>(a.source[kScores], place)) {
    read(a, place, in);
    label = find_label(a, scores, in[kLabels][0]);
  }
  __device__ void give(const Arguments& a, const Scan& scan, Sinks& sinks) const {
    visit(a, place, in, 0, 0, scan.facts(label, find_top_class(scores, int(a.classes), scan)), sinks);
  }

  Place place;
  const Score* scores;
  real in[kSources][1];
  Label label;
};

// Each block scans one slice of a row. The last to finish merges the slices in order, and visits a row in each thread.
// Returns whether this block was that one. There are at most as many blocks as a block has threads.
__device__ bool scan_slices(const Arguments& a, Sinks& sinks) {
  constexpr int kSlots = sizeof(Scan) / sizeof(u64);
  static_assert(kSlots <= 4, "the scratch memory has room for no more");
  volatile u64* const stored = reinterpret_cast<u64*>(a.of_slices);
  const int slices = int(a.slices), length = int(a.classes) / slices, slice = blockIdx.x % slices, begin = slice * length;
  Row row(a, blockIdx.x / slices);
  row.label.index -= begin;
  Scan scan = merge_lanes<kLanes>(scan_row(row.scores + begin, slice + 1 < slices ? length : int(a.classes) - begin, threadIdx.x, row.label));
  join_warps(scan);
  scan.top_pack += begin;
  u64 words[kSlots];
  memcpy(words, &scan, sizeof scan);
  for (int i = 0; i < kSlots && threadIdx.x == 0; ++i) stored[i * kThreads + blockIdx.x] = words[i];
  if (!arrives_last(a.scratch, gridDim.x)) return false;

  for (int i = 0; i < kSlots && threadIdx.x < gridDim.x; ++i) words[i] = stored[i * kThreads + threadIdx.x];
  memcpy(&scan, words, sizeof scan);
  const Row own(a, threadIdx.x < a.positions ? threadIdx.x : 0);
  const Scan* const parts = share_scans(scan);
  if (threadIdx.x < a.positions) {
    scan = parts[threadIdx.x * slices];
#pragma unroll 1
    for (int next = 1; next < slices; ++next) scan.merge(parts[threadIdx.x * slices + next]);
    own.give(a, scan, sinks);
  }
  return true;
}

__device__ void scan_whole_rows(const Arguments& a, Sinks& sinks) {
  constexpr int kPerBlock = kThreads / kGroup;
  const Score* const all_scores = static_cast<const Score*>(a.source[kScores].data);
  const i64 groups = i64(gridDim.x) * kPerBlock;
  const int lane = threadIdx.x % kLanes, own_turn = lane % kRound, member = threadIdx.x % kGroup;
  // All lanes of a warp must shuffle together, so they go on while its first group has a row.
  for (i64 first = i64(blockIdx.x) * kPerBlock + (threadIdx.x - lane) / kGroup; first < a.positions; first += kRound * groups) {
    const i64 position = first + lane / kRound + own_turn * groups;
    const Row row(a, position < a.positions ? position : first);
    Scan own = Scan::empty();
#pragma unroll 1
    for (int turn = 0; turn < kRound && first + turn * groups < a.positions; ++turn) {
      const int owner = lane - own_turn + turn;
      const Label its_label = kFindsRank ? from_lane(row.label, owner) : row.label;
      // Unlike a shuffled pointer, this one is known to be in global memory.
      const Score* const scores = all_scores + from_lane(i64(row.scores - all_scores), owner);
      const Scan scan = merge_lanes<kRound>(scan_row(scores, int(a.classes), member, its_label));
      if (turn == own_turn) own = scan;
    }
    if constexpr (kGroup > kLanes) join_warps(own);
    if (position < a.positions && member < kLanes) row.give(a, own, sinks);
  }
}

extern "C" __global__ void __launch_bounds__(kThreads) update(const Arguments a) {
  Sinks sinks;
  open();
  if (kGroup <= kLanes || a.slices == 1) {
    scan_whole_rows(a, sinks);
  } else if (!scan_slices(a, sinks)) {
    return;
  }
  close(a, sinks);
}
)cuda";

}  // namespace syncless::detail::cuda
