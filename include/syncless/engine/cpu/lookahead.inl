// Fetches a later tile of the inputs from inside the loops over this one, so that memory works while they
// do.

/// One loop's share of the fetching.
struct Fetch {
  const char* start = nullptr;
  int64_t step = 0;  // bytes for each position of the loop

  SYNCLESS_INLINE void at(int64_t position) const { prefetch(start, position * step); }
};

class Lookahead {
 public:
  /// Call before the tile that starts at `first`. The loops of the tile before tell how many will share the work.
  SYNCLESS_INLINE void aim(const Job& job, int64_t first) {
    const int64_t loops = std::exchange(loops_, 0);
    runs_ = 0;
    if (job.layout.positions - first <= kTile || job.program.reads_elements_of_rows()) return;
    const int64_t tiles_ahead = job.layout.operands.size() == 1 ? 4 : 1;  // enough to cover memory's latency
    first = std::min(first + tiles_ahead * kTile, job.layout.positions - 1);
    for (size_t s = 0; s < job.layout.operands.size() && runs_ < kMostRuns; ++s) {
      const Operand& operand = job.layout.operands[s];
      if (job.program.sources[s].form != Source::Form::positions || operand.strides[0] != 1) continue;
      shares_[runs_++] = {job.layout.address(operand, first), operand.element_size};
    }
    // Powers of two divide an element's size.
    const auto halvings = static_cast<int>(std::bit_width(static_cast<uint64_t>(runs_ == 0 ? 0 : loops / runs_ / 2)));
    for (int run = 0; run < runs_; ++run) shares_[run].step = std::max<int64_t>(1, shares_[run].step >> halvings);
    turns_ = runs_ << halvings;
    next_ = 0;
  }

  SYNCLESS_INLINE Fetch share() {
    if (loops_++ >= turns_ || runs_ == 0) return {reinterpret_cast<const char*>(this), 0};
    const Fetch fetch = shares_[next_];
    shares_[next_].start += fetch.step * kTile;
    next_ = next_ + 1 == runs_ ? 0 : next_ + 1;
    return fetch;
  }

 private:
  static constexpr int kMostRuns = 3;

  std::array<Fetch, kMostRuns> shares_;
  int runs_ = 0;
  int next_ = 0;
  int64_t turns_ = 0;
  int64_t loops_ = 0;
};
