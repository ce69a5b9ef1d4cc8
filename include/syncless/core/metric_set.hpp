// What metrics, collections and wrappers have in common. A lone metric is a set of one.
#pragma once

#include <array>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "syncless/core/pending.hpp"
#include "syncless/core/results.hpp"
#include "syncless/core/states.hpp"

namespace syncless::detail {

class MetricSet {
 public:
  explicit MetricSet(Recipe recipe) : states_(std::move(recipe)) {}

  /// Adds a batch without waiting: the metric's inputs, then an optional weight.
  void update(const Input& first, const Input& second = {}, const Input& third = {}, const Input& fourth = {}) {
    apply(used({&first, &second, &third, &fourth}), Action::update);
  }

  /// Compiles and allocates what `update` needs for such inputs, and counts nothing.
  void prepare(const Input& first, const Input& second = {}, const Input& third = {}, const Input& fourth = {}) {
    apply(used({&first, &second, &third, &fourth}), Action::prepare);
  }

  /// Forgets all data without waiting. The state keeps its device and address.
  void reset() {
    states().reset();
    holds_data_ = false;
    merges_ = 0;
  }

  /// Moves the state. A move from a GPU to the host waits.
  void to(at::Device device) { states().move_to(device); }

  /// The CPU until a tensor or `to` names a device.
  at::Device device() const { return states().device(); }

  /// What runs updates on `device()`: "cuda", "avx512" or "avx2" for fused kernels, or "aten" for libtorch's calls.
  std::string_view backend() const { return backend_for(device()).name; }

  /// Adds the data of `other`, which has the same class and options, without waiting.
  void merge(const MetricSet& other) {
    if (description() != other.description()) {
      const auto [ours, theirs] = first_difference(description(), other.description());
      TORCH_CHECK_VALUE(false, class_name(), ": other must accumulate the same as this, with ", ours, ", got ", theirs);
    }
    const bool both_placed = states().named_device() && other.states().named_device();
    TORCH_CHECK_VALUE(!both_placed || device() == other.device(), class_name(),
                      ": other must be on this metric's device, ", device(), ", got ", other.device(),
                      "; to() moves a metric");
    states().merge(other.states(), holds_data_ && !blueprint().recipe().resamples.empty() ? ++merges_ : 0);
    holds_data_ |= other.holds_data_;
    is_sealed_ = true;
  }

  /// Makes room for this many samples at the next update, so that a metric that keeps them need not regrow.
  void reserve(int64_t samples) {
    expect_count(class_name(), "samples", samples, 0, int64_t{1} << 36);
    states().reserve(samples);
  }

  /// Whether the state grows with the data.
  bool keeps_samples() const { return blueprint().sample_keeper() != nullptr; }

  /// Whether `forward` and `compute_on_device` work: the state has a fixed size, and no result needs the host.
  bool computes_on_device() const { return !keeps_samples() && blueprint().host_reader() == nullptr; }

  /// Reports bad values, and gives every result. Waits once, or twice with kept samples.
  Results results() const { return results_despite_errors({}); }

  /// For wrappers: a member's error goes to `handle` if there is one, and its results are then NaN.
  Results results_despite_errors(ErrorHandler handle) const {
    states().expect_no_capture("compute");
    const PlainMode plain;
    std::vector<StateView> views = states().views();
    std::vector<at::Tensor*> needed = values_of(views);
    for (size_t track = 0; track < views.size(); ++track) {
      for (const size_t field : blueprint().tracks()[track].layout->kept_for_host) {
        if (!views[track].kept[field].is_cpu()) needed.push_back(&views[track].kept[field]);
      }
    }
    copy_together(needed, read_on_host);
    return blueprint().on_host(views, handle);
  }

  /// Starts to copy the state to the host, without waiting.
  Pending<Results> results_async() const {
    states().expect_no_capture("compute_async");
    const PlainMode plain;
    Download download;
    std::vector<StateView> views = states().views();
    copy_together(values_of(views), [&](const at::Tensor& values) { return download.start(values); });
    for (StateView& view : views) {
      for (at::Tensor& samples : view.kept) samples = download.start(samples);
    }
    return {download, [blueprint = states().blueprint(), views = std::move(views)] {
              const PlainMode plain;
              return blueprint->on_host(views);
            }};
  }

  /// Every result on the state's device, without waiting. NaN where `results` would throw.
  Results results_on_device() const {
    expect_results_on_device("compute_on_device");
    const PlainMode plain;
    return blueprint().on_device(states().views(), device());
  }

  // For wrappers, checkpoints and the reduction over ranks.

  const Blueprint& blueprint() const { return *states().blueprint(); }
  const std::string& class_name() const { return states().class_name(); }
  const std::string& description() const { return blueprint().description(); }

  /// The resamples of a bootstrap are in an order that depends on `shuffle`.
  std::vector<at::Tensor> stored_tensors(uint64_t shuffle = 0) const { return states().tensors(shuffle); }

  void load_stored_tensors(std::span<const at::Tensor> tensors) {
    states().load(tensors);
    holds_data_ = is_sealed_ = true;
    // Later merges must not shuffle as those before the save did, and the count of updates has grown with each.
    const bool has_count = !tensors.empty() && tensors[0].is_cpu();
    merges_ = has_count ? static_cast<uint64_t>(tensors[0].const_data_ptr<double>()[kUpdatesSlot]) << 20U : 0;
  }

  /// What it is made of, without its data or its device. Several threads may call this at once.
  Recipe recipe() const {
    Recipe copy = draft_ ? *draft_ : states_.blueprint()->recipe();
    copy.device.reset();
    return copy;
  }

  /// For `outer` to build on. It gets a state of its own, so this one must have no data to lose.
  Recipe recipe_for(std::string_view outer) const {
    TORCH_CHECK_VALUE(!holds_data_, outer, ": metric must be new or reset, got a ", class_name(), " with data");
    Recipe placed = recipe();
    placed.device = draft_ ? draft_->device : states_.named_device();
    return placed;
  }

 protected:
  bool holds_data() const { return holds_data_; }
  bool is_sealed() const { return is_sealed_; }

  /// Becomes what the recipe says, without data.
  void rebuild(Recipe recipe) const {
    states_ = States(std::move(recipe));
    draft_.reset();
  }

  /// The recipe, to be changed. The metric follows it at its next use, so that many changes cost one rebuild.
  Recipe& draft() {
    if (!draft_ || draft_.use_count() > 1) draft_ = std::make_shared<Recipe>(recipe_for(states_.class_name()));
    return *draft_;
  }

  /// The same for a wrapper. A member added later would not be wrapped, so none can be.
  void wrap(Recipe recipe) {
    rebuild(std::move(recipe));
    is_sealed_ = true;
  }

  /// The leading arguments that the members take.
  [[gnu::always_inline]] Inputs used(const std::array<const Input*, 4>& given) const {
    const size_t count = blueprint().recipe().arguments().size();
    const size_t needed = !given[3]->is_absent() ? 4 : !given[2]->is_absent() ? 3 : 2;
    if (count < needed || count > given.size()) refuse_arguments(needed);
    return Inputs(given).first(count);
  }

  void apply(Inputs inputs, Action action, Preview preview = {}) {
    states().apply(inputs, action, preview);
    if (action == Action::update) holds_data_ = is_sealed_ = true;
  }

  /// The batch counts only once `convert` has made its result.
  template <class Convert = std::identity>
  auto forward_results(Inputs inputs, const Convert& convert = {}) {
    expect_results_on_device("forward");
    std::decay_t<std::invoke_result_t<Convert, Results>> result;
    apply(inputs, Action::update, [&](std::span<const StateView> batches) {
      const PlainMode plain;
      result = convert(blueprint().on_device(batches, device()));
    });
    return result;
  }

 private:
  [[gnu::always_inline]] States& states() const {
    if (draft_ || states_.is_empty()) [[unlikely]]
      catch_up();
    return states_;
  }

  /// Follows the draft, or starts anew after a move.
  [[gnu::cold, gnu::noinline]] void catch_up() const {
    draft_ ? rebuild(*draft_) : states_.start(states_.named_device());
  }

  [[noreturn, gnu::cold]] void refuse_arguments(size_t given) const {
    const std::vector<std::string>& arguments = blueprint().recipe().arguments();
    TORCH_CHECK(!arguments.empty(), class_name(), ": update needs a member, got none: call add first");
    TORCH_CHECK_VALUE(arguments.size() < given, class_name(), ": update needs the inputs by name");
    C10_THROW_ERROR(ValueError, c10::str(class_name(), ": update takes (", c10::Join(", ", arguments), "), got ", given,
                                         " arguments"));
  }

  void expect_results_on_device(const char* call) const {
    TORCH_CHECK(!keeps_samples(), *blueprint().sample_keeper(), ": ", call,
                " needs state of a fixed size, got a metric that keeps samples; use compute_async()");
    TORCH_CHECK(
        computes_on_device(), *blueprint().host_reader(), ": ", call,
        " needs a result that a device can find without waiting, got one that needs the host; use compute_async()");
  }

  static std::vector<at::Tensor*> values_of(std::vector<StateView>& views) {
    std::vector<at::Tensor*> values;
    values.reserve(views.size());
    for (StateView& view : views) values.push_back(&view.values);
    return values;
  }

  mutable States states_;
  mutable CopiedOnMove<std::shared_ptr<Recipe>> draft_;
  uint64_t merges_ = 0;      // that shuffled resamples
  bool holds_data_ = false;  // since the last reset
  bool is_sealed_ = false;
};

}  // namespace syncless::detail
