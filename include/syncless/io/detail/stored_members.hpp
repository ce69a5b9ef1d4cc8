// Records where each member of a collection has its state, so that another collection can find it in a checkpoint.
//
// The words of a stored member start with a checksum of its classes and options. Then, for each metric inside it, come
// the index of its group's tensor, the size of a row in that, the group's number of kept fields, and the slot of each
// of its own fields.
#pragma once

#include "syncless/detail/runtime/metric_impl.hpp"
#include "syncless/io/checkpoint.hpp"
#include "syncless/io/detail/checkpoint_format.hpp"

namespace syncless::detail {

inline std::vector<StoredMember> stored_members(const MetricLayout& layout) {
  const MetricSpec& spec = layout.spec();
  std::vector<StoredMember> stored;
  if (spec.class_name != "MetricCollection") return stored;
  std::vector<uint64_t> first_tensors{0};
  for (const StatisticSet& set : layout.sets())
    first_tensors.push_back(first_tensors.back() + 1 + set.layout->kept_buffers());
  for (const MetricSpec::Output& output : spec.outputs) {
    std::vector<uint64_t> words{output.checksum};
    for (size_t i = output.first_member; i < output.first_member + output.members; ++i) {
      const StatisticSet& set = layout.sets()[layout.set_of(i)];
      words[0] = checksum(spelled(set.layout->recency.window) + ' ' + spelled(set.layout->recency.decay), words[0]);
      if (set.layout->recency.counts_samples) words[0] = checksum("samples", words[0]);
      words.insert(words.end(), {first_tensors[layout.set_of(i)], static_cast<uint64_t>(set.layout->size),
                                 set.layout->kept_widths.size()});
      const std::span<const int64_t> slots = set.slots(layout.entry_of(i));
      words.insert(words.end(), slots.begin(), slots.end());
    }
    stored.push_back({output.name, std::move(words)});
  }
  return stored;
}

/// The state of one metric among stored tensors. It checks every index, since they may come from a file.
class StoredMetric {
 public:
  /// Takes its words from the front of `words`.
  StoredMetric(std::span<const at::Tensor> tensors, std::span<const uint64_t>& words, size_t fields, int64_t rows)
      : first_(words[0]),
        row_size_(words[1]),
        kept_fields_(words[2]),
        slots_(words.subspan(3, fields)),
        tensors_(tensors) {
    words = words.subspan(3 + fields);
    expect(first_ < tensors.size() && kept_fields_ < tensors.size() && tensors[first_].scalar_type() == at::kDouble &&
           tensors[first_].numel() % rows == 0 && static_cast<uint64_t>(tensors[first_].numel() / rows) == row_size_);
    rows_ = tensors[first_].view({rows, static_cast<int64_t>(row_size_)});
  }

  /// Returns the counts of updates, and those of samples if `clock_slot` says that there are any.
  at::Tensor counts(int64_t clock_slot) const { return columns(kUpdatesSlot, clock_slot + 1 - kUpdatesSlot); }
  at::Tensor values(size_t field, int64_t size) const { return columns(slots_[field], size); }

  /// Returns the index of one of the tensors that a kept field is stored as.
  size_t buffer(size_t field, size_t nth) const {
    const size_t index = first_ + 1 + nth * kept_fields_ + slots_[field];
    expect(slots_[field] < kept_fields_ && index < tensors_.size());
    return index;
  }

 private:
  static void expect(bool holds) {
    TORCH_CHECK_VALUE(holds, "MetricCollection: the checkpoint is damaged: a member lies outside its tensors");
  }

  at::Tensor columns(uint64_t first, int64_t count) const {
    expect(first <= row_size_ && static_cast<uint64_t>(count) <= row_size_ - first);
    return rows_.narrow(1, static_cast<int64_t>(first), count);
  }

  uint64_t first_;
  uint64_t row_size_;
  uint64_t kept_fields_;
  std::span<const uint64_t> slots_;
  std::span<const at::Tensor> tensors_;
  at::Tensor rows_;
};

/// Copies the state of a member from stored tensors to those of `layout`. Both sequences of words have one length.
inline void copy_member(const MetricLayout& layout, const MetricSpec::Output& output,
                        std::span<const at::Tensor> theirs, std::span<const uint64_t> their_words,
                        std::span<at::Tensor> ours, std::span<const uint64_t> our_words) {
  for (size_t i = output.first_member; i < output.first_member + output.members; ++i) {
    const std::vector<FieldSpec>& fields = layout.entry_of(i).statistic->fields();
    const StateLayout& state = *layout.sets()[layout.set_of(i)].layout;
    const StoredMetric from(theirs, their_words, fields.size(), state.rows());
    const StoredMetric to(ours, our_words, fields.size(), state.rows());
    to.counts(state.clock_slot).copy_(from.counts(state.clock_slot));
    for (size_t field = 0; field < fields.size(); ++field) {
      if (fields[field].kind != FieldSpec::Kind::kept) {
        to.values(field, fields[field].size()).copy_(from.values(field, fields[field].size()));
        continue;
      }
      for (int64_t nth = 0; nth < state.buffers_per_field(); ++nth)
        ours[to.buffer(field, nth)] = theirs[from.buffer(field, nth)];
    }
  }
}

inline LoadedMembers load_stored_members(AnyMetric& collection, const Checkpoint& checkpoint) {
  const MetricLayout& layout = collection.impl().metric_layout();
  LoadedMembers report;
  if (checkpoint.description == layout.description()) {
    collection.load_stored_tensors(checkpoint.tensors);
    for (const MetricSpec::Output& output : layout.spec().outputs) report.loaded.push_back(output.name);
    return report;
  }
  TORCH_CHECK_VALUE(!checkpoint.members.empty(),
                    "MetricCollection: the checkpoint must list the members of a collection, got one that does not. If "
                    "version 0.1.0 wrote it, load it into the collection that it came from, and save it again");
  std::map<std::string_view, std::span<const uint64_t>> unused;
  for (const auto& [name, words] : checkpoint.members) unused.emplace(name, words);

  const PlainMode plain;
  std::vector<at::Tensor> tensors = MetricState(collection.impl().spec()).tensors(/*key=*/0);
  const MetricSpec::Output* output = layout.spec().outputs.data();
  for (const auto& [name, words] : stored_members(layout)) {
    const auto found = unused.find(name);
    const bool matches = found != unused.end() && found->second.size() == words.size() && found->second[0] == words[0];
    (matches ? report.loaded : report.missing).push_back(name);
    if (matches) {
      copy_member(layout, *output, checkpoint.tensors, found->second.subspan(1), tensors, std::span(words).subspan(1));
      unused.erase(found);
    }
    ++output;
  }
  TORCH_CHECK_VALUE(
      !report.loaded.empty(),
      "MetricCollection: the checkpoint must have a member with the name, class and options of one of ours, got none");
  for (const auto& [name, words] : unused) report.unexpected.emplace_back(name);
  collection.load_stored_tensors(tensors);
  return report;
}

}  // namespace syncless::detail
