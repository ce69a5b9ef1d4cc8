// Prefetches a later tile of the inputs from inside the loops over the current one, so that loading overlaps computing.

SYNCLESS_INLINE const void* place_on_stack() { return __builtin_frame_address(0); }

/// One loop's share of the prefetching.
struct Fetch {
  /// A loop with nothing to prefetch names the stack, which is surely in memory. A prefetch of a page that is not, such
  /// as one of constants that nothing has read, walks the page tables each time.
  const void* start = place_on_stack();
  int64_t step = 0;  // bytes for each position of the loop

  SYNCLESS_INLINE void at(int64_t position) const { prefetch(start, position * step); }

  /// Prefetches for one iteration of an unrolled loop.
  template <class T>
  SYNCLESS_INLINE void for_turn(int64_t position) const {
#pragma GCC unroll 4
    for (int64_t j = 0; j < kTurn<T>; j += kCacheLine / sizeof(T)) at(position + j);
  }
};

class Lookahead {
 public:
  /// Call this before the tile that starts at `first`. It divides the prefetching among as many loops as the previous
  /// tile ran.
  SYNCLESS_INLINE void start_tile(const Job& job, int64_t first, int64_t tile) {
    const BatchLayout& layout = job.layout;
    const int64_t lanes = std::exchange(lanes_, 0);
    count_ = next_ = 0;
    if (layout.positions - first <= tile) return;
    const int64_t tiles_ahead = layout.operands.size() == 1 && !job.program.class_dim ? 4 : 1;  // 4 hide the latency.
    first = std::min(first + tiles_ahead * tile, layout.positions - 1);
    int64_t bytes = 0;
    for (size_t s = 0; s < layout.operands.size() && count_ < kMostRuns; ++s) {
      const Source& source = job.program.sources[s];
      const Operand& operand = layout.operands[s];
      const bool has_rows = source.form == Source::Form::rows;
      const bool is_dense =
          has_rows ? operand.class_stride == 1 && operand.strides[0] == layout.classes : operand.strides[0] == 1;
      const bool fetches_itself = has_rows && job.program.rows && job.tiling.is_along_rows;
      if (source.is_uniform() || source.is_output || !is_dense || fetches_itself) continue;
      const int64_t size = std::min(kMostBytes, tile * operand.strides[0] * operand.element_size);
      runs_[count_++] = {layout.address(operand, first), size};
      bytes += size;
    }
    step_ = lanes == 0 ? 4 : (bytes + lanes - 1) / lanes;
  }

  /// Returns what a loop over `lanes` elements should prefetch.
  SYNCLESS_INLINE Fetch share(int64_t lanes) {
    lanes_ += lanes;
    if (count_ == 0) return {};
    Run& run = runs_[next_];
    const Fetch fetch{run.start, step_};
    run.start += step_ * lanes;
    run.bytes -= step_ * lanes;
    if (run.bytes <= 0) run = runs_[--count_];
    next_ = next_ + 1 < count_ ? next_ + 1 : 0;
    return fetch;
  }

 private:
  static constexpr int kMostRuns = 3;
  static constexpr int64_t kMostBytes = 1 << 18;

  struct Run {
    const char* start;
    int64_t bytes;
  };

  std::array<Run, kMostRuns> runs_;
  int count_ = 0;
  int next_ = 0;
  int64_t step_ = 0;
  int64_t lanes_ = 0;
};
