// Holds the state of a set of statistics: one float64 tensor, and any kept samples. Resets, merges, copies, windows and
// moves between devices all follow from how each field merges.
#pragma once

#include <ATen/ops/constant_pad_nd.h>

#include "syncless/detail/engine/kept_fields.hpp"
#include "syncless/detail/engine/underflow.hpp"

namespace syncless::detail {

class State {
 public:
  /// A state without `has_scratch` is updated with the scratch memory of another.
  State(std::shared_ptr<const StateLayout> layout, bool has_scratch)
      : layout_(std::move(layout)), has_scratch_(has_scratch), kept_(*layout_) {}

  State(const State& other)
      : layout_(other.layout_),
        has_scratch_(other.has_scratch_),
        values_(other.is_allocated() ? other.values_copied_to(other.device()) : at::Tensor()),
        kept_(other.kept_.copied_to(other.device())) {
    if (is_allocated()) order_.enter(values_);
  }
  State& operator=(const State& other) { return *this = State(other); }
  State(State&&) = default;
  State& operator=(State&&) = default;
  ~State() = default;

  /// Returns the CPU until the state is moved.
  at::Device device() const { return is_allocated() ? values_.device() : at::Device(at::kCPU); }
  KeptFields& kept() { return kept_; }

  /// Returns one slot of the first row, which accumulates all updates.
  at::Tensor value_at(int64_t slot) const { return (is_allocated() ? values() : values_copied_to(at::kCPU))[slot]; }

  void allocate_on_host() {
    if (!is_allocated()) values_ = values_copied_to(at::kCPU);
  }

  /// Returns a state on the device to replace this one. It shares any memory that is already there.
  State moved_to(at::Device device) const {
    State next(layout_, has_scratch_);
    const bool stays = is_allocated() && device == this->device();
    next.values_ = stays ? values_ : values_copied_to(device);
    next.kept_ = kept_.moved_to(device);
    if (stays) next.order_ = order_;
    next.order_.enter(next.values_);
    return next;
  }

  /// Returns the working memory of GPU kernels, ready for the current stream, or null on other devices.
  double* scratch() const { return values_.is_cuda() ? StateRows{*layout_, values()}.data(layout_->rows()) : nullptr; }

  /// Calls `lift` when it is due, which is seldom. Call it before each update of a state that decays.
  void prevent_underflow() {
    // Replays of a CUDA graph cannot be counted here, so a captured update always lifts.
    if (++updates_since_lift_ < updates_between_lifts(layout_->recency.decay) && !is_capturing(device())) return;
    lift();
    updates_since_lift_ = 0;
  }

  /// Scales up values that have decayed for long, without changing their ratios. See `lift_stale_values`.
  void lift() const {
    lift_stale_values(*layout_, values(),
                      values_.as_strided({layout_->size}, {1}, layout_->size + scratch_size(device())));
  }

  /// Counts one update, which `run` adds to the row that it is given. The state must have no window of updates.
  template <class Run>
  void add_in_place(Run run) {
    if (layout_->recency.decay != 1) StateRows{*layout_, values()}.fade(layout_->recency.decay);
    run(values());
    if (layout_->keeps_samples()) kept_.commit_update();
  }

  /// An update in a row of its own, with all the memory that `add` needs, so that adding it cannot fail.
  struct Isolated {
    at::Tensor row;
    at::Tensor new_total = {};  // It is defined only where merging in place would allocate.
    at::Tensor place_in_window = {};
  };

  /// Has `run` add an update to a new, empty row, and leaves the state unchanged.
  template <class Run>
  Isolated isolate(Run run) const {
    const PlainMode plain;
    Isolated update{row_for_update()};
    const StateRows batch{*layout_, update.row};
    batch.clear();
    batch.copy_update_count({*layout_, values()});  // Bad values record the number of their update.
    run(update.row);
    if (batch.merging_allocates()) {
      update.new_total = values_.narrow(0, 0, layout_->size).clone();
      merge_update({*layout_, update.new_total}, batch);
    }
    if (layout_->recency.has_window_of_updates()) update.place_in_window = batch.places_in_window(0, 1);
    return update;
  }

  void add(const Isolated& update) {
    const PlainMode plain;
    const StateRows batch{*layout_, update.row};
    if (update.new_total.defined()) {
      values().narrow(0, 0, layout_->size).copy_(update.new_total);
    } else {
      merge_update({*layout_, values()}, batch);
    }
    if (layout_->recency.has_window_of_updates()) batch.copy_to_window(batch, window(), 0, update.place_in_window);
    kept_.commit_update();
  }

  /// The samples of an update, for a window of samples. Those that stay in the window have a row each.
  struct NewSamples {
    int64_t count;
    int64_t skipped;  // So many of the first have no row.
    at::Tensor rows;
    at::Tensor places = {};
  };

  /// Returns empty rows for the kernels to fill. It also frees kept samples that have left the window.
  NewSamples make_room(int64_t samples, at::Device device) {
    kept_.drop_old_samples();
    const int64_t staying = std::min(samples, layout_->recency.window);
    NewSamples fresh{samples, samples - staying,
                     at::empty({staying * layout_->size}, at::TensorOptions(device).dtype(at::kDouble))};
    StateRows{*layout_, fresh.rows, 0, staying}.clear();
    return fresh;
  }

  /// Does the allocating that `add` needs.
  void find_places(NewSamples& fresh) const {
    const PlainMode plain;
    fresh.places = StateRows{*layout_, values()}.places_in_window(fresh.skipped + 1, fresh.count + 1);
  }

  /// Moves the window on. Call it after the update itself has been added.
  void add(const NewSamples& fresh) {
    const PlainMode plain;
    const StateRows total{*layout_, values()};
    total.copy_to_window({*layout_, fresh.rows, 0, fresh.count - fresh.skipped}, window(), fresh.skipped + 1,
                         fresh.places);
    total.advance_clock(fresh.count);
    kept_.count_samples(fresh.count);
  }

  void reset() {
    if (!is_allocated()) return;
    // A kernel leaves its counters at 0, unless replays of a graph on several streams ran it twice at once. They are
    // cleared too, to recover from that.
    StateRows{*layout_, values(), 0, layout_->rows()}.clear(scratch_size(device()) > 0 ? layout_->scratch_counters()
                                                                                       : 0);
    kept_.clear();
  }

  /// Merges a state that has the same layout and is on this device or unallocated. The rows of two windows are paired
  /// by their age.
  void merge(const State& other) {
    if (!other.is_allocated()) return;
    allocate_on_host();
    const PlainMode plain;
    const at::Tensor theirs = moved(other.rows_by_age(), device());
    const at::Tensor ours = rows_by_age();
    kept_.append(other.kept_, device());
    StateRows{*layout_, ours, 0, layout_->rows()}.merge({*layout_, theirs, 0, layout_->rows()});
    if (layout_->recency.window > 0) assign_rows(ours);
  }

  StateView view() const {
    at::Tensor rows = is_allocated() ? values() : values_copied_to(at::kCPU);
    if (layout_->recency.window > 0) {
      rows = rows.clone();
      StateRows{*layout_, rows, 1, layout_->recency.window}.fold();
      rows = rows.narrow(0, 0, 2 * layout_->size);
    }
    return {std::move(rows), kept_.by_field()};
  }

  /// Appends the whole state as flat tensors that may alias it: first its rows, then its buffers of samples.
  void append_tensors(std::vector<at::Tensor>& tensors) const {
    tensors.push_back(rows_by_age());
    kept_.append_buffers(tensors);
  }

  /// A copy on this device of what `append_tensors` gave. Making it does the allocating, before `load` changes
  /// anything.
  struct Loaded {
    at::Tensor rows;
    KeptFields kept;
  };

  Loaded prepare_to_load(std::span<const at::Tensor> tensors) {
    allocate_on_host();
    return {moved(tensors[0], device()), kept_.holding(tensors.subspan(1), device())};
  }

  void load(Loaded loaded) {
    assign_rows(loaded.rows);
    kept_ = std::move(loaded.kept);
  }

 private:
  bool is_allocated() const { return values_.defined(); }

  /// Returns the rows, ready for work on the current stream.
  const at::Tensor& values() const {
    order_.enter(values_);
    return values_;
  }

  /// Returns memory for one row. A short one on the host is used again, since a new tensor costs more than its update.
  at::Tensor row_for_update() const {
    constexpr int64_t kLongestSpareRow = 4096;
    if (spare_row_.defined() && spare_row_.storage().use_count() == 1 && spare_row_.use_count() == 1) return spare_row_;
    at::Tensor row = at::empty({layout_->size}, values_.options());
    if (row.is_cpu() && layout_->size <= kLongestSpareRow) spare_row_ = row;
    return row;
  }

  StateRows window() const { return {*layout_, values_, 1, layout_->recency.window}; }

  /// Only a state on a GPU has scratch memory. It lies after the rows, and before the copy that `lift` keeps.
  int64_t scratch_size(at::Device device) const {
    return has_scratch_ && device.is_cuda() ? layout_->scratch_size() : 0;
  }

  void merge_update(const StateRows& total, const StateRows& batch) const {
    if (layout_->recency.decay != 1) total.fade(layout_->recency.decay);
    total.merge(batch);
    total.copy_update_count(batch);
  }

  /// Returns the index of the first row, followed by those of the window's rows, starting with the oldest.
  at::Tensor places_by_age(const at::Tensor& rows) const {
    const int64_t window = layout_->recency.window;
    const at::Tensor now = rows.narrow(0, layout_->clock_slot, 1).to(at::kLong);
    return at::constant_pad_nd((at::arange(1, window + 1, now.options()) + now) % window + 1, {1, 0});
  }

  at::Tensor rows_by_age() const {
    if (!is_allocated()) return values_copied_to(at::kCPU);
    if (layout_->recency.window == 0) return values();
    return values().view({-1, layout_->size}).index_select(0, places_by_age(values_)).view(-1);
  }

  void assign_rows(const at::Tensor& rows) {
    if (layout_->recency.window == 0) {
      values().copy_(rows);
    } else {
      values().view({-1, layout_->size}).index_copy_(0, places_by_age(rows), rows.view({-1, layout_->size}));
    }
  }

  at::Tensor values_copied_to(at::Device device) const {
    TORCH_CHECK(!is_capturing(device),
                "syncless: cannot allocate a metric's state while a CUDA graph is being captured; call "
                "prepare() or to(device) before the capture");
    const PlainMode plain;
    const int64_t size = layout_->rows() * layout_->size;
    const int64_t extra = scratch_size(device) + (layout_->recency.decay != 1 ? size : 0);
    at::Tensor copy = at::empty({size + extra}, at::TensorOptions(device).dtype(at::kDouble));
    if (extra > 0) {
      copy.narrow(0, size, layout_->recency.decay != 1 ? extra : layout_->scratch_counters()).zero_();
      if (layout_->has_batch_row)
        StateRows{*layout_, copy.narrow(0, size + layout_->scratch_batch_row(), layout_->size)}.clear();
      copy = copy.narrow(0, 0, size);
    }
    if (is_allocated()) {
      copy.copy_(moved(values(), device));
    } else {
      StateRows{*layout_, copy, 0, layout_->rows()}.clear();
    }
    return copy;
  }

  std::shared_ptr<const StateLayout> layout_;
  bool has_scratch_;
  at::Tensor values_;
  KeptFields kept_;
  int64_t updates_since_lift_ = 0;
  mutable StreamOrder order_;
  mutable at::Tensor spare_row_;
};

}  // namespace syncless::detail
