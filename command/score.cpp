// The subcommand `score`, which scores saved predictions.
#include "command/job.hpp"
#include "command/subcommands.hpp"

namespace syncless::command {
namespace {

struct ScoreOptions : JobOptions {
  std::string preds = "preds";
};

void score(const ScoreOptions& options) {
  Job job(options, {.option = "--preds", .name = options.preds, .kind = Field::Kind::classes, .may_be_scores = true});
  const auto preds_of = [](const Piece& piece) { return piece.fields[0].toTensor(); };
  const auto score_all = [&] {
    MetricCollection metrics = job.metrics().all;
    while (const std::optional<Piece> piece = job.data().next()) {
      // Parsing takes far longer than one update, and libtorch's idle threads would spin on the cores that it needs.
      if (job.data().has_threads() && options.bootstrap.resamples == 0) at::set_num_threads(1);
      update(metrics, job.batch_of(*piece, preds_of(*piece)));
      job.break_down(*piece, preds_of(*piece));
    }
    at::set_num_threads(options.read.threads);
    return Outcome{metrics.compute()};
  };
  job.run(score_all, std::nullopt, preds_of);
}

}  // namespace

void add_score(CLI::App& app) {
  const auto options = std::make_shared<ScoreOptions>();
  CLI::App& subcommand = *app.add_subcommand("score", "Score saved predictions");
  subcommand.add_option("--preds", options->preds, "The predictions")->type_name("NAME");
  options->add_to(subcommand);
  subcommand.callback([options] { score(*options); });
}

}  // namespace syncless::command
