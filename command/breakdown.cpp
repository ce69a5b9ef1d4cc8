#include "command/breakdown.hpp"

#include <ATen/ops/empty_like.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/scalar_tensor.h>
#include <ATen/ops/stack.h>

#include <numeric>

#include "command/errors.hpp"
#include "syncless/eval/evaluate.hpp"
#include "syncless/registry/detail/parse.hpp"
#include "syncless/wrappers/detail/group_summary.hpp"

namespace syncless::command {
namespace {

/// The samples of a batch, sorted by their groups.
struct GroupOrder {
  explicit GroupOrder(const at::Tensor& groups) : order(at::empty_like(groups, at::MemoryFormat::Contiguous)) {
    const at::Tensor dense = groups.contiguous();
    const std::span numbers(dense.const_data_ptr<int64_t>(), dense.numel());
    starts.resize(std::ranges::max(numbers) + 2);
    for (const int64_t number : numbers) ++starts[number + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    std::vector<int64_t> next = starts;
    auto* const sorted = order.mutable_data_ptr<int64_t>();
    for (int64_t i = 0; i < std::ssize(numbers); ++i) sorted[next[numbers[i]]++] = i;
  }

  at::Tensor order;
  std::vector<int64_t> starts;  ///< Group `g` lies from `starts[g]` up to `starts[g + 1]` in the order.
};

/// Collects the entries of a report, with the names of their groups or classes.
class SummaryBuilder {
 public:
  SummaryBuilder(const std::vector<GroupResults>& groups, bool row_for_each_group)
      : row_for_each_group_(row_for_each_group) {
    for (const GroupResults& group : groups) groups_.push_back(group.name);
  }

  void add(const std::string& name, const at::Tensor& values, std::span<const std::string> classes) {
    entries_.emplace_back(name, values);
    if (classes.empty()) return;
    // Equal names share their memory, so that a table prints them once.
    labels_[name] = lists_->emplace(classes.begin(), classes.end()).first.operator->();
  }

  /// Results can name only their last dimension, so groups with several numbers get an entry each.
  void add_by_group(const std::string& name, const at::Tensor& values, std::span<const std::string> classes) {
    if (values.dim() == 1 && !row_for_each_group_) return add(name, values, groups_);
    for (int64_t i = 0; i < values.size(0); ++i) add(name + '[' + groups_[i] + ']', values[i], classes);
  }

  Results finish() && {
    return Results(std::move(entries_), [lists = lists_, labels = std::move(labels_)](std::string_view name) {
      const auto found = labels.find(name);
      return found == labels.end() ? std::span<const std::string>() : std::span(*found->second);
    });
  }

 private:
  using Labels = std::vector<std::string>;

  bool row_for_each_group_;
  Labels groups_;
  std::vector<Results::Entry> entries_;
  std::shared_ptr<std::set<Labels>> lists_ = std::make_shared<std::set<Labels>>();
  std::map<std::string, const Labels*, std::less<>> labels_;
};

/// Returns a result as it is if there are no groups, and otherwise its five forms. `of_group` gives it for one group.
detail::NamedTensors forms_of(const std::string& name, const at::Tensor& overall,
                              const std::vector<GroupResults>& groups,
                              c10::function_ref<at::Tensor(const GroupResults&)> of_group) {
  if (groups.empty()) return {{name, overall}};
  std::vector<at::Tensor> each;
  for (const GroupResults& group : groups) {
    each.push_back(of_group(group));
    if (each.back().sizes() != overall.sizes())
      fail("--group-by: ", excerpt(name), " must have one shape in all groups, got ", overall.sizes(), " overall and ",
           each.back().sizes(), " for ", excerpt(group.name), ". Give a curve thresholds, or draw it with --plot");
  }
  return detail::group_summary(name, overall, at::stack(each), at::ones({std::ssize(each)}, at::kBool));
}

}  // namespace

void BootstrapOptions::add_to(CLI::App& subcommand) {
  CLI::Option* const count =
      subcommand.add_option("--bootstrap", resamples, "Give confidence intervals from this many resamples")
          ->check(CLI::Range(int64_t{2}, BootStrapper::kMaxBootstraps));
  subcommand.add_option("--confidence", confidence, "The level of the intervals")->capture_default_str()->needs(count);
  subcommand.add_option("--seed", seed, "The seed of the resamples")->capture_default_str()->needs(count);
}

Breakdown::Breakdown(const Metrics& metrics, const BootstrapOptions& bootstrap)
    : metrics_(metrics), bootstrap_(bootstrap) {
  if (!(bootstrap.confidence > 0 && bootstrap.confidence < 1))
    fail("--confidence must be between 0 and 1, got ", bootstrap.confidence);
  if (bootstrap.resamples > 0 && std::ranges::count(metrics.arguments, "indexes") > 0)
    fail("--bootstrap must draw whole queries, so give each a row of its own and set dense=true");
  resamples_ = explaining("--bootstrap: ", [&] { return make_resamples(0); });
}

std::optional<Resamples> Breakdown::make_resamples(uint64_t stream) const {
  if (bootstrap_.resamples == 0 || !metrics_.without_curves) return std::nullopt;
  return Resamples(*metrics_.without_curves, bootstrap_.resamples, stream << 32U | bootstrap_.seed);
}

int64_t Breakdown::most_groups() const {
  constexpr int64_t kMostCopies = 1 << 18;
  const int64_t values = std::max<int64_t>(1, metrics_.all.impl().metric_layout().size().values);
  return std::min(kMostCopies / std::ssize(metrics_.chosen), detail::StateSize::kMostValues / values) /
         (bootstrap_.resamples + 1);
}

void Breakdown::Group::add(const Batch& batch, const MetricCollection& empty) {
  if (metrics) return command::update(*metrics, batch);
  constexpr size_t kBytesOfTensorObject = 400;
  constexpr size_t kMostWaitingBytes = 60'000;
  waiting.push_back(with_each_tensor(batch, [&](const at::Tensor& tensor) {
    waiting_bytes += kBytesOfTensorObject + tensor.nbytes();
    return tensor.clone();
  }));
  if (waiting_bytes <= kMostWaitingBytes) return;
  metrics = empty;
  for (const Batch& earlier : std::exchange(waiting, {})) command::update(*metrics, earlier);
}

void Breakdown::update(Resamples::Feed feed, int64_t samples) {
  samples_ += samples;
  if (resamples_) resamples_->update(feed);
}

void Breakdown::update(const Batch& batch, int64_t samples, const at::Tensor& groups) {
  samples_ += samples;
  if (resamples_) resamples_->update(batch);
  if (!groups.defined()) return;
  const GroupOrder by_group(groups);
  const Batch sorted = with_each_tensor(batch, [&](const at::Tensor& tensor) {
    if (tensor.dim() == 0 || tensor.size(0) != groups.size(0))
      fail("--group-by needs the ", groups.size(0), " samples of a batch in dimension 0, got the shape ",
           tensor.sizes());
    return tensor.index_select(0, by_group.order.to(tensor.device()));
  });
  for (size_t number = 0; number + 1 < by_group.starts.size(); ++number) {
    const int64_t first = by_group.starts[number];
    const int64_t count = by_group.starts[number + 1] - first;
    if (count == 0) continue;
    Group& group = groups_[number];
    if (group.samples == 0) group.resamples = make_resamples(number + 1);
    const Batch part =
        with_each_tensor(sorted, [&](const at::Tensor& tensor) { return tensor.narrow(0, first, count); });
    group.add(part, metrics_.all);
    if (group.resamples) group.resamples->update(part);
    group.samples += count;
  }
}

std::vector<GroupResults> Breakdown::by_group(const std::vector<std::string>& names) const {
  std::vector<GroupResults> all;
  all.reserve(groups_.size());
  MetricCollection shared = metrics_.all;
  for (const auto& [number, group] : groups_) {
    const auto compute = [&] {
      if (group.metrics) return group.metrics->compute();
      shared.reset();
      for (const Batch& batch : group.waiting) command::update(shared, batch);
      return shared.compute();
    };
    all.push_back({names[number], explaining("group " + excerpt(names[number]) + ": ", compute), number});
  }
  std::ranges::sort(all, {}, [](const GroupResults& group) {
    return std::pair(detail::Spelling<int64_t>::parse(group.name), std::string_view(group.name));
  });
  return all;
}

Results Breakdown::summary(const Results& overall, const std::vector<GroupResults>& groups,
                           bool row_for_each_group) const {
  std::map<std::string, at::Tensor> drawn;
  std::map<size_t, std::map<std::string, at::Tensor>> drawn_by_group;
  if (resamples_) {
    drawn = resamples_->results();
    for (const auto& [number, group] : groups_) drawn_by_group[number] = group.resamples->results();
  }

  SummaryBuilder builder(groups, row_for_each_group);
  const auto add = [&](const std::string& name, const detail::NamedTensors& forms, const detail::NamedTensors& draws) {
    const std::span<const std::string> classes = overall.class_names(name);
    for (size_t i = 0; i < forms.size(); ++i) {
      const bool has_groups = forms[i].first == name + ".by_group";
      const auto add_entry = has_groups ? &SummaryBuilder::add_by_group : &SummaryBuilder::add;
      (builder.*add_entry)(forms[i].first, forms[i].second, classes);
      if (draws.empty()) continue;
      for (const auto& [end, sign] : {std::pair(".lower", -1), std::pair(".upper", 1)}) {
        const at::Tensor bound =
            draws[i].second.nanquantile((1 + sign * bootstrap_.confidence) / 2, has_groups ? 1 : 0);
        (builder.*add_entry)(forms[i].first + end, bound, classes);
      }
    }
  };
  for (const auto& [name, values] : overall) {
    const auto result_of = [&](const GroupResults& group) { return group.results[name]; };
    const auto draws_of = [&](const GroupResults& group) { return drawn_by_group.at(group.number).at(name); };
    add(name, forms_of(name, values, groups, result_of),
        drawn.contains(name) ? forms_of(name, drawn.at(name), groups, draws_of) : detail::NamedTensors());
  }
  const auto samples_of = [&](const GroupResults& group) {
    return at::scalar_tensor(groups_.at(group.number).samples, at::kDouble);
  };
  add("samples", forms_of("samples", at::scalar_tensor(samples_, at::kDouble), groups, samples_of), {});
  return std::move(builder).finish();
}

}  // namespace syncless::command
