#include "command/job.hpp"

#include "command/bad_values.hpp"
#include "command/errors.hpp"
#include "command/plots.hpp"

namespace syncless::command {
namespace {

/// Describes an argument of `update`, whose name is also that of an option and the default name of its column.
struct Argument {
  const char* name;
  Field::Kind kind;
  const char* help;
};

constexpr auto kArguments = std::to_array<Argument>({
    {"target", Field::Kind::classes, "The true values"},
    {"weight", Field::Kind::numbers, "The weights. By default an array called weight, if any. Pass '' for none"},
    {"indexes", Field::Kind::labels, "The query of each item, for retrieval metrics"},
    {"groups", Field::Kind::numbers, "The number of each sample's group, for fairness metrics"},
    {"real", Field::Kind::numbers, "Whether each sample is real, for FrechetInceptionDistance"},
});

/// Warns of groups that are probably one, such as "north" and "North.", or "1" and "1.0".
void warn_of_similar_groups(const std::vector<GroupResults>& groups) {
  std::unordered_map<std::string, std::string_view> seen;
  for (const GroupResults& group : groups) {
    std::string key = CLI::detail::to_lower(group.name);
    key.resize(key.size() - (key.ends_with(".0") ? 2 : key.ends_with('.') ? 1 : 0));
    const auto [similar, is_new] = seen.emplace(key, group.name);
    if (!is_new)
      return print_message("warning",
                           excerpt(similar->second) + " and " + excerpt(group.name) + " are separate groups");
  }
}

}  // namespace

void JobOptions::add_to(CLI::App& subcommand) {
  subcommand
      .add_option("files,--data", files, "CSV, .npy, .npz, .safetensors or .pt files, which are read one after another")
      ->type_name("FILE");
  add_metric_option(subcommand, metrics);
  for (const Argument& argument : kArguments)
    subcommand.add_option(std::string("--") + argument.name, columns[argument.name], argument.help)->type_name("NAME");
  subcommand.add_option("--group-by", group_by, "Also score the samples of each value of this")->type_name("NAME");
  subcommand.add_option("--classes", read.classes, "The names of the classes 0, 1 and so on, as in cat,dog")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("LIST");
  subcommand.add_flag("--skip-missing", read.skip_missing, "Leave out samples with a value that is empty, NA or NaN");
  subcommand.add_flag("--no-header", read.no_header,
                      "The CSV has no header, and its columns are called 1, 2 and so on");
  subcommand.add_flag("--decimal-comma", read.decimal_comma, "The CSV writes a half as 0,5");
  bootstrap.add_to(subcommand);
  subcommand.add_option("--plot", plot, "Draw curves and confusion matrices as SVG files here")->type_name("FOLDER");
  report.add_to(subcommand);
  subcommand.footer(
      "A NAME is a column or an array, a list such as a,b,c, a pattern such as 'p_*', or another FILE or FILE:NAME.");
}

Job::Job(const JobOptions& options, Field first)
    : options_(options),
      metrics_(explaining("--metric: ", [&] { return Metrics(options.metrics); })),
      breakdown_(metrics_, options.bootstrap),
      fields_(make_fields(std::move(first))),
      data_(reopen()) {
  if (!options.plot) return;
  if (std::ranges::all_of(metrics_.chosen, [](const auto& metric) { return metric.plot == ChosenMetric::Plot::none; }))
    fail("--plot needs a curve or a confusion matrix among the metrics, such as BinaryROC, got none");
  explaining("--plot: ", [&] { std::filesystem::create_directories(*options.plot); });
}

std::vector<Field> Job::make_fields(Field first) const {
  for (const auto& [argument, column] : options_.columns) {
    if (column && std::ranges::count(metrics_.arguments, argument) == 0)
      fail("--", argument, " has no use, because the metrics take ", c10::Join(", ", metrics_.arguments));
  }
  std::vector<Field> fields{std::move(first)};
  for (const std::string& argument : metrics_.arguments | std::views::drop(1)) {
    const std::optional<std::string>& column = options_.columns.at(argument);
    fields.push_back({.option = "--" + argument,
                      .name = column.value_or(argument),
                      .kind = std::ranges::find(kArguments, argument, &Argument::name)->kind,
                      .is_optional = argument == "weight" && column.value_or("").empty()});
  }
  if (options_.group_by) {
    constexpr int64_t kMostPlotted = 100;
    const int64_t most = options_.plot ? std::min(kMostPlotted, breakdown_.most_groups()) : breakdown_.most_groups();
    fields.push_back(
        {.option = "--group-by", .name = *options_.group_by, .kind = Field::Kind::labels, .most_labels = most});
  }
  return fields;
}

Batch Job::batch_of(const Piece& piece, const at::Tensor& preds) const {
  Batch batch{preds};
  for (size_t i = 1; i < metrics_.arguments.size(); ++i) {
    if (!piece.fields[i].isNone()) batch[i] = piece.fields[i].toTensor().to(preds.device());
  }
  return batch;
}

void Job::break_down(const Piece& piece, const at::Tensor& preds) {
  // Without groups and resamples, only the samples are counted, and nothing is copied to the device.
  const bool is_needed = options_.group_by || options_.bootstrap.resamples > 0;
  breakdown_.update(is_needed ? batch_of(piece, preds) : Batch(), piece.size(),
                    options_.group_by ? piece.fields.back().toTensor() : at::Tensor());
}

void Job::run(c10::function_ref<Outcome()> score_all, std::optional<int64_t> size,
              c10::function_ref<at::Tensor(const Piece&)> predict) {
  const auto replay = [&](int64_t update) -> Replay {
    const auto data = std::make_shared<Dataset>(reopen());
    Piece piece;
    for (int64_t i = 0; i < update; ++i) piece = data->next(size).value();
    return {batch_of(piece, predict(piece)), [=, this](size_t argument, int64_t sample) {
              const bool is_output = fields_[argument].kind == Field::Kind::inputs;
              return data->where(piece, argument, sample) + (is_output ? ", in the output of the model" : "");
            }};
  };
  Warnings warnings;
  Outcome outcome;
  try {
    outcome = score_all();
  } catch (const c10::Error& error) {
    const std::string placed = with_place(error.msg(), metrics_, replay);
    fail(placed == error.msg() ? data_.paths() + ": " : "", placed);
  }
  // The groups and the resamples would only repeat these warnings.
  for (const std::string& warning : std::vector(warnings.messages))
    print_message("warning", with_place(warning, metrics_, replay));
  finish(outcome);
}

void Job::finish(const Outcome& outcome) const {
  const std::vector<GroupResults> groups = breakdown_.by_group(data_.labels(fields_.size() - 1));
  warn_of_similar_groups(groups);
  if (options_.plot)
    explaining("--plot: ",
               [&] { write_plots(*options_.plot, metrics_, outcome.metrics, groups, options_.read.classes); });
  std::vector<Results::Entry> entries;
  for (const Results::Entry& entry : outcome.metrics) {
    if (!options_.plot || !metrics_.owner_of(entry.first).is_curve()) entries.push_back(entry);
  }
  const Results summary =
      breakdown_.summary(Results(entries, std::bind_front(&Results::class_names, &outcome.metrics)), groups,
                         /*row_for_each_group=*/options_.report.format == "table");
  entries.assign(summary.begin(), summary.end());
  for (const auto& [name, value] : outcome.timings) entries.emplace_back("timing." + name, value);
  report(Results(entries, std::bind_front(&Results::class_names, &summary)), options_.report);
}

}  // namespace syncless::command
