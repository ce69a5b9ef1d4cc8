#include "command/data/table.hpp"

#include <fnmatch.h>
#include <strings.h>

#include <ranges>

#include "command/data/arrays.hpp"
#include "command/data/csv.hpp"
#include "command/errors.hpp"
#include "syncless/registry/detail/nearest.hpp"

namespace syncless::command {
namespace {

using OpenTable = std::unique_ptr<Table> (*)(const std::filesystem::path&, const std::vector<Field>&,
                                             const ReadOptions&);

template <Arrays (*List)(const std::filesystem::path&)>
std::unique_ptr<Table> open_listed(const std::filesystem::path& path, const std::vector<Field>& fields,
                                   const ReadOptions& /*options*/) {
  return open_arrays(List(path), fields);
}

constexpr auto kFormats = std::to_array<std::pair<std::string_view, OpenTable>>({
    {".csv", open_csv},
    {".tsv", open_csv},
    {".txt", open_csv},
    {".npy", open_listed<list_npy>},
    {".npz", open_listed<list_npz>},
    {".safetensors", open_listed<list_safetensors>},
    {".pt", open_listed<list_torch_file>},
    {".pth", open_listed<list_torch_file>},
});

OpenTable opener_of(const std::filesystem::path& path) {
  for (const auto& [extension, open] : kFormats) {
    if (detail::is_same_in_any_case(extension, path.extension().string())) return open;
  }
  return nullptr;
}

}  // namespace

std::vector<size_t> chosen_names(const std::vector<std::string>& names, const Field& field) {
  std::vector<size_t> chosen;
  const auto choose = [&](const auto& matches) {
    const size_t before = chosen.size();
    for (size_t i = 0; i < names.size(); ++i) {
      if (matches(names[i])) chosen.push_back(i);
    }
    return chosen.size() > before;
  };
  const auto choose_one = [&](const std::string& wanted) {
    const size_t before = chosen.size();
    if (!choose([&](const std::string& name) { return name == wanted; }))
      choose([&](const std::string& name) { return strcasecmp(name.c_str(), wanted.c_str()) == 0; });
    if (chosen.size() > before + 1) fail("the name ", excerpt(wanted), " must be used once, got it twice");
    return chosen.size() > before;
  };
  if (choose_one(field.name)) return chosen;
  for (const auto item : std::views::split(field.name, ',')) {
    const std::string pattern(item.begin(), item.end());
    const auto fits = [&](const std::string& name) { return fnmatch(pattern.c_str(), name.c_str(), 0) == 0; };
    if (!choose_one(pattern) && !choose(fits)) return {};
  }
  return chosen;
}

std::string no_such_name(const std::vector<std::string>& names, const Field& field, std::string_view noun) {
  constexpr size_t kMostListed = 20;
  std::vector<std::string> listed;
  for (const std::string& name : names | std::views::take(kMostListed)) listed.push_back(excerpt(name));
  return c10::str("there is no ", noun, ' ', excerpt(field.name), " among ", c10::Join(", ", listed),
                  names.size() > kMostListed ? " and more" : "", ". Choose one with ", field.option);
}

bool is_missing(std::string_view text) {
  constexpr auto kSpellings = std::to_array<std::string_view>({"", "NA", "N/A", "#N/A", "<NA>", "null", "None"});
  return std::ranges::any_of(kSpellings, [&](auto spelling) { return detail::is_same_in_any_case(text, spelling); });
}

bool has_known_format(const std::filesystem::path& path) { return opener_of(path) != nullptr; }

std::unique_ptr<Table> open_table(const std::filesystem::path& path, const std::vector<Field>& fields,
                                  const ReadOptions& options) {
  if (!std::filesystem::is_regular_file(path))
    fail(std::filesystem::exists(path) ? "it must be a regular file" : "there is no such file");
  const OpenTable open = opener_of(path);
  if (open == nullptr) {
    const auto extensions = std::views::keys(kFormats);
    fail("its name must end in one of ", c10::Join(", ", std::vector(extensions.begin(), extensions.end())));
  }
  std::unique_ptr<Table> table = open(path, fields, options);
  table->origin.path = path;
  return table;
}

}  // namespace syncless::command
