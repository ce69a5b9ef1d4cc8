/// \file
/// Lets the text metrics take UTF-8 strings. A program that includes it links utf8proc, as `syncless::strings` does.
#pragma once

#include <utf8proc.h>

#include <cstdlib>

#include "syncless/metrics/text/detail/string_inputs.hpp"

namespace syncless {
namespace detail::text {

inline std::string to_nfkc(std::string_view text) {
  utf8proc_uint8_t* mapped = nullptr;
  const utf8proc_ssize_t size =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &mapped,
                   static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_COMPAT));
  const std::unique_ptr<void, void (*)(void*)> owner(mapped, std::free);
  TORCH_CHECK(size >= 0, "syncless: a text cannot be normalized: ", utf8proc_errmsg(size));
  return {reinterpret_cast<const char*>(mapped), static_cast<size_t>(size)};
}

}  // namespace detail::text

/// \private `forward` calls this.
template <detail::text::StringOrStrings Preds, detail::text::References Target>
detail::text::StringInput input_of_strings(const AnyMetric& metric, const Preds& preds, const Target& target,
                                           const Weight& weight) {
  using namespace detail::text;
  return input_for(metric, StringLists(preds, false), StringLists(target, String<Preds>), weight,
                   {utf8proc_tolower, utf8proc_toupper, utf8proc_category_string, to_nfkc});
}

/// \private `AnyMetric::update` and `prepare` call this.
template <detail::text::StringOrStrings Preds, detail::text::References Target>
void feed_structs(AnyMetric& metric, const Preds& preds, const Target& target, const Weight& weight, bool counts) {
  const auto [strings, input] = input_of_strings(metric, preds, target, weight);
  counts ? metric.update(input, input, weight) : metric.prepare(input, input, weight);
}

}  // namespace syncless

#include SYNCLESS_DEFINITIONS("syncless/metrics/text/strings.ipp")
