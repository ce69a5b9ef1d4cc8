// The logger's rows, its files, and what it does after errors.
#include <c10/util/ScopeExit.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <syncless/logging/logger.hpp>

#include "support/support.hpp"

namespace logger_test {

/// Logs the number `x` at each step, as a run of its own.
void log_steps(const sl::LoggerOptions& options, const std::vector<int64_t>& steps, double x) {
  sl::Logger logger(options);
  for (const int64_t step : steps) logger.log(step, "x", x);
}

TEST_SUITE_BEGIN("logger");

TEST_CASE("all that is logged with one step joins in one row, and reset starts the next") {
  on_each_target([](at::Device device) {
    const Folder folder;
    std::ostringstream terminal;
    sl::Logger logger({.terminal = &terminal, .json_lines = folder / "new/log.jsonl", .csv = folder / "log.csv"});
    sl::MeanMetric loss;
    sl::MetricCollection scores;
    scores.add("recall", sl::MulticlassRecall({.num_classes = 2, .average = sl::Average::none}));
    for (const int64_t step : {0, 50}) {
      loss.update(at::full({3}, step + 0.5, device));
      scores.update(longs({0, 0, 1, 1}).to(device), longs({0, 1, 1, step == 0 ? 0 : 1}).clamp_max(step).to(device));
      logger.log(step, loss, {.prefix = "train/", .name = "loss", .reset = true});
      logger.log(step, scores, {.reset = step == 0});
      const Tensor changing = at::full({}, 7, at::TensorOptions(device).dtype(at::kInt));
      logger.log(step, "tensor", changing);
      changing.zero_();
      logger.log(step, "note", "fine");
    }
    logger.flush();
    CHECK(contents_of(folder / "new/log.jsonl") ==
          R"({"step": 0, "train/loss": 0.5, "recall": [0.5, 0], "tensor": 7, "note": "fine"})"
          "\n"
          R"({"step": 50, "train/loss": 50.5, "recall": [1, 0.6666666666666666], "tensor": 7, "note": "fine"})"
          "\n");
    CHECK(contents_of(folder / "log.csv") ==
          "\"step\",\"train/loss\",\"recall[0]\",\"recall[1]\",\"tensor\",\"note\"\n"
          "0,0.5,0.5,0,7,\"fine\"\n50,50.5,1,0.6666666666666666,7,\"fine\"\n");
    CHECK(terminal.str().starts_with("step 0  train/loss 0.5"));
    CHECK(terminal.str().contains("  recall [1 0.6667]"));
    CHECK_CLOSE(scores.compute()["recall"][0], 1, 0);
  });
}

TEST_CASE("timers, wrappers with a history, constant metrics and results can be logged") {
  const Folder folder;
  sl::Logger logger({.json_lines = folder / "log"});
  sl::Timer timer({.device = at::kCPU});
  sl::Throughput rate({.device = at::kCPU});
  sl::Profiler profiler({.device = at::kCPU});
  sl::MinMaxMetric extremes{sl::MeanMetric()};
  sl::MetricTracker tracker{sl::SumMetric()};
  rate.start();
  for (int step = 1; step <= 2; ++step) {
    const auto whole_step = timer.scope();
    profiler.scope("load").stop();
    rate.update(32);
    extremes.update(step);
    tracker.update(step);
    logger.log(step, timer, {.name = "time", .reset = true});
    logger.log(step, rate, {.name = "rate", .reset = true});
    logger.log(step, profiler, {.reset = true});
    logger.log(step, extremes, {.name = "loss", .reset = true});
    logger.log(step, tracker, {.name = "sum"});
  }
  const sl::MaxMetric constant;
  logger.log(2, constant);
  CHECK_ERROR(logger.log(2, constant, {.reset = true}), "Logger: reset needs a metric that can change");
  logger.log(2, sl::Results{{"a", doubles({1, 2}).view({1, 2})}}, {.prefix = "batch/"});
  logger.flush();
  const std::string text = contents_of(folder / "log");
  const nlohmann::json row = nlohmann::json::parse(text.substr(text.find('\n')));
  CHECK(row["time.count"] == 1);
  CHECK(row["rate.count"] == 32);
  CHECK(row["load.count"] == 1);
  CHECK((row["loss.raw"] == 2 && row["loss.min"] == 1));
  CHECK(row["sum"] == 3);
  CHECK(row.contains("MaxMetric"));
  CHECK(row["batch/a"].dump() == "[[1,2]]");
}

TEST_CASE("a row takes values that come after it was written, and CSV gains their columns") {
  const Folder folder;
  std::ostringstream terminal;
  sl::Logger logger({.terminal = &terminal, .json_lines = folder / "log.jsonl", .csv = folder / "log.csv"});
  logger.log(1, "=a,\"b\"", "two\nlines \x1b[0m\xff");
  logger.log(2, "x", kNan);
  logger.flush();
  logger.log(2, "late", 3);
  logger.log(3, "late", 4);
  logger.flush();
  CHECK(contents_of(folder / "log.jsonl") ==
        "{\"step\": 1, \"=a,\\\"b\\\"\": \"two\\u000alines \\u001b[0m\xef\xbf\xbd\"}\n"
        "{\"step\": 2, \"x\": null, \"late\": 3}\n{\"step\": 3, \"late\": 4}\n");
  CHECK(contents_of(folder / "log.csv") ==
        "\"step\",\"'=a,\"\"b\"\"\",\"x\",\"late\"\n1,\"two\nlines \x1b[0m\xef\xbf\xbd\",,\n2,,nan,3\n3,,,4\n");
  CHECK(terminal.str() ==
        "step 1  =a,\"b\" two lines  [0m\xef\xbf\xbd\nstep 2  x nan\nstep 2  late 3\nstep 3  late 4\n");
}

TEST_CASE("a resumed run shows no step twice, and keeps the rows that it replaces") {
  const Folder folder;
  const sl::LoggerOptions options{.json_lines = folder / "log.jsonl", .csv = folder / "log.csv"};
  log_steps(options, {10, 20, 30}, 1);
  for (const auto& [path, torn] : {std::pair{options.json_lines, "{\"step\": 40, \"x"}, {options.csv, "40,\"a\nb"}})
    write_file(path, contents_of(path) + torn);
  const std::string before = contents_of(options.csv);
  log_steps(options, {}, 2);
  CHECK(contents_of(options.csv) == before);
  log_steps(options, {20, 25}, 2);
  log_steps(options, {26}, 3);
  CHECK(contents_of(options.csv) == "\"step\",\"x\"\n10,1\n20,2\n25,2\n26,3\n");
  CHECK(contents_of(folder / "log.csv.replaced") == "\"step\",\"x\"\n20,1\n30,1\n40,\"a\nb\n");
  CHECK(contents_of(options.json_lines) ==
        "{\"step\": 10, \"x\": 1}\n{\"step\": 20, \"x\": 2}\n{\"step\": 25, \"x\": 2}\n{\"step\": 26, \"x\": 3}\n");
  CHECK(contents_of(folder / "log.jsonl.replaced").starts_with("{\"step\": 20, \"x\": 1}\n"));
}

TEST_CASE("a short queue loses nothing and keeps the order") {
  const Folder folder;
  std::string expected = "\"step\",\"SumMetric\"\n";
  {
    sl::Logger logger({.csv = folder / "log", .max_pending = 2});
    sl::SumMetric sum;
    for (int step = 1; step <= 1000; ++step) {
      sum.update(2);
      logger.log(step, sum);
      expected += c10::str(step, ',', 2 * step, '\n');
    }
  }
  CHECK(contents_of(folder / "log") == expected);
}

TEST_CASE("bad values give NaN and one error, and the rest of the row is written") {
  const Folder folder;
  sl::Logger logger({.csv = folder / "log"});
  sl::MetricCollection scores;
  scores.add("accuracy", sl::MulticlassAccuracy({.num_classes = 2})).add("error", sl::MeanAbsoluteError());
  scores.update(longs({0}), longs({5}));
  logger.log(7, scores, {.reset = true});
  CHECK_ERROR(logger.flush(), "Logger: at step 7, MulticlassAccuracy \"accuracy\": target must be a class from 0 to 1");
  logger.flush();
  CHECK(contents_of(folder / "log").ends_with("\n7,nan,5\n"));
}

TEST_CASE("mistakes are refused by name, and change no file") {
  const Folder folder;
  CHECK_ERROR(sl::Logger({}), "Logger: one of terminal, json_lines, csv and tensorboard must be set, got none");
  CHECK_ERROR(sl::Logger({.csv = folder / "log", .max_pending = 0}), "Logger: max_pending must be from 1");
  CHECK_ERROR(sl::Logger({.csv = folder.path}), "it is not a regular file");
  for (const char* text : {"my notes\n", "one line"}) {
    write_file(folder / "notes", text);
    CHECK_ERROR(sl::Logger({.json_lines = folder / "notes"}), "json_lines must be a new file or an earlier log");
    CHECK_ERROR(sl::Logger({.csv = folder / "notes"}), "csv must be a new file or an earlier log");
    CHECK_ERROR(sl::Logger({.tensorboard = folder / "notes"}), "Logger: cannot write");
    CHECK(contents_of(folder / "notes") == text);
  }

  sl::Logger logger({.csv = folder / "log"});
  logger.log(5, "x", 1);
  logger.flush();
  CHECK_ERROR(sl::Logger({.csv = folder / "log"}), "another logger has it open");
  sl::SumMetric sum;
  sum.update(3);
  CHECK_ERROR(logger.log(4, sum, {.reset = true}), "Logger: step must be at least 5, which was logged last, got 4");
  CHECK_CLOSE(sum.compute(), 3, 0);
  CHECK_ERROR(logger.log(5, "none", Tensor()), "Logger: value must be a tensor or a number");
  CHECK_ERROR(logger.log(5, "z", at::ones({2}, at::kComplexFloat)), "Logger: \"z\" must be a dense tensor");
  for (const char* name : {"x", "step", ""})
    CHECK_ERROR((logger.log(5, name, 2), logger.flush()), "Logger: at step 5, each name must");
  CHECK(contents_of(folder / "log") == "\"step\",\"x\"\n5,1\n");
  const sl::Logger taker = std::move(logger);
  CHECK_ERROR(logger.flush(), "moved from");  // NOLINT(bugprone-use-after-move)
}

TEST_CASE("only rank 0 writes, but every rank resets and reports") {
  const Folder folder;
  setenv("RANK", "3", 1);
  const auto restore = c10::make_scope_exit([] { unsetenv("RANK"); });
  sl::SumMetric sum;
  sum.update(1);
  sl::Logger other({.csv = folder / "log", .tensorboard = folder / "run"});
  other.log(1, sum, {.reset = true});
  CHECK_CLOSE(sum.compute(), 0, 0);
  sum.update(at::ones({1}), floats({-1}));
  CHECK_ERROR((other.log(2, sum, {.reset = true}), other.flush()), "at step 2, SumMetric: weight must be finite");
  CHECK(std::filesystem::is_empty(folder.path));
  log_steps({.csv = folder / "log", .rank = 0}, {1}, 2);
  CHECK(contents_of(folder / "log") == "\"step\",\"x\"\n1,2\n");
}

TEST_CASE("a full disk is an error, and leaves whole rows") {
  const Folder folder;
  const std::string first = "{\"step\": 1, \"x\": 1}\n";
  const Warnings warnings;
  {
    sl::Logger logger({.json_lines = folder / "log"});
    logger.log(1, "x", 1);
    logger.flush();
    rlimit limit{};
    getrlimit(RLIMIT_FSIZE, &limit);
    const rlimit full{first.size() + 5, limit.rlim_max};
    const auto handler = std::signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &full);
    const std::string error = error_of([&] { logger.log(1, "longer", 2), logger.flush(); });
    logger.log(2, "x", 2);
    logger = sl::Logger({.terminal = &std::cout});
    setrlimit(RLIMIT_FSIZE, &limit);
    std::signal(SIGXFSZ, handler);
    CHECK(error == c10::str("Logger: at step 1, cannot write ", folder / "log", ": File too large"));
  }
  CHECK(warnings.text.starts_with("Logger: at step 2, cannot write"));
  CHECK(contents_of(folder / "log") == first);
}

TEST_CASE("an exception loses no row, even if nothing catches it") {
  const Folder folder;
  const auto fail = [&](const char* name, const std::function<void()>& end) {
    sl::Logger logger({.csv = folder / name});
    logger.log(1, "x", 2);
    end();
  };
  CHECK_ERROR(fail("caught", [] { TORCH_CHECK(false, "diverged"); }), "diverged");
  const pid_t child = fork();
  if (child == 0) {
    std::signal(SIGABRT, [](int /*signal*/) { _exit(3); });
    close(STDERR_FILENO);
    fail("uncaught", std::terminate);
  }
  int status = 0;
  waitpid(child, &status, 0);
  CHECK(WEXITSTATUS(status) == 3);
  for (const char* name : {"caught", "uncaught"}) CHECK(contents_of(folder / name) == "\"step\",\"x\"\n1,2\n");
}

TEST_SUITE_END();

}  // namespace logger_test
