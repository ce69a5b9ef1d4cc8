// The subcommands `list` and `describe`. They read the doc comments of the headers, which are built into the program.
#include "command/errors.hpp"
#include "command/subcommands.hpp"
#include "syncless/registry.hpp"
#include "syncless/registry/detail/doc_comments.hpp"
#include "syncless/registry/detail/nearest.hpp"

/// The text of the public headers of all metrics. CMake writes the file that defines it.
extern const char* const kMetricHeaders;

namespace syncless::command {
namespace {

const detail::DocComments& comments() {
  static const detail::DocComments all(kMetricHeaders);
  return all;
}

void print_wrapped(std::string_view text, size_t indent) {
  constexpr size_t kWidth = 100;
  std::string line;
  for (const auto word : std::views::split(text, ' ')) {
    if (!line.empty() && indent + line.size() + word.size() >= kWidth)
      std::cout << std::string(indent, ' ') << std::exchange(line, "") << '\n';
    (line += line.empty() ? "" : " ") += std::string_view(word);
  }
  std::cout << std::string(indent, ' ') << line << '\n';
}

void describe(const std::string& metric) {
  const std::vector<std::string> names = metric_names();
  if (!std::ranges::contains(names, metric))
    fail("the name must be one of `syncless list`, ", detail::got_and_nearest(metric, names));
  std::cout << metric << "\n\n";
  for (const std::string& paragraph : comments().lines_of(metric).at(0).paragraphs) {
    print_wrapped(paragraph, 0);
    std::cout << '\n';
  }
  std::cout << "Options, with their defaults:\n";
  for (const detail::DocumentedOption& option : comments().options_of(metric)) {
    std::cout << "  " << option.name << '=' << option.default_value << '\n';
    for (const std::string& paragraph : option.paragraphs) print_wrapped(paragraph, 6);
    for (const auto& [choice, meaning] : option.choices) print_wrapped(c10::str(choice, ": ", meaning), 8);
  }
}

void list(std::string_view word) {
  const std::vector<std::string> names = metric_names();
  const size_t width = std::ranges::max(names | std::views::transform(&std::string::size));
  for (const std::string& name : names) {
    const std::string text = comments().lines_of(name).at(0).paragraphs.at(0);
    const std::string line =
        name + std::string(width + 2 - name.size(), ' ') + text.substr(0, std::min(text.find(". "), text.size()) + 1);
    if (CLI::detail::to_lower(line).contains(CLI::detail::to_lower(std::string(word)))) std::cout << line << '\n';
  }
}

}  // namespace

void add_list(CLI::App& app) {
  const auto word = std::make_shared<std::string>();
  CLI::App& subcommand = *app.add_subcommand("list", "List the metrics");
  subcommand.add_option("word", *word, "List only the lines with this word");
  subcommand.callback([word] { list(*word); });
}

void add_describe(CLI::App& app) {
  const auto metrics = std::make_shared<std::vector<std::string>>();
  CLI::App& subcommand = *app.add_subcommand("describe", "Explain a metric and its options");
  subcommand.add_option("metric", *metrics, "A name from `syncless list`, or several")->required();
  subcommand.callback([metrics] {
    for (const std::string& metric : *metrics) {
      if (&metric != metrics->data()) std::cout << '\n';
      describe(metric);
    }
  });
}

}  // namespace syncless::command
