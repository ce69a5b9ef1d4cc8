// The base class of the metrics that compare texts.
#pragma once

#include "syncless/core/metric.hpp"

namespace syncless {

/// A metric of predicted texts and their references, which come as strings or as token ids.
///
/// Strings are UTF-8, and need the header `syncless/metrics/text/strings.hpp`. `preds` is a string or a range of them.
/// `target` has a string for each prediction, or a range of strings where a metric takes several references.
///
/// Token ids stay on their device, and `update` does not wait. `preds` is `[samples, tokens]`, and `target` is
/// `[samples, tokens]` or `[samples, references, tokens]`, with a number of tokens of its own. Negative ids are
/// padding, wherever they are. A reference that is all padding is absent, unless it is the first. With `blank_index`,
/// runs of equal ids in `preds` become one, and then blanks are dropped. Each id is one token, unless `word_delimiter`
/// is set. Options that change strings, such as `lowercase`, do not apply to ids.
///
/// The optional weight has one element for each sample.
class TextMetric : public Metric {
 public:
  using Metric::Metric;
  /// \private
  explicit TextMetric(const detail::MetricDefinition& definition) : Metric(definition, {"preds", "target"}) {}

 protected:
  using Parent = TextMetric;
};

}  // namespace syncless
