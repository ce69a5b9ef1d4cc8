#include "command/bad_values.hpp"

#include "command/errors.hpp"
#include "syncless/detail/runtime/metric_impl.hpp"
#include "syncless/detail/text/formats.hpp"
#include "syncless/eval/evaluate.hpp"

namespace syncless::command {
namespace {

/// Returns whether the first samples of a batch cause an error or a warning that starts with `complaint`.
bool causes(std::string_view complaint, const Metrics& metrics, const Batch& batch, int64_t samples) {
  MetricCollection scores = metrics.all;
  update(scores, with_each_tensor(batch, [&](const at::Tensor& tensor) { return tensor.slice(0, 0, samples); }));
  Warnings seen;
  try {
    scores.impl().results(
        [&](const auto& metric, const auto& error) { seen.messages.push_back(metric + ": " + error); });
  } catch (const c10::Error&) {  // NOLINT(bugprone-empty-catch): a part of the data may have no result.
  }
  return std::ranges::any_of(seen.messages, [&](const std::string& message) { return message.starts_with(complaint); });
}

/// Returns the argument that a complaint names, or else the first that is NaN in a sample.
size_t blamed_argument(std::string_view complaint, const Metrics& metrics, const Batch& sample) {
  for (size_t i = 0; i < metrics.arguments.size(); ++i) {
    if (sample[i].defined() && complaint.contains(": " + metrics.arguments[i] + ' ')) return i;
  }
  for (size_t i = 0; i < metrics.arguments.size(); ++i) {
    if (sample[i].defined() && sample[i].isnan().any().item<bool>()) return i;
  }
  return 0;
}

std::string text_of(const at::Tensor& tensor) {
  constexpr int64_t kMostShown = 10;
  const at::Tensor values = tensor.flatten().slice(0, 0, kMostShown).to(at::kCPU, at::kDouble);
  std::vector<std::string> numbers(values.numel());
  for (int64_t i = 0; i < values.numel(); ++i) numbers[i] = detail::format_number(values[i].item<double>(), 8);
  return c10::Join(", ", numbers) + (tensor.numel() > kMostShown ? ", ..." : "");
}

}  // namespace

std::string with_place(const std::string& message, const Metrics& metrics, c10::function_ref<Replay(int64_t)> replay) {
  // The message is "COMPLAINT at 3 positions, first in update 7. REMEDY".
  constexpr std::string_view kUpdate = ", first in update ";
  const size_t update_at = message.rfind(kUpdate);
  if (update_at == std::string::npos) return message;
  const std::string complaint = message.substr(0, message.rfind(" at ", update_at));
  size_t digits = 0;
  const Replay again = replay(std::stoll(message.substr(update_at + kUpdate.size()), &digits));

  const auto has_rows = [&](const at::Tensor& tensor) {
    return !tensor.defined() || (tensor.dim() > 0 && tensor.size(0) == again.batch[0].size(0));
  };
  if (!std::ranges::all_of(again.batch, has_rows)) return message;
  const auto counts = std::views::iota(int64_t{1}, again.batch[0].size(0) + 1);
  const auto found = std::ranges::partition_point(
      counts, [&](int64_t count) { return !causes(complaint, metrics, again.batch, count); });
  if (found == counts.end()) return message;

  const Batch sample = with_each_tensor(again.batch, [&](const at::Tensor& tensor) { return tensor[*found - 1]; });
  const size_t argument = blamed_argument(complaint, metrics, sample);
  const std::string remedy = message.substr(update_at + kUpdate.size() + digits);
  return c10::str(again.where(argument, *found - 1), ": ", message.substr(0, update_at), ", first here with ",
                  text_of(sample[argument]), remedy.substr(0, remedy.find(" reset() ")));
}

}  // namespace syncless::command
