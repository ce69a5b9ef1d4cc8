// Reads the doc comments of the public headers, for the command's `describe` and the classes of the Python package.
#pragma once

#include "syncless/registry/detail/parse.hpp"

namespace syncless::detail {

/// A line of code in a header, with the doc comment above or after it. Examples are left out.
struct Declaration {
  std::string code;
  std::vector<std::string> paragraphs;
};

struct DocumentedOption {
  std::string name;
  std::string type;
  std::string default_value;  ///< It is spelled as `make_metric` takes it, or is "(required)".
  std::vector<std::string> paragraphs;
  std::vector<std::pair<std::string, std::string>> choices = {};  ///< These are an enum's names and their meanings.
};

/// Finds classes and their options in the text of headers that clang-format has laid out.
class DocComments {
 public:
  explicit DocComments(std::string_view headers) {
    std::vector<std::string> paragraphs{""};
    bool is_example = false;
    for (const auto text : std::views::split(headers, '\n')) {
      const std::string_view line(text.begin(), text.end());
      const size_t mark = std::min(line.find("///"), line.size());
      const std::string_view code = trimmed(line.substr(0, mark));
      const std::string_view comment = trimmed(line.substr(mark), "/< ");
      if (comment.starts_with("```")) {
        is_example = !is_example;
      } else if (!is_example && !comment.empty()) {
        (paragraphs.back() += paragraphs.back().empty() ? "" : " ") += comment;
      } else if (!is_example && mark < line.size()) {
        paragraphs.emplace_back();
      }
      if (code.empty() || code.starts_with("template <")) continue;
      std::erase(paragraphs, "");
      all_.push_back({std::string(code), std::exchange(paragraphs, {""})});
    }
  }

  /// Returns the lines of a class, struct or enum, from the one that names it. It returns none for an unknown name.
  std::vector<Declaration> lines_of(const std::string& name) const {
    const auto first = std::ranges::find_if(all_, [&, word = ' ' + name + ' '](const Declaration& line) {
      const std::string& code = line.code;
      return (code.starts_with("struct") || code.starts_with("class") || code.starts_with("enum")) &&
             code.find(word) < code.find_first_of(":{");
    });
    return {first, std::ranges::find(first, all_.end(), "};", &Declaration::code)};
  }

  /// Returns the options of a metric or wrapper, in their order.
  std::vector<DocumentedOption> options_of(const std::string& name) const {
    std::vector<DocumentedOption> options;
    for (const Declaration& member : lines_of(options_type_of(name))) {
      const std::string declared = member.code.substr(0, member.code.find(" = "));
      if (declared == member.code) continue;
      const std::string type = declared.substr(0, declared.rfind(' '));
      options.push_back({declared.substr(type.size() + 1), type, spelled_default(between(member.code, " = ", ";")),
                         member.paragraphs});
      // The choices of a `NanStrategy` are an enum inside it.
      const std::vector<Declaration> choices = lines_of(type == "NanStrategy" ? "Mode" : type);
      for (size_t i = 1; i < choices.size() && choices[0].code.starts_with("enum"); ++i)
        options.back().choices.emplace_back(trimmed(choices[i].code, ","), c10::Join(" ", choices[i].paragraphs));
    }
    return options;
  }

 private:
  static std::string between(std::string_view text, std::string_view before, std::string_view after) {
    text.remove_prefix(text.find(before) + before.size());
    return std::string(text.substr(0, text.find(after)));
  }

  std::string options_type_of(const std::string& name) const {
    for (const Declaration& line : lines_of(name)) {
      if (line.code.starts_with("SYNCLESS_METRIC(")) return between(line.code, ", ", ")");
      if (line.code.starts_with("using Options = ")) return between(line.code, " = ", ";");
    }
    C10_THROW_ERROR(ValueError, name + ": the headers do not name its options");
  }

  static std::string spelled_default(const std::string& value) {
    if (value == "kRequired") return "(required)";
    if (value == "std::nullopt" || value == "{}") return "None";
    if (value.find("::") != std::string::npos) return between(value, "::", ";");
    if (!value.starts_with('{')) return value;
    std::string list = '[' + between(value, "{", "}") + ']';
    std::erase_if(list, [](char c) { return c == ' ' || c == '"'; });
    return list;
  }

  std::vector<Declaration> all_;
};

}  // namespace syncless::detail
