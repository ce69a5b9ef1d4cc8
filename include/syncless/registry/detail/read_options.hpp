// Fills any metric's options from text.
#pragma once

#include "syncless/registry.hpp"
#include "syncless/registry/detail/nearest.hpp"
#include "syncless/registry/detail/parse.hpp"
#include "syncless/registry/detail/torchmetrics.hpp"

namespace syncless::detail {

/// Parses the given options one by one, and remembers their names so that it can refuse unknown ones.
class OptionReader {
 public:
  OptionReader(std::string_view metric, const OptionMap& given) : metric_(metric), given_(given) {}

  template <class T>
  void read(const std::string& name, T& option) {
    known_.emplace_back(name);
    const auto found = given_.find(name);
    if (found == given_.end()) return;
    std::optional<T> value = Spelling<T>::parse(trimmed(found->second));
    TORCH_CHECK_VALUE(value, metric_, ": ", name, " must be ", Spelling<T>::expected(), ", got \"",
                      printable(found->second), "\"");
    option = *std::move(value);
  }

  /// Throws if a given option was never read, unless it has no effect or is among `passed_over`.
  void refuse_unknown(std::span<const std::string_view> passed_over) const {
    for (const auto& [name, value] : given_) {
      if (has_no_effect(name, unquoted(trimmed(value))) || is_among(name, passed_over)) continue;
      TORCH_CHECK_VALUE(std::find(known_.begin(), known_.end(), name) != known_.end(), metric_,
                        ": an option must be one of ", c10::Join(", ", known_), ", ", got_and_nearest(name, known_));
    }
  }

 private:
  std::string_view metric_;
  const OptionMap& given_;
  std::vector<std::string> known_;
};

template <class Options>
Options read_options(std::string_view metric, const OptionMap& given, std::span<const std::string_view> passed_over) {
  Options options;
  OptionReader reader(metric, given);
  options.for_each_option([&](std::string_view name, auto& option) { reader.read(std::string(name), option); });
  reader.refuse_unknown(passed_over);
  return options;
}

}  // namespace syncless::detail
