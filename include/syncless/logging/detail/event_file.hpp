// Writes a logger's rows as the events of a TensorBoard run. The numbers of the fields are those of TensorBoard's
// event.proto, summary.proto, histogram.proto and tensor.proto.
#pragma once

#include <ATen/ops/stack.h>

#include <chrono>
#include <numeric>

#include "syncless/logging/detail/log_file.hpp"
#include "syncless/logging/detail/protobuf.hpp"
#include "syncless/logging/detail/row.hpp"

namespace syncless::detail {

/// Returns a `Summary.Value` that has only its tag.
inline Message summary_value(std::string_view tag) { return Message().bytes(1, printable(tag)); }

inline Message tensor_value(std::string_view tag, std::string_view plugin, const Message& plugin_data,
                            const Message& tensor) {
  const Message metadata = Message().message(1, Message().bytes(1, plugin).message(2, plugin_data));
  return summary_value(tag).message(8, tensor).message(9, metadata);
}

/// TensorBoard reads a text as Markdown, so this makes it a block of code, which is shown as it is.
inline Message text_value(std::string_view tag, std::string_view text) {
  constexpr int kString = 7;
  std::string block = "    ";
  for_each_character(text, [&](char32_t code, std::string_view bytes) {
    block += code == '\n' ? "\n    " : code == '\t' ? "\t" : printable(bytes);
  });
  return tensor_value(tag, "text", {}, Message().integer(1, kString).message(2, {}).bytes(8, block));
}

/// TensorBoard takes `min` and `max` for the outer edges of the bins that are not empty.
inline Message histogram_value(const Chart& chart) {
  const double* const counts = chart.values[0].const_data_ptr<double>();
  const double* const edges = chart.values[1].const_data_ptr<double>();
  int64_t first = 0;
  int64_t end = chart.values[0].numel();
  while (end > 1 && counts[end - 1] == 0) --end;
  while (first + 1 < end && counts[first] == 0) ++first;
  Message histogram;
  histogram.float64(1, edges[first])
      .float64(2, edges[end])
      .float64(3, std::accumulate(counts + first, counts + end, 0.0));
  histogram.bytes(6, raw_bytes(edges + first + 1, end - first)).bytes(7, raw_bytes(counts + first, end - first));
  return summary_value(chart.name).message(5, histogram);
}

inline Message curve_value(const Chart& chart) {
  constexpr int kFloat = 1;
  std::vector<at::Tensor> rows = chart.values;
  for (const at::Tensor& wrong : {chart.values[1], chart.values[3]})  // These give the precision and the recall.
    rows.push_back((rows[0] / (rows[0] + wrong)).nan_to_num(0));
  const at::Tensor table = at::stack(rows).to(at::kFloat);
  Message shape;
  for (const int64_t size : table.sizes()) shape.message(2, Message().integer(1, size));
  const std::string_view numbers = raw_bytes(table.const_data_ptr<float>(), table.numel());
  return tensor_value(chart.name, "pr_curves", Message().integer(2, table.size(1)),
                      Message().integer(1, kFloat).message(2, shape).bytes(5, numbers));
}

/// Each logger writes a new file, because TensorBoard cannot read past a record that a killed run has torn.
class EventFile : public LogOutput {
 public:
  explicit EventFile(const std::filesystem::path& folder) : file_(folder / new_name(folder)) {
    file_.append(record_of(Message().float64(1, static_cast<double>(seconds_now())).bytes(3, "brain.Event:2")));
  }

  void write(const LogRow& row, size_t written) override {
    Message summary;
    std::set<std::string_view> charted;
    for (const Chart& chart : row.charts) {
      charted.insert(chart.results.begin(), chart.results.end());
      if (!chart.values.empty())
        summary.message(1, chart.kind == Chart::Kind::histogram ? histogram_value(chart) : curve_value(chart));
    }
    for (const LoggedValue& value : std::span(row.values).subspan(written)) {
      if (value.is_text()) summary.message(1, text_value(value.name, value.text));
      if (value.is_text() || charted.contains(value.name) || !fits(value, "tensorboard")) continue;
      for (int64_t i = 0; i < value.numbers.numel(); ++i)
        summary.message(1, summary_value(value.name_of(i)).float32(2, static_cast<float>(value.number(i))));
    }
    const auto event = [&] { return Message().float64(1, row.seconds).integer(2, row.step); };
    // The start of a session makes TensorBoard forget what earlier files hold from this step on.
    constexpr int kStart = 1;
    const std::string start = has_started_ ? "" : record_of(event().message(7, Message().integer(1, kStart)));
    file_.append(start + record_of(event().message(5, summary)));
    has_started_ = true;
  }

 private:
  static int64_t seconds_now() { return std::chrono::system_clock::to_time_t(std::chrono::system_clock::now()); }

  /// TensorBoard reads files in the order of their names, so the time in this one is later than that in any other.
  static std::string new_name(const std::filesystem::path& folder) {
    const std::string start = "events.out.tfevents.";
    int64_t seconds = seconds_now();
    std::error_code is_missing;
    for (const auto& entry : std::filesystem::directory_iterator(folder, is_missing)) {
      const std::string name = entry.path().filename();
      uint32_t theirs = 0;
      if (name.starts_with(start)) std::from_chars(name.data() + start.size(), name.data() + name.size(), theirs);
      seconds = std::max(seconds, int64_t{theirs} + 1);
    }
    std::array<char, 256> host{};
    gethostname(host.data(), host.size() - 1);
    return start + std::to_string(seconds) + '.' + host.data() + '.' + std::to_string(getpid()) + ".0";
  }

  LogFile file_;
  bool has_started_ = false;
};

}  // namespace syncless::detail
