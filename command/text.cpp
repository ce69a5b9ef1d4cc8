// The subcommand `text`, which scores files of one sentence a line.
#include <fstream>

#include "command/breakdown.hpp"
#include "command/errors.hpp"
#include "command/report.hpp"
#include "command/subcommands.hpp"
#include "syncless/detail/runtime/metric_impl.hpp"
#include "syncless/metrics/text/bleu.hpp"
#include "syncless/metrics/text/detail/strings/code_points.hpp"
#include "syncless/metrics/text/strings.hpp"

namespace syncless::command {
namespace {

struct TextOptions {
  std::string preds;
  std::vector<std::string> references;
  std::vector<std::vector<std::string>> metrics;
  BootstrapOptions bootstrap;
  ReportOptions report;
};

class LineFile {
 public:
  explicit LineFile(const std::string& path) : path_(path), file_(path, std::ios::binary) {
    if (!file_) fail(path, ": ", std::strerror(errno));
  }

  const std::string& path() const { return path_; }

  /// Returns the next line without its LF or CRLF, or nothing at the end of the file.
  std::optional<std::string> next() {
    std::string line;
    if (!std::getline(file_, line)) {
      if (file_.bad()) fail(path_, ": it cannot be read: ", std::strerror(errno));
      return std::nullopt;
    }
    constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
    if (++lines_ == 1 && line.starts_with(kByteOrderMark)) line.erase(0, kByteOrderMark.size());
    if (line.ends_with('\r')) line.pop_back();
    if (const std::optional<size_t> bad = text_.take(line))
      fail(path_, ": line ", lines_, ", byte ", *bad + 1, ": expected UTF-8, got ", excerpt(line.substr(*bad)));
    return line;
  }

 private:
  std::string path_;
  std::ifstream file_;
  int64_t lines_ = 0;
  detail::text::Text text_;
};

/// Some lines of the predictions, each with the same line of every file of references.
struct Sentences {
  /// It reads none at the end of the files. `earlier` is the number of lines that have been read.
  Sentences(std::span<LineFile> files, int64_t earlier) {
    constexpr size_t kMostBytes = 1 << 22;
    constexpr size_t kBytesOfEmptyLine = 64;
    for (size_t bytes = 0; bytes < kMostBytes;) {
      std::optional<std::string> prediction = files[0].next();
      std::vector<std::string> references;
      for (LineFile& file : files.subspan(1)) {
        std::optional<std::string> line = file.next();
        if (line.has_value() != prediction.has_value())
          fail("the files must have equally many lines, got ", earlier + std::ssize(preds), " in ",
               (line ? files[0] : file).path(), " and more in ", (line ? file : files[0]).path());
        if (line) bytes += kBytesOfEmptyLine + references.emplace_back(*std::move(line)).size();
      }
      if (!prediction) return;
      bytes += preds.emplace_back(*std::move(prediction)).size();
      target.push_back(std::move(references));
    }
  }

  std::vector<std::string> preds;
  std::vector<std::vector<std::string>> target;
};

void score_text(const TextOptions& options) {
  const Metrics metrics = explaining("--metric: ", [&] { return Metrics(options.metrics); });
  if (options.bootstrap.resamples > 0 && metrics.all.keeps_samples())
    fail("--bootstrap needs scores of the corpus, got a metric that scores each sentence");
  Breakdown breakdown(metrics, options.bootstrap);
  std::vector<LineFile> files;
  files.emplace_back(options.preds);
  for (const std::string& path : options.references) files.emplace_back(path);

  MetricCollection all = metrics.all;
  for (int64_t lines = 0;;) {
    const Sentences some(files, lines);
    if (some.preds.empty() && lines == 0) fail(options.preds, ": it is empty");
    if (some.preds.empty()) break;
    const auto feed = [&](AnyMetric& metric) { metric.update(some.preds, some.target); };
    explaining(c10::str(options.preds, ", where sample 0 is line ", lines + 1, ": "), [&] { feed(all); });
    breakdown.update(feed, std::ssize(some.preds));
    lines += std::ssize(some.preds);
  }
  const std::vector<detail::Member>& members = all.impl().metric_layout().spec().members;
  for (size_t i = 0; i < members.size(); ++i) {
    if (members[i].definition.class_name == SacreBLEUScore::kName)
      print_message("signature", members[i].name + ": " + detail::text::signature_of(all, i));
  }
  report(breakdown.summary(all.compute(), {}, /*row_for_each_group=*/false), options.report);
}

}  // namespace

void add_text(CLI::App& app) {
  const auto options = std::make_shared<TextOptions>();
  CLI::App& subcommand = *app.add_subcommand("text", "Score transcripts, translations or summaries, one a line");
  subcommand.add_option("preds", options->preds, "The UTF-8 file of predictions")->required()->type_name("FILE");
  subcommand.add_option("references", options->references, "The files of references, with as many lines")
      ->required()
      ->type_name("FILE");
  add_metric_option(subcommand, options->metrics);
  options->bootstrap.add_to(subcommand);
  options->report.add_to(subcommand);
  subcommand.callback([options] { score_text(*options); });
}

}  // namespace syncless::command
