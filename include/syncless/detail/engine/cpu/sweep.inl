// Runs a program over a range of positions, tile by tile.

// clang-format off
#include "syncless/detail/engine/cpu/math.inl"
#include "syncless/detail/engine/cpu/lookahead.inl"
#include "syncless/detail/engine/cpu/steps.inl"
#include "syncless/detail/engine/cpu/checks.inl"
#include "syncless/detail/engine/cpu/read.inl"
#include "syncless/detail/engine/cpu/windows.inl"
#include "syncless/detail/engine/cpu/transpose.inl"
#include "syncless/detail/engine/cpu/write.inl"
#include "syncless/detail/engine/cpu/rows.inl"
#include "syncless/detail/engine/cpu/totals.inl"
#include "syncless/detail/engine/cpu/cells.inl"
#include "syncless/detail/engine/cpu/bins.inl"
// clang-format on

template <class T>
class Sweeper {
 public:
  SYNCLESS_INLINE Sweeper(const Job& job, double* partials)
      : job_(job), buffers_(reinterpret_cast<T*>(job.workspace.buffers.data())), partials_(partials) {}

  SYNCLESS_INLINE void run(int64_t begin, int64_t end) {
    const Schedule& schedule = job_.schedule;
    const int64_t tile = job_.tiling.size;
    const int64_t halo = job_.program.halo;
    evaluate(schedule.once, {begin, std::min(kTile, std::max(end - begin + halo, job_.layout.classes))});
    for (int64_t first = begin; first < end; first += tile) {
      const Span positions{first, std::min(tile, end - first)};
      ahead_.start_tile(job_, first, tile);
      if (job_.program.class_dim) transpose_rows<T>(job_, positions, ahead_);
      if (job_.program.rows) read_rows(job_, buffers_, positions);
      for (const PlacedLoop& loop : schedule.loops) run_loop(loop, positions);
      if (!schedule.after.empty())
        evaluate(schedule.after, {first, std::min(positions.count + halo, job_.layout.positions - first)});
      run_sinks(schedule.sinks, positions);
    }
  }

 private:
  SYNCLESS_INLINE T* buffer(const Placed& placed) const { return buffers_ + placed.buffer * kBufferPitch; }
  SYNCLESS_INLINE const T* value(int step) const { return value_of<T>(job_, step); }

  SYNCLESS_INLINE StepInput<T> input_of(int step, const Span& span) const {
    if (step == kNone) return {buffers_, 0};
    const void* const values = job_.workspace.values[step];
    const bool varies = job_.schedule.levels[step] > (span.is_along_row ? Level::position : Level::uniform);
    return {static_cast<const T*>(values), varies && !is_nowhere(step) && !is_everywhere(step)};
  }

  SYNCLESS_INLINE bool is_nowhere(int step) const { return job_.workspace.values[step] == kNowhere.data(); }

  SYNCLESS_INLINE bool is_everywhere(int step) const { return job_.workspace.values[step] == kEverywhere.data(); }
  SYNCLESS_INLINE bool is_uniform(int step) const { return job_.schedule.levels[step] == Level::uniform; }

  /// Returns whether the step's values are read straight from a tensor.
  SYNCLESS_INLINE bool lies_in_input(int step) const {
    if (job_.program.steps[step].op != Op::input) return false;
    const Operand& operand = job_.layout.operands[static_cast<size_t>(job_.program.steps[step].value)];
    const void* const values = value(step);
    return !std::less<const void*>()(values, operand.data) && std::less<const void*>()(values, operand.storage_end);
  }

  SYNCLESS_INLINE const Bounds& bounds(int step) const { return job_.workspace.bounds[step]; }

  SYNCLESS_INLINE bool lacks_nan(int step, int64_t count) {
    return bounds(step).are_known || !may_hold_nan(value(step), count, ahead_.share(count));
  }

  /// Returns true if the step is a mask that is known to hold nowhere in the tile. Checks of the inputs rarely find
  /// anything, and then neither they nor the masks made of them need to be stored.
  SYNCLESS_INLINE bool holds_nowhere(const Step& step, int64_t count) {
    const auto [a, b, c] = step.operands;
    switch (step.op) {
      case Op::either_nan: return lacks_nan(a, count) && (a == b || lacks_nan(b, count));
      case Op::not_index:
        if (bounds(a).are_known && job_.program.is_integer_input(a)) return bounds(a).high < *value(b);
        return !holds_anywhere<Op::not_index>(value(a), value(b), value(b), count, ahead_.share(count));
      case Op::outside:
        if (bounds(a).are_known) return bounds(a).low >= *value(b) && bounds(a).high <= *value(c);
        return !holds_anywhere<Op::outside>(value(a), value(b), value(c), count, ahead_.share(count));
      case Op::equal:
        if (!is_uniform(b)) return false;
        if (bounds(a).are_known && (*value(b) < bounds(a).low || *value(b) > bounds(a).high)) return true;
        return !holds_anywhere<Op::equal>(value(a), value(b), value(b), count, {});
      case Op::never: return true;
      case Op::is_given: return job_.layout.operands[static_cast<size_t>(step.value)].kind == Input::Kind::absent;
      case Op::both: return is_nowhere(a) || is_nowhere(b);
      case Op::unless: return is_nowhere(a);
      case Op::either: return is_nowhere(a) && is_nowhere(b);
      default: return false;  // Any other step is computed in full.
    }
  }

  /// Returns true if the step is a mask that is known to hold in the whole tile. Ask `holds_nowhere` first.
  SYNCLESS_INLINE bool holds_everywhere(const Step& step) const {
    const auto [a, b, c] = step.operands;
    switch (step.op) {
      case Op::always:
      case Op::is_given: return true;
      case Op::invert: return is_nowhere(a);
      case Op::both: return is_everywhere(a) && is_everywhere(b);
      case Op::unless: return is_everywhere(a) && is_nowhere(b);
      default: return false;  // Any other step is computed in full.
    }
  }

  /// Computes a step and returns where its value lies, which need not be `out`.
  SYNCLESS_INLINE const void* evaluate(const Step& step, T* out, const Span& span) {
    const auto [a, b, c] = step.operands;
    if (step.op == Op::input) return read_source(job_, static_cast<int>(step.value), span, out);
    if (is_row_fact(step.op)) return out;
    if (step.op == Op::ahead) return value(a) + static_cast<int64_t>(step.value);
    if (holds_nowhere(step, span.count)) return kNowhere.data();
    if (holds_everywhere(step)) return kEverywhere.data();
    if (step.op == Op::select && (is_nowhere(a) || is_everywhere(a))) {
      // Any other buffer may be reused while this step is still needed.
      const int chosen = is_nowhere(a) ? c : b;
      if (is_uniform(chosen) || value(chosen) == out || lies_in_input(chosen)) return value(chosen);
    }
    if (step.op == Op::class_count) {
      fill(out, splat(T(job_.layout.classes)), span.count);
    } else if (step.op == Op::pixel) {
      read_pixels(job_, step, span, out);
    } else if (step.op == Op::has_window) {
      mark_windows(job_, span, out);
    } else if (step.op == Op::class_index) {
      count_from(out, span.column, span.is_along_row ? 1 : 0, span.count);
    } else if (step.op == Op::lookup || step.op == Op::lookup_add) {
      look_up(out, job_.schedule.tables[static_cast<size_t>(step.value)], value(a), value(b), span.count,
              ahead_.share(span.count));
    } else if (step.op == Op::polynomial) {
      polynomial(out, std::get<std::vector<T>>(job_.schedule.tables[static_cast<size_t>(step.value)].values), value(a),
                 span.count, ahead_.share(span.count));
    } else {
      run_step<T>(step, out, input_of(a, span), input_of(b, span), input_of(c, span), span.count,
                  ahead_.share(span.count));
    }
    return out;
  }

  /// `memos` is null, or points to the span's place among the remembered values of the first costly step.
  void evaluate(const std::vector<Placed>& steps, const Span& span, T* memos = nullptr) {
    for (const Placed& placed : steps) {
      T* out = buffer(placed);
      if (memos != nullptr && placed.memo != kNone)
        out = memos + placed.memo * job_.tiling.size * job_.tiling.memo_pitch(job_.layout.classes);
      if (memos != nullptr && placed.is_recalled && placed.memo == kNone) continue;
      job_.workspace.values[placed.step] =
          memos != nullptr && placed.is_recalled ? out : evaluate(job_.program.steps[placed.step], out, span);
      Bounds& bounds = job_.workspace.bounds[placed.step];
      bounds.are_known = false;
      if (placed.is_bounded && span.count >= kTurn<T>)
        bounds = find_bounds(value(placed.step), span.count, ahead_.share(span.count));
    }
  }

  void run_sinks(const SinkList& sinks, const Span& span) {
    const Program& program = job_.program;
    const int64_t pitch = partials_pitch(program);
    for (const int index : sinks.totals) {
      const Total& total = program.totals[index];
      double* const partial = partials_ + total.partial * pitch + (program.columns > 1 ? span.column : 0);
      if (program.columns > 1 && span.is_along_row) {
        add_to_each_total<T>(job_, total, span.count, partial, pitch);
      } else {
        add_to_total<T>(job_, total, span.count, partial, pitch, ahead_);
      }
    }
    if (!sinks.bins.empty() || !sinks.keeps.empty()) store_terms(sinks, span);
  }

  /// Runs the bins and keeps. It is not inlined, because its large stack frame would slow the smallest updates.
  [[gnu::noinline]] void store_terms(const SinkList& sinks, const Span& span) {
    const Program& program = job_.program;
    Cells<T> cells;
    for (const int index : sinks.bins) {
      const Bins& bins = program.bins[index];
      if (bins.weight == kNone) continue;
      const int mask = program.mask_of(bins.weight);
      if (bins.merge == Merge::sum && mask != kNone && is_nowhere(mask)) continue;
      cells.find(job_, bins, span.count);
      add_to_bins<T>(job_, bins, cells, job_.workspace.tables[index], span.count, ahead_.share(span.count));
    }
    for (const int index : sinks.keeps)
      write_span(job_, program.keeps[index].output, span, value(program.keeps[index].term));
  }

  /// Runs the body of a loop for one span. `row` is the index in the tile of the span's first position.
  void visit(const PlacedLoop& loop, const Span& span, int64_t row) {
    const int64_t pitch = job_.schedule.memo_count > 0 ? job_.tiling.memo_pitch(job_.layout.classes) : 0;
    evaluate(loop.inside, span,
             pitch == 0 ? nullptr : reinterpret_cast<T*>(job_.workspace.memos.data()) + row * pitch + span.column);
    for (const Placed& reduction : loop.reductions) {
      const Step& step = job_.program.steps[reduction.step];
      const auto [a, b, c] = step.operands;
      if (step.op == Op::row_exp_sum) {
        add_exp_sums(buffer(reduction) + row, value(a), value(b), span, ahead_.share(span.count));
      } else if (step.op == Op::row_sum) {
        const StepInput<T> shift = c == kNone ? StepInput<T>{} : input_of(c, span);
        add_row_sums<T>(buffer(reduction) + row, {value(a), value(b), shift, step.value == 2}, span,
                        span.is_along_row ? ahead_.share(span.count) : Fetch{});
      } else {
        reduce_into(buffer(reduction) + row, step.op, value(a), value(b), span);
      }
    }
    run_sinks(loop.sinks, span);
  }

  void run_loop(const PlacedLoop& loop, const Span& positions) {
    const int64_t classes = job_.layout.classes;
    std::vector<const void*>& values = job_.workspace.values;
    evaluate(loop.before, positions);
    for (const Placed& reduction : loop.reductions) {
      const Op op = job_.program.steps[reduction.step].op;
      const bool is_max = op == Op::row_max || op == Op::row_find;
      fill(buffer(reduction), splat(is_max ? -std::numeric_limits<T>::infinity() : 0), positions.count);
      values[reduction.step] = buffer(reduction);
    }
    if (!job_.tiling.is_along_rows) {
      for (int64_t column = 0; column < classes; ++column) visit(loop, {positions.first, positions.count, column}, 0);
      return;
    }
    std::vector<const void*>& by_position = job_.workspace.set_aside;
    for (const Placed& broadcast : loop.broadcast)
      by_position[broadcast.step] = std::exchange(values[broadcast.step], buffer(broadcast));
    for (int64_t row = 0; row < positions.count; ++row) {
      for (const Placed& broadcast : loop.broadcast) {
        const auto bits = load_as<Integer<T>>(static_cast<const T*>(by_position[broadcast.step]) + row);
        fill(buffer(broadcast), as<Vector<T>>(Bits<T>{} + bits),
             broadcast.is_read_whole ? std::min(kTile, classes) : kTurn<T>);
      }
      for (int64_t column = 0; column < classes; column += kTile) {
        const Span piece{positions.first + row, std::min(kTile, classes - column), column, /*is_along_row=*/true};
        visit(loop, piece, row);
      }
    }
    for (const Placed& broadcast : loop.broadcast) values[broadcast.step] = by_position[broadcast.step];
  }

  const Job& job_;
  T* buffers_;
  double* partials_;
  Lookahead ahead_;
};

template <class T>
void sweep(const Job& job, int64_t begin, int64_t end, double* partials) {
  if (begin < end) Sweeper<T>(job, partials).run(begin, end);
}
