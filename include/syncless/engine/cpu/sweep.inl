// Runs a program over a range of positions, tile by tile.

// clang-format off
#include "syncless/engine/cpu/math.inl"
#include "syncless/engine/cpu/lookahead.inl"
#include "syncless/engine/cpu/steps.inl"
#include "syncless/engine/cpu/read.inl"
#include "syncless/engine/cpu/rows.inl"
#include "syncless/engine/cpu/sinks.inl"
// clang-format on

template <class T>
SYNCLESS_INLINE void evaluate(const Job& job, int index, T* buffers, int64_t first, int64_t count, Lookahead& ahead) {
  const Step& step = job.program.steps[index];
  T* const out = buffers + job.schedule.buffers[index] * kBufferPitch;
  if (step.op == Op::input) {
    job.workspace.values[index] = read_source(job, static_cast<int>(step.value), first, count, out);
    return;
  }
  const auto [a, b, c] = step.operands;
  if (step.op == Op::either_nan && !holds_nan(value_of<T>(job, a), count, ahead.share()) &&
      (a == b || !holds_nan(value_of<T>(job, b), count, ahead.share()))) {
    job.workspace.values[index] = kNowhere.data();
    return;
  }
  run_step<T>(step, out, a == kNone ? out : value_of<T>(job, a), b == kNone ? out : value_of<T>(job, b),
              c == kNone ? out : value_of<T>(job, c), count, ahead.share());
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
  Lookahead ahead;
  for (const int step : job.schedule.once) evaluate(job, step, buffers, begin, std::min(kTile, end - begin), ahead);
  for (int64_t first = begin; first < end; first += kTile) {
    const int64_t count = std::min(kTile, end - first);
    if (program.rows) read_rows(job, buffers, first, count);
    ahead.aim(job, first);
    for (const int step : job.schedule.per_tile) evaluate(job, step, buffers, first, count, ahead);
    for (const Total& total : program.totals) add_to_total<T>(job, total, count, partials + total.partial, ahead);
    for (size_t i = 0; i < program.bins.size(); ++i) {
      add_to_bins<T>(job, program.bins[i], job.workspace.tables[i], count, ahead.share());
    }
  }
}
