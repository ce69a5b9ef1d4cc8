// Runs a program over a range of positions, tile by tile.

// clang-format off
#include "syncless/engine/cpu/math.inl"
#include "syncless/engine/cpu/steps.inl"
#include "syncless/engine/cpu/read.inl"
#include "syncless/engine/cpu/rows.inl"
#include "syncless/engine/cpu/sinks.inl"
// clang-format on

/// Fetches the next tile of the inputs a few lines at a time, so that memory works while the steps do.
class Lookahead {
 public:
  /// `turns` is how often `advance` will be called for each tile.
  SYNCLESS_INLINE Lookahead(const Job& job, int64_t first, int64_t turns) {
    if (first >= job.layout.positions) return;
    for (size_t s = 0; s < job.layout.operands.size() && count_ < runs_.size(); ++s) {
      const Operand& operand = job.layout.operands[s];
      if (job.program.sources[s].form != Source::Form::positions || operand.strides[0] != 1) continue;
      const int64_t bytes = kTile * operand.element_size;
      runs_[count_++] = {operand.data + job.layout.offset(operand, first) * operand.element_size, 0, bytes,
                         (bytes / kCacheLine + turns - 1) / turns * kCacheLine};
    }
  }

  SYNCLESS_INLINE void advance() {
    for (size_t r = 0; r < count_; ++r) {
      Run& run = runs_[r];
      for (const int64_t end = std::min(run.done + run.per_turn, run.bytes); run.done < end; run.done += kCacheLine) {
        prefetch(run.start, run.done);
      }
    }
  }

 private:
  struct Run {
    const char* start;
    int64_t done;
    int64_t bytes;
    int64_t per_turn;
  };

  std::array<Run, 3> runs_;
  size_t count_ = 0;
};

template <class T>
SYNCLESS_INLINE void evaluate(const Job& job, int index, T* buffers, int64_t first, int64_t count) {
  const Step& step = job.program.steps[index];
  T* const out = buffers + job.schedule.buffers[index] * kBufferPitch;
  if (step.op == Op::input) {
    job.workspace.values[index] = read_source(job, static_cast<int>(step.value), first, count, out);
    return;
  }
  const auto [a, b, c] = step.operands;
  run_step<T>(step, out, a == kNone ? out : value_of<T>(job, a), b == kNone ? out : value_of<T>(job, b),
              c == kNone ? out : value_of<T>(job, c), count);
  job.workspace.values[index] = out;
}

template <class T>
void sweep(const Job& job, int64_t begin, int64_t end, double* partials) {
  if (begin == end) return;
  const Program& program = job.program;
  T* const buffers = reinterpret_cast<T*>(job.workspace.buffers.data());
  for (size_t i = 0; program.rows && i < program.steps.size(); ++i) {
    job.workspace.values[i] = buffers + job.schedule.buffers[i] * kBufferPitch;
  }
  for (const int step : job.schedule.once) evaluate(job, step, buffers, begin, std::min(kTile, end - begin));
  const auto turns = static_cast<int64_t>(job.schedule.per_tile.size() + program.totals.size()) + 1;
  for (int64_t first = begin; first < end; first += kTile) {
    const int64_t count = std::min(kTile, end - first);
    if (program.rows) read_rows(job, buffers, first, count);
    Lookahead lookahead(job, first + count, turns);
    lookahead.advance();
    for (const int step : job.schedule.per_tile) {
      evaluate(job, step, buffers, first, count);
      lookahead.advance();
    }
    for (const Total& total : program.totals) {
      add_to_total<T>(job, total, count, partials + total.partial);
      lookahead.advance();
    }
    for (size_t i = 0; i < program.bins.size(); ++i)
      add_to_bins<T>(job, program.bins[i], job.workspace.tables[i], count);
  }
}
