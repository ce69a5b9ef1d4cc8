// The subcommands `list` and `describe`. They read the doc comments of the headers, which are built into the program.
#include "command/errors.hpp"
#include "command/subcommands.hpp"
#include "syncless/registry.hpp"
#include "syncless/registry/detail/nearest.hpp"
#include "syncless/registry/detail/parse.hpp"

/// The text of the public headers of all metrics. CMake writes the file that defines it.
extern const char* const kMetricHeaders;

namespace syncless::command {
namespace {

/// A line of code in a header, with the doc comment above or after it.
struct Declaration {
  std::string_view code;
  std::vector<std::string> paragraphs;
};

using Declarations = std::span<const Declaration>;

std::vector<Declaration> read_declarations() {
  std::vector<Declaration> all;
  std::vector<std::string> paragraphs{""};
  bool is_example = false;
  for (const auto text : std::views::split(std::string_view(kMetricHeaders), '\n')) {
    const std::string_view line(text);
    const size_t mark = std::min(line.find("///"), line.size());
    const std::string_view code = detail::trimmed(line.substr(0, mark));
    const std::string_view comment = detail::trimmed(line.substr(mark), "/< ");
    if (comment.starts_with("```")) {
      is_example = !is_example;
    } else if (!is_example && !comment.empty()) {
      (paragraphs.back() += paragraphs.back().empty() ? "" : " ") += comment;
    } else if (!is_example && mark < line.size()) {
      paragraphs.emplace_back();
    }
    if (code.empty()) continue;
    std::erase(paragraphs, "");
    all.push_back({code, std::exchange(paragraphs, {""})});
  }
  return all;
}

/// Returns the declarations from the first that starts with `start` on.
Declarations starting_at(const std::string& start) {
  static const std::vector<Declaration> all = read_declarations();
  return {std::ranges::find_if(all, [&](const Declaration& line) { return line.code.starts_with(start); }), all.end()};
}

/// Returns the lines inside the struct or enum whose declaration starts with `start`.
Declarations members_of(const std::string& start) {
  const Declarations rest = starting_at(start);
  if (rest.empty()) return rest;
  return {rest.begin() + 1, std::ranges::find(rest, "};", &Declaration::code)};
}

/// Returns the line that starts the class of a metric. The next one names its options.
Declarations class_of(const std::string& metric) {
  const Declarations rest = starting_at("SYNCLESS_METRIC(" + metric + ',');
  if (rest.empty()) fail("the name must be one of `syncless list`, ", detail::got_and_nearest(metric, metric_names()));
  return {rest.data() - 1, 2};
}

std::string_view between(std::string_view text, std::string_view before, std::string_view after) {
  text.remove_prefix(text.find(before) + before.size());
  return text.substr(0, text.find(after));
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

/// Spells a default value as `--metric` takes it.
std::string spelled_default(std::string_view value) {
  if (value == "kRequired") return "(required)";
  if (value == "std::nullopt" || value == "{}") return "None";
  if (value.contains("::")) return std::string(between(value, "::", ";"));
  if (!value.starts_with('{')) return std::string(value);
  std::string list = '[' + std::string(between(value, "{", "}")) + ']';
  std::erase_if(list, [](char c) { return c == ' ' || c == '"'; });
  return list;
}

void print_option(const Declaration& option) {
  const std::string_view declared = option.code.substr(0, option.code.find(" = "));
  const std::string type(declared.substr(0, declared.rfind(' ')));
  std::cout << "  " << declared.substr(type.size() + 1) << '=' << spelled_default(between(option.code, " = ", ";"))
            << '\n';
  for (const std::string& paragraph : option.paragraphs) print_wrapped(paragraph, 6);
  // The choices of a `NanStrategy` are an enum inside it.
  for (const Declaration& choice : members_of(type == "NanStrategy" ? "enum Mode :" : "enum class " + type + " :"))
    print_wrapped(c10::str(detail::trimmed(choice.code, ","), ": ", c10::Join(" ", choice.paragraphs)), 8);
}

void describe(const std::string& metric) {
  const Declarations lines = class_of(metric);
  std::cout << metric << "\n\n";
  for (const std::string& paragraph : lines[0].paragraphs) {
    print_wrapped(paragraph, 0);
    std::cout << '\n';
  }
  std::cout << "Options, with their defaults:\n";
  for (const Declaration& member : members_of(c10::str("struct ", between(lines[1].code, ", ", ")"), " {"))) {
    if (member.code.contains(" = ")) print_option(member);
  }
}

void list(std::string_view word) {
  const std::vector<std::string> names = metric_names();
  const size_t width = std::ranges::max(names | std::views::transform(&std::string::size));
  for (const std::string& name : names) {
    const std::string& text = class_of(name)[0].paragraphs.at(0);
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
