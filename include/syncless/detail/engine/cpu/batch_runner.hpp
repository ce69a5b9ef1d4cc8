// Splits a batch among threads and merges their results. The split depends only on the batch and the merge is in order,
// so totals have the same bits for any number of threads.
#pragma once

#include <ATen/Parallel.h>

#include <atomic>

#include "syncless/detail/engine/cpu/job.hpp"
#include "syncless/detail/engine/cpu/runs.hpp"
#include "syncless/detail/engine/cpu/shortcuts.hpp"
#include "syncless/detail/engine/cpu/threads.hpp"

namespace syncless::detail::cpu {

class BatchRunner {
 public:
  /// The program and the layout must outlive the runner. With `runs`, the program is that for a single run.
  BatchRunner(const Program& program, const BatchLayout& layout, Sweep sweep, const RunCells* runs = nullptr)
      : program_(program), layout_(layout), sweep_(sweep), runs_(runs) {
    for (const Total& total : program_.totals) {
      empty_.insert(empty_.end(), slot_count(total.merge()) * pitch_, empty_value(total.merge()));
    }
    empty_.resize(shortcuts_.usual.partials * pitch_);
    partials_ = empty_;
  }

  /// Prepares for the batch that the layout now describes, and does all allocating.
  void plan() {
    if (program_.class_dim || program_.halo > 0) tiling_ = {program_, layout_};
    chunk_size_ = stretch_ = layout_.positions;
    chunks_ = threads_ = 1;
    if (runs_ != nullptr || layout_.positions * layout_.classes > kChunkElements) split();
    partials_.resize(chunks_ * empty_.size());
    may_tally_ = !program_.bins.empty() && terms() >= kTile && terms() <= UINT32_MAX;
    if (workspaces_.empty() || threads_ > 1 || tiling_.transposed_sources > 0 || may_tally_ || schedule_.memo_count > 0)
      fit_workspaces();
  }

  void add_batch(double* values) {
    sweep_batch(values);
    commit_update(values);
  }

  /// Returns whether a batch of one finite host number can go to `add_number`, which needs no plan and no sweep.
  bool takes_number() const { return only_adds_number(shortcuts_.usual); }

  void add_number(double number, double* values) {
    std::fill_n(partials_.begin(), empty_.size(), 0);
    for (const Total& total : shortcuts_.usual.totals)
      partials_[total.partial] = total.kind == Total::Kind::sum ? number : 1;
    commit_update(values);
  }

 private:
  static constexpr int64_t kChunkElements = 32768;  // That is about 10 us of work, which is worth a thread.
  static constexpr int64_t kMaxChunks = 4 * kMaxThreads;

  static int64_t divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }

  void commit_update(double* values) {
    const double update = values[kUpdatesSlot] + 1;
    for (int64_t column = 0; column < program_.columns; ++column) commit(column, values, update);
    if (program_.counts_update) values[kUpdatesSlot] = update;
  }

  void sweep_batch(double* values) {
    if (threads_ == 1) {
      choose_tables(workspaces_[0], values);
      for (int64_t chunk = 0; chunk < chunks_; ++chunk) sweep_chunk(workspaces_[0], chunk);
      if (may_tally_) empty_tallies(workspaces_[0]);
    } else {
      sweep_in_parallel(values);
    }
    for (int64_t chunk = 0; runs_ != nullptr && chunk < chunks_; ++chunk)
      runs_->commit(layout_, range_of(chunk).first, &partials_[chunk * empty_.size()], values);
    for (int64_t chunk = 1; chunk < chunks_; ++chunk) merge_into_first(chunk);
  }

  void fit_workspaces() {
    // With a halo, loops read past the end of the last buffer.
    while (std::ssize(workspaces_) < threads_)
      workspaces_.emplace_back(program_,
                               std::max(schedule_.buffer_count, after_nan_.buffer_count) + (program_.halo > 0 ? 1 : 0));
    const size_t lines = Workspace::lines(program_, tiling_.transposed_size(layout_.classes));
    const size_t memos =
        Workspace::lines(program_, schedule_.memo_count * tiling_.size * tiling_.memo_pitch(layout_.classes));
    for (Workspace& workspace : std::span(workspaces_).first(threads_)) {
      if (workspace.memos.size() < memos) workspace.memos.resize(memos);
      if (workspace.transposed.size() < lines) workspace.transposed.resize(lines);
      for (size_t i = 0; i < program_.bins.size(); ++i) {
        const Bins& bins = program_.bins[i];
        if (is_private(bins))
          workspace.private_cells[i].resize(size_of(bins) * slot_count(bins.merge), empty_value(bins.merge));
        workspace.tallies[i].resize(tallies_of(bins) * (size_of(bins) + 1));
      }
    }
  }

  void split() {
    // With totals by column, a chunk's partial results are as large as several rows, so it must take many rows.
    const int64_t fewest_rows = program_.columns > 1 ? 256 : 1;
    chunk_size_ =
        std::max({divide_up(kChunkElements, layout_.classes), divide_up(layout_.positions, kMaxChunks), fewest_rows});
    if (!tiling_.is_along_rows) chunk_size_ = divide_up(chunk_size_, tiling_.size) * tiling_.size;
    if (runs_ != nullptr) stretch_ = layout_.sizes[0];
    chunks_ = divide_up(stretch_, chunk_size_) * (layout_.positions / stretch_);
    threads_ = std::min({divide_up(layout_.positions, chunk_size_), int64_t{at::get_num_threads()}, kMaxThreads});
    // Where adding to tables is most of the work, fewer threads with their own copies are faster than atomic adds.
    // Only sums can be atomic at all.
    for (const Bins& bins : program_.bins) {
      if (!program_.rows || bins.merge != Merge::sum)
        threads_ = std::clamp<int64_t>(terms() / size_of(bins), 1, threads_);
    }
  }

  int64_t terms() const { return layout_.positions * (program_.rows ? 1 : layout_.classes); }
  int64_t size_of(const Bins& bins) const {
    return bins.output == kNone ? bins.size()
                                : (layout_.operands[bins.output].numel - bins.slot) / slot_count(bins.merge);
  }

  double* cells_of(const Bins& bins, double* values) const {
    if (bins.output == kNone) return values + bins.slot;
    auto* const output = reinterpret_cast<double*>(const_cast<char*>(layout_.operands[bins.output].data));
    return output == nullptr ? nullptr : output + bins.slot;  // That of an empty batch is null.
  }

  /// A thread gets its own copy of a table if merging the copy costs less than atomic adds would.
  bool is_private(const Bins& bins) const { return threads_ > 1 && size_of(bins) * threads_ <= terms(); }

  /// Returns how many integer copies a thread counts in. They must stay in a cache, and be cheap to add up.
  int64_t tallies_of(const Bins& bins) const {
    if (!may_tally_ || bins.merge != Merge::sum || !program_.is_one(bins.weight)) return 0;
    const int64_t cells = size_of(bins);
    const int64_t affordable = terms() / threads_ / 4;
    return cells * kTallies <= std::min<int64_t>(affordable, 1 << 13) ? kTallies
           : cells <= std::min<int64_t>(affordable, 1 << 20)          ? 1
                                                                      : 0;
  }

  void choose_tables(Workspace& workspace, double* values) const {
    for (size_t i = 0; i < program_.bins.size(); ++i) {
      const Bins& bins = program_.bins[i];
      Table& table = workspace.tables[i];
      table = is_private(bins) ? Table{workspace.private_cells[i].data(), false}
                               : Table{cells_of(bins, values), threads_ > 1};
      const int64_t copies = tallies_of(bins);
      if (copies > 0) table.tallies = workspace.tallies[i].data() + 1;
      if (copies > 1) table.tally_pitch = size_of(bins) + 1;
    }
  }

  void empty_tallies(Workspace& workspace) const {
    for (size_t i = 0; i < program_.bins.size(); ++i) {
      const Table& table = workspace.tables[i];
      const int64_t cells = size_of(program_.bins[i]);
      for (int64_t copy = tallies_of(program_.bins[i]) - 1; copy >= 0; --copy) {
        uint32_t* const counts = table.tallies + copy * table.tally_pitch;
        for (int64_t cell = 0; cell < cells; ++cell) table.cells[cell] += counts[cell];
        std::fill(counts - 1, counts + cells, 0);
      }
    }
  }

  void merge_into_first(int64_t chunk) {
    for (const Total& total : program_.totals) {
      double* const first = &partials_[total.partial * pitch_];
      for (int64_t column = 0; column < program_.columns; ++column) {
        merge_slots(total.merge(), first + column, pitch_, first + chunk * empty_.size() + column, pitch_);
      }
    }
  }

  void commit(int64_t column, double* values, double update) {
    for (const Commit& commit : program_.commits) {
      double* const field = values + commit.slot + column * slot_count(commit.merge);
      const double* const total = &partials_[commit.partial * pitch_ + column];
      if (commit.merge == Merge::sum) {  // Most commits are sums, and this saves them a call.
        *field += *total;
      } else if (!commit.stamps_update) {
        merge_slots(commit.merge, field, 1, total, pitch_);
      } else if (*total > 0) {
        *field = std::min(*field, update);
      }
    }
  }

  std::pair<int64_t, int64_t> range_of(int64_t chunk) const {
    if (chunks_ == 1) return {0, layout_.positions};
    const int64_t each = divide_up(stretch_, chunk_size_);
    const int64_t start = chunk / each * stretch_;
    return {start + chunk % each * chunk_size_, start + std::min((chunk % each + 1) * chunk_size_, stretch_)};
  }

  void sweep_chunk(Workspace& workspace, int64_t chunk) {
    double* const partials = partials_.data() + chunk * empty_.size();
    std::copy(empty_.begin(), empty_.end(), partials);
    const auto [begin, end] = range_of(chunk);
    sweep_({shortcuts_.usual, schedule_, layout_, tiling_, workspace}, begin, end, partials);
    for (const int witness : shortcuts_.witnesses) {
      const double* const by_column = partials + witness * pitch_;
      if (std::all_of(by_column, by_column + program_.columns, is_finite)) continue;
      std::copy(empty_.begin(), empty_.end(), partials);
      return sweep_({shortcuts_.after_nan, after_nan_, layout_, tiling_, workspace}, begin, end, partials);
    }
  }

  void sweep_in_parallel(double* values) {
    std::atomic<int64_t> next_thread = 0;
    std::atomic<int64_t> next_chunk = 0;
    // Neighbouring chunks go to one thread, which keeps its prefetches useful.
    const int64_t at_once = divide_up(chunks_, 4 * threads_);
    on_threads(threads_, [&] {
      const int64_t thread = next_thread++;
      if (thread >= threads_) return;
      choose_tables(workspaces_[thread], values);
      for (int64_t first = 0; (first = next_chunk.fetch_add(at_once)) < chunks_;) {
        for (int64_t chunk = first; chunk < std::min(first + at_once, chunks_); ++chunk) {
          sweep_chunk(workspaces_[thread], chunk);
        }
      }
      empty_tallies(workspaces_[thread]);
    });
    for (size_t i = 0; i < program_.bins.size(); ++i) {
      const Bins& bins = program_.bins[i];
      for (int64_t thread = 0; is_private(bins) && thread < threads_; ++thread)
        move_cells(bins.merge, workspaces_[thread].private_cells[i], cells_of(bins, values));
    }
  }

  /// Merges a thread's copy into the table, and leaves the copy empty.
  static void move_cells(Merge merge, std::vector<double>& cells, double* table) {
    if (merge == Merge::sum) {
      for (size_t cell = 0; cell < cells.size(); ++cell) table[cell] += std::exchange(cells[cell], 0);
      return;
    }
    // Empty cells are skipped, because other fields may lie between the rows of the table.
    for (size_t slot = 0; slot < cells.size(); slot += slot_count(merge)) {
      if (cells[slot] != empty_value(merge) || is_nan(cells[slot]))
        merge_slots(merge, table + slot, 1, &cells[slot], 1);
    }
    std::ranges::fill(cells, empty_value(merge));
  }

  const Program& program_;
  const BatchLayout& layout_;
  Shortcuts shortcuts_{program_};
  Schedule schedule_{shortcuts_.usual};
  Schedule after_nan_{shortcuts_.after_nan, /*remembers=*/false};
  Sweep sweep_;
  const RunCells* runs_;
  int64_t pitch_ = partials_pitch(program_);
  std::vector<double> empty_;  // the partial results before any data
  Tiling tiling_;
  int64_t chunk_size_ = 0;
  int64_t stretch_ = 0;  // No chunk crosses a multiple of it.
  int64_t chunks_ = 0;
  int64_t threads_ = 0;
  bool may_tally_ = false;
  std::vector<double> partials_;  // by chunk
  std::vector<Workspace> workspaces_;
};

}  // namespace syncless::detail::cpu
