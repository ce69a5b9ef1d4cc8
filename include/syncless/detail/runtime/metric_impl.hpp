// Implements every metric, collection and wrapper. A single metric is treated as a collection with one member.
#pragma once

#include "syncless/detail/runtime/metric_state.hpp"
#include "syncless/detail/runtime/result_names.hpp"

namespace syncless::detail {

/// Holds the state behind an `AnyMetric`, and rebuilds it when the spec changes.
class MetricImpl {
 public:
  explicit MetricImpl(MetricSpec spec) : state_(std::move(spec)) {}

  /// Returns the state. It first rebuilds the state if there is a draft, or restarts it if it was moved from.
  [[gnu::always_inline]] MetricState& state() {
    if (draft_ || state_.is_empty()) [[unlikely]]
      catch_up();
    return state_;
  }

  const MetricLayout& metric_layout() { return *state().metric_layout(); }
  const std::vector<std::string>& arguments() { return metric_layout().spec().arguments(); }

  /// Returns what the metric is made of, without its data or its device. Several threads may call this at once.
  MetricSpec spec() const {
    MetricSpec copy = draft_ ? *draft_ : state_.metric_layout()->spec();
    copy.device.reset();
    return copy;
  }

  /// Returns the spec for the wrapper or collection `outer` to build on. That gets a new state, so this throws if the
  /// metric has data that would be lost.
  MetricSpec spec_for(std::string_view outer) const {
    TORCH_CHECK_VALUE(!holds_data, outer, ": metric must be new or reset, got a ", state_.class_name(), " with data");
    MetricSpec placed = spec();
    placed.device = draft_ ? draft_->device : state_.named_device();
    return placed;
  }

  /// Replaces the state with an empty one for the given spec.
  void rebuild(MetricSpec spec) {
    state_ = MetricState(std::move(spec));
    draft_.reset();
  }

  /// Rebuilds the metric as a wrapper, and seals it, because a member added later would not be wrapped.
  void wrap(MetricSpec spec) {
    rebuild(std::move(spec));
    is_sealed = true;
  }

  /// Returns a spec to edit. The metric is rebuilt from it at its next use, so that many changes cost one rebuild.
  MetricSpec& draft() {
    if (!draft_ || draft_.use_count() > 1) draft_ = std::make_shared<MetricSpec>(spec_for(state_.class_name()));
    return *draft_;
  }

  /// Drops the unused arguments at the end. It throws if there are too many.
  [[gnu::always_inline]] Inputs used(const std::array<const Input*, 5>& given) {
    const size_t count = arguments().size();
    const size_t needed = !given[4]->is_absent() ? 5 : !given[3]->is_absent() ? 4 : !given[2]->is_absent() ? 3 : 2;
    if (count < needed || count > given.size()) refuse_arguments(needed);
    return Inputs(given).first(count);
  }

  void apply(Inputs inputs, Action action, Preview preview = {}) {
    state().apply(inputs, action, preview);
    if (action == Action::update) holds_data = is_sealed = true;
  }

  /// Updates the metric, and passes the results of this batch alone to `take`. If `take` throws, the batch is not
  /// counted.
  void forward(Inputs inputs, Preview take) {
    expect_results_on_device("forward");
    apply(inputs, Action::update, take);
  }

  Results forward(Inputs inputs) {
    Results results;
    forward(inputs, [&](Results found) { results = std::move(found); });
    return results;
  }

  /// Computes the results on the host. If `handle` is given, it gets a member's error, and that member's results are
  /// NaN.
  Results results(ErrorHandler handle = {}) {
    state().expect_no_capture("compute");
    const PlainMode plain;
    std::vector<StateView> views = state().views();
    std::vector<at::Tensor*> needed = values_of(views);
    for (size_t set = 0; set < views.size(); ++set) {
      for (const size_t field : metric_layout().sets()[set].layout->kept_for_host) {
        if (!views[set].kept[field].is_cpu()) needed.push_back(&views[set].kept[field]);
      }
    }
    copy_together(needed, read_on_host);
    return metric_layout().on_host(views, handle);
  }

  /// A copy of the state, which is on its way to the host.
  struct Snapshot {
    /// Waits for the copy, and then works as `MetricImpl::results` does.
    Results results(ErrorHandler handle = {}) const {
      download.wait();
      const PlainMode plain;
      return layout->on_host(views, handle);
    }

    std::shared_ptr<const MetricLayout> layout;
    std::vector<StateView> views;
    Download download = {};
  };

  Snapshot snapshot(const char* call) {
    state().expect_no_capture(call);
    const PlainMode plain;
    Snapshot copy{state().metric_layout(), state().views()};
    copy_together(values_of(copy.views), [&](const at::Tensor& values) { return copy.download.start(values); });
    for (StateView& view : copy.views) {
      for (at::Tensor& samples : view.kept) samples = copy.download.start(samples);
    }
    return copy;
  }

  void expect_results_on_device(const char* call) {
    const MetricLayout& layout = metric_layout();
    TORCH_CHECK(!layout.sample_keeper(), *layout.sample_keeper(), ": ", call,
                " needs state of a fixed size, got a metric that keeps samples; use compute_async()");
    TORCH_CHECK(
        !layout.host_reader(), *layout.host_reader(), ": ", call,
        " needs a result that a device can find without waiting, got one that needs the host; use compute_async()");
  }

  static std::vector<at::Tensor*> values_of(std::vector<StateView>& views) {
    std::vector<at::Tensor*> values;
    values.reserve(views.size());
    for (StateView& view : views) values.push_back(&view.values);
    return values;
  }

  uint64_t merges = 0;       ///< Counts the merges that shuffled resamples, so that each gets a new key.
  bool holds_data = false;   ///< Says whether the metric has had data since the last reset.
  bool is_sealed = false;    ///< Says whether it is too late to add a member.
  ResultNames member_names;  ///< Only a collection uses this and `size_bound`.
  StateSize size_bound;

 private:
  [[gnu::cold, gnu::noinline]] void catch_up() { draft_ ? rebuild(*draft_) : state_.start(state_.named_device()); }

  [[noreturn, gnu::cold]] void refuse_arguments(size_t given) {
    const std::string& metric = state().class_name();
    TORCH_CHECK(!arguments().empty(), metric, ": update needs a member, got none: call add first");
    TORCH_CHECK_VALUE(arguments().size() < given, metric, ": update needs the inputs by name");
    C10_THROW_ERROR(ValueError,
                    c10::str(metric, ": update takes (", c10::Join(", ", arguments()), "), got ", given, " arguments"));
  }

  MetricState state_;
  CopiedOnMove<std::shared_ptr<MetricSpec>> draft_;
};

}  // namespace syncless::detail
