#include <ATen/ops/stack.h>

#include <set>

#include "syncless/detail/text/table.hpp"
#include "syncless/metrics/classification/detail/scorer.hpp"
#include "syncless/metrics/classification/report.hpp"

namespace syncless {
namespace detail {

/// Appends its index to a name that is already taken, because names become the keys of JSON and the columns of CSV.
inline std::vector<std::string> made_distinct(std::vector<std::string> names) {
  std::set<std::string> taken;
  for (size_t i = 0; i < names.size(); ++i) {
    while (!taken.insert(names[i]).second) names[i] += " (" + std::to_string(i) + ')';
  }
  return names;
}

template <class Options>
MetricDefinition define_report(std::string_view name, const Options& options) {
  ClassCounts counts(name, options);
  TORCH_CHECK_VALUE(
      options.class_names.empty() || static_cast<int64_t>(options.class_names.size()) == options.num_classes, name,
      ": class_names must have ", options.num_classes, " entries (num_classes), got ", options.class_names.size());
  expect_count(name, "digits", options.digits, 0, 17);
  const std::array scorers{Scorer(name, options, kPrecision), Scorer(name, options, kRecall),
                           Scorer(name, options, kFScore)};
  MetricDefinition definition = define(name, std::move(counts), [=](const Outcomes& o) -> NamedTensors {
    const auto means = [&](Average average) {
      std::vector<at::Tensor> each(scorers.size());
      for (size_t i = 0; i < scorers.size(); ++i) each[i] = AveragedScore(scorers[i], options, average)(o);
      return at::stack(each);
    };
    return {{"precision", scorers[0](o)},
            {"recall", scorers[1](o)},
            {"f1", scorers[2](o)},
            {"support", o.support()},
            {"accuracy", o.tp.sum() / o.support().sum()},
            {"macro_avg", means(Average::macro)},
            {"weighted_avg", means(Average::weighted)}};
  });
  if (options.class_names.empty()) return definition;
  const auto names = std::make_shared<const std::vector<std::string>>(made_distinct(options.class_names));
  for (const char* part : {"precision", "recall", "f1", "support"}) definition.class_names[part] = names;
  return definition;
}

}  // namespace detail

SYNCLESS_API std::ostream& operator<<(std::ostream& out, const Report& report) {
  const auto name = [&](int64_t c) {
    return report.class_names.empty() ? std::to_string(c) : detail::printable(report.class_names[c]);
  };
  const int64_t classes = report.support.numel();
  size_t name_width = std::max<size_t>(std::string("weighted avg").size(), report.digits);
  for (int64_t c = 0; c < classes; ++c) name_width = std::max(name_width, detail::width_of(name(c)));
  const auto line = [&](const std::string& label, const std::array<std::string, 4>& cells) {
    out << detail::padded_left(label, name_width) << ' ';
    for (const std::string& cell : cells) out << ' ' << detail::padded_left(cell, 9);
    out << '\n';
  };
  const auto at = [](const at::Tensor& x, int64_t i) { return x.view(-1)[i].item<double>(); };
  const auto score = [&](const at::Tensor& x, int64_t i) {
    return detail::format_fixed(at(x, i), static_cast<int>(report.digits));
  };

  line("", {"precision", "recall", "f1-score", "support"});
  out << '\n';
  for (int64_t c = 0; c < classes; ++c) {
    line(name(c), {score(report.precision, c), score(report.recall, c), score(report.f1, c),
                   detail::format_number(at(report.support, c))});
  }
  out << '\n';
  const std::string total = detail::format_number(at(report.support.sum(), 0));
  line("accuracy", {"", "", score(report.accuracy, 0), total});
  line("macro avg", {score(report.macro_avg, 0), score(report.macro_avg, 1), score(report.macro_avg, 2), total});
  line("weighted avg",
       {score(report.weighted_avg, 0), score(report.weighted_avg, 1), score(report.weighted_avg, 2), total});
  return out;
}

SYNCLESS_LAZY ClassificationReport::ClassificationReport(const Options& options)
    : TypedMetric(detail::define_report(kName, options)) {
  convert_by([names = options.class_names, digits = options.digits](Results all) {
    Report report = detail::result_as<Report>(std::move(all));
    report.class_names = names;
    report.digits = digits;
    return report;
  });
}

}  // namespace syncless
