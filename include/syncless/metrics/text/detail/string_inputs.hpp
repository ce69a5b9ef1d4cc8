// Declares how strings become the inputs of an update. It needs no Unicode library, so `syncless::compiled` needs none.
#pragma once

#include <memory>
#include <ranges>
#include <string>

#include "syncless/core/any_metric.hpp"

namespace syncless::detail::text {

/// The functions of a Unicode library that the tokenizers call.
struct Unicode {
  int32_t (*lower)(int32_t code);
  int32_t (*upper)(int32_t code);
  const char* (*category)(int32_t code);  ///< It returns two letters, such as "Lu".
  std::string (*to_nfkc)(std::string_view text);
};

template <class T>
concept String = std::convertible_to<const T&, std::string_view>;

/// A range whose items outlive a loop over it, or are only views.
template <class T>
concept LastingRange =
    std::ranges::input_range<const T> && (std::is_lvalue_reference_v<std::ranges::range_reference_t<const T>> ||
                                          std::ranges::borrowed_range<std::ranges::range_reference_t<const T>>);

template <class T>
concept StringOrStrings = String<T> || (LastingRange<T> && String<std::ranges::range_value_t<const T>>);

template <class T>
concept References = StringOrStrings<T> || (LastingRange<T> && StringOrStrings<std::ranges::range_value_t<const T>>);

/// Views the strings of one argument, of which each sample has some.
struct StringLists {
  template <StringOrStrings T>
  void add_sample(const T& given) {
    if constexpr (String<T>) {
      strings.emplace_back(given);
    } else {
      for (const auto& each : given) strings.emplace_back(each);
    }
    starts.push_back(strings.size());
  }

  /// If `is_one_sample`, a list of strings belongs to one sample, and not to one each.
  template <References T>
  StringLists(const T& given, bool is_one_sample) {
    if constexpr (String<T>) {
      add_sample(given);
    } else if (is_one_sample && StringOrStrings<T>) {
      if constexpr (StringOrStrings<T>) add_sample(given);
    } else {
      for (const auto& each : given) add_sample(each);
    }
  }

  size_t samples() const { return starts.size() - 1; }

  std::vector<std::string_view> strings;
  std::vector<size_t> starts{0};  ///< They say where each sample starts, and then where the last one ends.
};

/// An input that stands for both arguments of an update, and what it points to.
struct StringInput {
  std::shared_ptr<const void> strings;
  Input input;
};

/// Throws unless every member of the metric takes strings. The input is on the device of the weight or the metric.
SYNCLESS_API StringInput input_for(const AnyMetric& metric, StringLists preds, StringLists target, const Weight& weight,
                                   const Unicode& unicode);

}  // namespace syncless::detail::text
