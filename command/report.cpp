#include "command/report.hpp"

#include "command/errors.hpp"
#include "syncless/detail/text/formats.hpp"
#include "syncless/io/reports.hpp"
#include "syncless/registry/detail/nearest.hpp"
#include "syncless/registry/detail/parse.hpp"

namespace syncless::command {
namespace {

/// Adds a line for each number that the threshold names and that misses it. The numbers are named as in CSV.
void check(const Threshold& threshold, const Results& results, std::vector<std::string>& missed) {
  const std::string all_of = threshold.name + '[';
  std::vector<std::string> others = results.names();
  bool is_found = false;
  for (const auto& [name, tensor] : results) {
    if (!all_of.starts_with(name + '[') && !name.starts_with(all_of)) continue;
    const at::Tensor values = tensor.contiguous();
    for (int64_t i = 0; i < values.numel(); ++i) {
      const std::string number = name + detail::index_text(i, values.sizes(), results.class_names(name));
      if (number != threshold.name && !number.starts_with(all_of)) {
        others.push_back(number);
        continue;
      }
      is_found = true;
      const double value = values.const_data_ptr<double>()[i];
      if (!threshold.is_met_by(value))
        missed.push_back(c10::str(detail::printable(number), " must be ", threshold.relation, ' ',
                                  detail::exact_number(threshold.limit), ", got ", detail::exact_number(value)));
    }
  }
  if (!is_found) fail("--require must name a reported number, ", detail::got_and_nearest(threshold.name, others));
}

}  // namespace

Threshold::Threshold(const std::string& text) {
  const size_t sign = std::min(text.find_last_of("<>"), text.size());
  name = detail::trimmed(std::string_view(text).substr(0, sign));
  relation = text.substr(sign, text.substr(sign).find('=') == 1 ? 2 : 1);
  const auto number =
      detail::Spelling<double>::parse(detail::trimmed(std::string_view(text).substr(sign + relation.size())));
  if (name.empty() || !number || std::isnan(*number))
    fail("--require must be a name, one of >=, >, <= and <, and a number, got ", excerpt(text),
         ". Put it in quotes, because a shell takes < and > for itself");
  limit = *number;
}

bool Threshold::is_met_by(double value) const {
  return (relation[0] == '>' ? value > limit : value < limit) || (relation.ends_with('=') && value == limit);
}

void ReportOptions::add_to(CLI::App& subcommand) {
  subcommand.add_option("--format", format, "How the results are printed")
      ->capture_default_str()
      ->check(CLI::IsMember({"table", "json", "csv"}));
  const auto add_thresholds = [this](const std::vector<std::string>& texts) {
    for (const std::string& text : texts) thresholds.emplace_back(text);
  };
  subcommand
      .add_option_function<std::vector<std::string>>(
          "--require", add_thresholds,
          "Exit with 1 unless a result meets this, as in 'auroc.min>=0.8'. Repeat for more")
      ->allow_extra_args(false)
      ->type_name("CONDITION");
}

void report(const Results& results, const ReportOptions& options) {
  if (options.format == "table") std::cout << results;
  if (options.format == "json") write_json_line(std::cout, results);
  if (options.format == "csv") CsvWriter(std::cout).write(results);
  check_thresholds(results, options);
}

void check_thresholds(const Results& results, const ReportOptions& options) {
  std::vector<std::string> missed;
  for (const Threshold& threshold : options.thresholds) check(threshold, results, missed);
  if (!missed.empty()) throw MissedThresholds{std::move(missed)};
}

}  // namespace syncless::command
