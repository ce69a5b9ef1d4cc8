// The statistic of every text metric. A scorer gives each sample a row of numbers, and the state is their weighted sum.
#pragma once

#include <ATen/EmptyTensor.h>

#include "syncless/detail/engine/serial_loop.hpp"
#include "syncless/detail/statistics/kept_values.hpp"
#include "syncless/metrics/text/detail/tokenizer.hpp"

namespace syncless::detail::text {

inline constexpr int64_t kLongestText = 1 << 20;
/// Limits the texts of a scorer that keeps part of the table of distances, or that fills it one cell at a time.
inline constexpr int64_t kLongestAligned = 1 << 17;
/// Limits the ids of a sample, or the bytes of its strings, with one more for each reference.
inline constexpr int64_t kLargestSample = 1 << 26;
inline constexpr int64_t kMostOrders = 32;

/// Returns zeros in float64 on the host. It skips the dispatcher, which takes longer than scoring a sentence.
inline at::Tensor host_zeros(at::IntArrayRef shape) {
  at::Tensor zeros = at::detail::empty_cpu(shape, at::kDouble);
  std::fill_n(zeros.mutable_data_ptr<double>(), zeros.numel(), 0);
  return zeros;
}

class TextStatistic;

/// The parts of an input that stands for strings. Only programs that pass strings contain the class that implements it.
class Strings : public std::vector<Input> {
 public:
  virtual ~Strings() = default;

  /// Says that a statistic will ask for its rows. All that have said so are scored in one pass over the strings.
  virtual void announce(const TextStatistic& statistic) const = 0;
  /// Returns a row for each sample, on the host.
  virtual at::Tensor rows_of(const TextStatistic& statistic) const = 0;
};

/// Says what a scorer takes and gives.
struct Scoring {
  std::string_view kind;
  std::vector<Tokenizer> tokenizers;  ///< The scorer gets a sample in the form that each of these gives.
  int entries;
  bool keeps_each = false;  ///< Says whether the last entry of every sample is kept, in place of the sums.
  bool takes_several_references = true;
  int64_t longest = kLongestText;
};

class TextStatistic : public Statistic {
 public:
  const Scoring& scoring() const { return scoring_; }

  virtual int64_t bytes(const Extent& extent) const = 0;
  /// Scores one sample on the host.
  virtual void score(const Sample* forms, Arena arena, double* row) const = 0;

  void check(const Call& call) const override {
    const Strings* const strings = strings_of(call);
    strings != nullptr ? strings->announce(*this) : check_ids(call);
    call.expect_weight_by_sample();
    if (keeps_samples()) call.expect_mask();
  }

  std::vector<int64_t> weight_shape(const Call& call) const override { return call.shape_of_samples(); }

  /// Adds the rows, and then the fault of each sample.
  void extend(const Call& call, const Temporaries& temporaries) const override {
    const int64_t samples = call[kPreds].sizes()[0];
    const Strings* const strings = strings_of(call);
    const auto [rows, faults] = strings != nullptr ? std::pair(strings->rows_of(*this), host_zeros({samples}))
                                                   : rows_of_ids(call, device_of_loops(temporaries.device));
    if (keeps_samples()) each_->extend(temporaries, at::kDouble, {samples});
    for (const at::Tensor& each : {keeps_samples() ? rows.select(1, -1).contiguous() : rows, faults})
      temporaries.add(each.device() == temporaries.device ? each : moved(each, temporaries.device));
  }

  void accumulate(Pass& pass) const override {
    const int rows = pass.temporary(keeps_samples() ? 2 : 0);
    if (keeps_samples()) {
      pass.use_part(rows);
      each_->add(pass, pass.value(rows));
    } else {
      pass.use_rows(1, NanScope::row, rows);
      pass.add_to_cell(sums_, 0, class_index(), pass.value(rows));
      pass.count(weight_);
    }
    const Number fault = pass.value(rows + 1);
    const bool is_nan_bad = nan_strategy().replacement() || nan_strategy().mode() == NanStrategy::disable;
    pass.flag_row(bad_id_, fault >= static_cast<int>(is_nan_bad ? IdRows::kNan : IdRows::kNotWhole));
    if (!is_nan_bad) pass.mark_undefined(fault == static_cast<int>(IdRows::kNan));
  }

  /// Returns the sums and their weight, or else what `MaskedValues` keeps.
  NamedTensors read(const FieldValues& fields) const {
    return each_ ? each_->read(fields) : NamedTensors{{"sums", fields[sums_][0]}, {"weight", fields[weight_]}};
  }

 protected:
  template <class Options>
  TextStatistic(std::string_view metric, const Options& options, Scoring scoring)
      : Statistic(metric, options.nan_strategy, "text " + std::string(scoring.kind)),
        scoring_(std::move(scoring)),
        special_{std::max<int64_t>(special_id("ignore_index", options.ignore_index, INT64_MIN), -1),
                 special_id("end_index", options.end_index), special_id("blank_index", options.blank_index),
                 special_id("word_delimiter", options.word_delimiter)} {
    for (const Tokenizer& tokenizer : scoring_.tokenizers) identify("tokenizer", tokenizer.description());
    identify("keeps each", scoring_.keeps_each);
    use_temporaries();
    use_parts(typeid(Strings));
    if (scoring_.keeps_each) {
      each_ = MaskedValues{kept({}), kept({}, at::kChar)};
    } else {
      sums_ = table("sums", 1, scoring_.entries);
      weight_ = sum("weight");
    }
  }

  virtual void score_ids(const IdBatch& batch, at::Device device) const = 0;

 private:
  static const Strings* strings_of(const Call& call) { return static_cast<const Strings*>(call[kPreds].parts()); }

  int64_t special_id(const char* option, std::optional<int64_t> id, int64_t least = 0) {
    TORCH_CHECK_VALUE(id.value_or(0) >= least, metric_name(), ": ", option, " must be at least 0, got ", *id);
    identify(option, id);
    return id.value_or(-1);
  }

  void check_ids(const Call& call) const {
    for (const int input : {kPreds, kTarget}) call.expect_given(input);
    const at::IntArrayRef preds = call[kPreds].sizes();
    const at::IntArrayRef target = call[kTarget].sizes();
    TORCH_CHECK_VALUE(preds.size() == 2, call.metric, ": preds must be token ids of the shape [samples, tokens], got ",
                      preds, preds.size() == 3 ? ". Take the argmax of scores first" : "");
    const bool has_references =
        target.size() == 3 && (scoring_.takes_several_references ? target[1] > 0 : target[1] == 1);
    TORCH_CHECK_VALUE((target.size() == 2 || has_references) && target[0] == preds[0], call.metric,
                      ": target must have the shape [", preds[0], ", tokens]",
                      scoring_.takes_several_references ? c10::str(" or [", preds[0], ", references, tokens]") : "",
                      ", got ", target);
    expect_count(call.metric, "the tokens in a row of preds", preds[1], 0, scoring_.longest);
    expect_count(call.metric, "the tokens in a row of target", target.back(), 0, scoring_.longest);
    expect_count(call.metric, "the tokens of a sample",
                 preds[1] + (has_references ? target[1] : 1) * (target.back() + 1), 0, kLargestSample);
    TORCH_CHECK_VALUE(scoring_.tokenizers.size() == 1 || special_.delimiter >= 0, call.metric,
                      ": token ids need a word_delimiter, or n_word_order = 0, got neither");
  }

  std::pair<at::Tensor, at::Tensor> rows_of_ids(const Call& call, at::Device device) const {
    const auto readable = [&](const at::Tensor& ids) {
      return ids.to(device, ids.is_floating_point() ? at::kDouble : at::kLong).contiguous();
    };
    const auto rows_in = [](const at::Tensor& ids) {
      return IdRows{ids.const_data_ptr(), static_cast<int>(ids.size(-1)), ids.is_floating_point()};
    };
    const at::Tensor preds = readable(call[kPreds].tensor());
    const at::Tensor target = readable(call[kTarget].tensor());
    IdBatch batch{};
    batch.preds = rows_in(preds);
    batch.target = rows_in(target);
    batch.references = target.dim() == 3 ? static_cast<int>(target.size(1)) : 1;
    batch.samples = preds.size(0);
    batch.special = special_;
    for (const Tokenizer& tokenizer : scoring_.tokenizers) batch.units[batch.forms++] = tokenizer.unit();
    const Extent extent{preds.size(1), target.size(-1), batch.references + 1, batch.total(), batch.total() + 2};
    batch.bytes_of_worker = (batch.own_bytes() + bytes(extent) + 7) / 8 * 8;
    // A GPU has a worker for each sample, as far as this much memory allows.
    constexpr int64_t kMostBytes = 1 << 28;
    const int64_t most_workers = device.is_cpu() ? 1 : std::max<int64_t>(1, kMostBytes / batch.bytes_of_worker);
    batch.workers = std::min<int64_t>(batch.samples, most_workers);
    batch.entries = scoring_.entries;

    const at::TensorOptions doubles = at::TensorOptions(device).dtype(at::kDouble);
    const at::Tensor memory = at::empty({batch.workers * batch.bytes_of_worker}, doubles.dtype(at::kByte));
    const at::Tensor rows = at::empty({batch.samples, batch.entries}, doubles);
    const at::Tensor faults = at::empty({batch.samples}, doubles);
    batch.memory = static_cast<char*>(memory.mutable_data_ptr());
    batch.rows = rows.mutable_data_ptr<double>();
    batch.faults = faults.mutable_data_ptr<double>();
    score_ids(batch, device);
    return {rows, faults};
  }

  Scoring scoring_;
  SpecialIds special_;
  Field sums_;
  Field weight_;
  std::optional<MaskedValues> each_;
  BadValue bad_id_ = bad_value("token ids must be whole numbers", "Give integer tensors, with negative ids as padding");
};

}  // namespace syncless::detail::text
