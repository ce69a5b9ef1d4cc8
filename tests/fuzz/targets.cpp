#include "fuzz/targets.hpp"

#include <ATen/ATen.h>

#include <syncless/detail/runtime/metric_impl.hpp>
#include <syncless/io/detail/checkpoint_format.hpp>
#include <syncless/registry.hpp>

namespace fuzzing {

namespace sl = syncless;

/// Larger ones are valid, but slow.
constexpr int64_t kMostValues = 5000;

std::string_view take_until(std::string_view& text, std::string_view end) {
  const std::string_view taken = text.substr(0, text.find(end));
  text.remove_prefix(std::min(text.size(), taken.size() + end.size()));
  return taken;
}

/// Returns whether it ran.
bool is_accepted(const std::string& metric, const std::function<void()>& action) {
  try {
    action();
    return true;
  } catch (const c10::Error& error) {
    if (!error.msg().starts_with(metric) && !error.msg().starts_with("make_metric")) throw;
    return false;
  }
}

/// Every metric takes one of these forms, if its classes, labels or outputs are three.
void feed(const std::string& name, sl::Metric& metric) {
  const auto spread = [](at::IntArrayRef shape) {
    return at::arange(c10::multiply_integers(shape), at::kDouble).mul(0.618).frac().view(shape);
  };
  const at::Tensor labels = spread({4}).mul(2).to(at::kLong);
  const at::Tensor rows = spread({4, 3});
  const at::Tensor images = spread({1, 3, 12, 12});
  const std::vector<std::array<sl::Input, 3>> forms{{rows},
                                                    {rows, labels},
                                                    {rows, rows.gt(0.5)},
                                                    {spread({4}), labels},
                                                    {spread({4}), labels, labels},
                                                    {labels, labels},
                                                    {images, images},
                                                    {images},
                                                    {spread({1, 2, 4}), spread({1, 2, 4})},
                                                    {spread({2, 3, 2}), spread({2, 3, 2})}};
  for (const auto& form : forms) {
    if (is_accepted(name, [&] { metric.update(form[0], form[1], form[2]); })) return;
  }
}

std::string changed_checkpoint(const sl::Metric& metric, std::string_view changes) {
  std::vector<at::Tensor> tensors;
  for (const at::Tensor& tensor : metric.stored_tensors()) tensors.push_back(tensor.clone());
  for (; changes.size() >= 12; changes.remove_prefix(12)) {
    const auto byte = [&](size_t i) { return static_cast<uint8_t>(changes[i]); };
    at::Tensor& tensor = tensors[byte(0) % tensors.size()];
    const int64_t place = byte(2) + 256 * byte(3);
    const auto value = sl::detail::read_as<double, double>(changes.data() + 4);
    if (byte(1) % 8 == 0) {
      tensor = at::constant_pad_nd(tensor, {0, place % 16}).slice(0, place / 16 % 16).clone();
    } else if (byte(1) % 8 == 1) {
      tensor = tensor.nan_to_num().clamp(-100, 100).to(sl::detail::kStoredDtypes[place % 3]);
    } else if (byte(1) % 8 == 2 && place % 2 == 0) {
      tensors.push_back(tensors.back().clone());
    } else if (tensor.numel() > 0 && tensor.is_floating_point()) {
      tensor[place % tensor.numel()].copy_(at::scalar_tensor(value, at::kDouble));
    } else if (tensor.numel() > 0) {
      tensor[place % tensor.numel()] = static_cast<int8_t>(byte(4));
    }
  }
  const sl::detail::CheckpointWriter writer({metric.description(), tensors});
  std::string bytes;
  for (const std::string_view piece : writer.pieces()) bytes += piece;
  return bytes;
}

struct Quiet : c10::WarningHandler {
  void process(const c10::Warning& /*warning*/) override {}
  c10::WarningUtils::WarningHandlerGuard guard{this};
};

}  // namespace fuzzing

void fuzz(std::string_view bytes) {
  using namespace fuzzing;
  const Quiet quiet;
  std::string_view text = take_until(bytes, "\n\n");
  const std::string name(take_until(text, "\n"));
  std::map<std::string, std::string> options;
  while (!text.empty()) {
    std::string_view line = take_until(text, "\n");
    const std::string option(take_until(line, "="));
    options[option] = line;
  }
  std::optional<sl::Metric> metric;
  if (!is_accepted(name, [&] { metric = sl::make_metric(name, options); })) return;
  const sl::detail::StateLayout& layout = *metric->impl().metric_layout().sets()[0].layout;
  if (layout.rows() * layout.size + c10::sum_integers(layout.kept_widths) > kMostValues) return;
  if (options.contains("max_k") && options["max_k"].size() > 4) return;
  feed(name, *metric);
  is_accepted(name, [&] { metric->results(); });
  if (bytes.empty()) return;

  const std::string file = bytes.starts_with("SYNC") ? std::string(bytes) : changed_checkpoint(*metric, bytes);
  const char* next = file.data();
  const auto read = [&](void* into, size_t count) { std::memcpy(into, std::exchange(next, next + count), count); };
  sl::detail::CheckpointReader reader(metric->class_name() + ": file", file.size(), read);
  if (!is_accepted(name, [&] { metric->load_stored_tensors(reader.read(metric->description()).tensors); })) return;
  is_accepted(name, [&] { metric->results(); });
  feed(name, *metric);
  metric->merge(*metric);
  is_accepted(name, [&] { metric->results(); });
}
