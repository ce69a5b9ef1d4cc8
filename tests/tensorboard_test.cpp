// Reads the logger's event files through a real TensorBoard server, with each of its two loaders.
#include <syncless/logging/detail/protobuf.hpp>
#include <syncless/logging/logger.hpp>

#include "support/support.hpp"

namespace tensorboard_test {

/// Writes a run that is killed in the middle of a record and resumed, within the same second.
void write_run(const std::filesystem::path& run) {
  {
    sl::Logger logger({.tensorboard = run});
    for (const int step : {0, 10, 20, 30}) logger.log(step, "loss", step == 0 ? 0 : 1);
  }
  const std::filesystem::path first = std::filesystem::directory_iterator(run)->path();
  std::filesystem::resize_file(first, std::filesystem::file_size(first) - 3);

  sl::Logger logger({.tensorboard = run});
  logger.log(20, "loss", 0.25);
  logger.log(20, "note", "<b>bold</b> *star*\n![](x.png)");
  sl::MetricCollection curves({.prefix = "val/"});
  curves.add("binned", sl::BinaryPrecisionRecallCurve({.thresholds = 5}));
  curves.add("exact", sl::BinaryPrecisionRecallCurve());
  curves.add("counts", sl::BinaryStatScores());
  curves.update(doubles({0.1, 0.3, 0.5, 0.6, 0.9}), longs({0, 1, 0, 1, 1}));
  logger.log(20, curves);
  sl::Histogram sizes({.bins = 4, .min = 0, .max = 8});
  sizes.update(doubles({-1, 2, 3, 5}));
  logger.log(20, sizes, {.name = "sizes"});
  logger.flush();
}

TEST_SUITE_BEGIN("tensorboard");

TEST_CASE("the checksum is that of TensorFlow's records") { CHECK(sl::detail::masked_crc("123456789") == 0xc78ab0e5); }

TEST_CASE("TensorBoard shows scalars, text, curves and histograms, and no step twice") {
  using nlohmann::json;
  const Folder folder;
  write_run(folder / "run");
  REQUIRE(
      std::system(c10::str(PYTHON_PROGRAM " " TESTS_DIR "/ask_tensorboard.py ", folder.path, " > ", folder / "answers")
                      .c_str()) == 0);
  const json answers = json::parse(contents_of(folder / "answers"));
  CHECK(answers.size() == 2);
  for (const json& shown : answers) {
    const json& scalars = shown.at("scalars");
    CHECK(scalars.at("loss") == json::parse("[[0, 0], [10, 1], [20, 0.25]]"));
    CHECK(scalars.at("val/counts[0]") == json::parse("[[20, 2]]"));
    CHECK(scalars.at("sizes.below") == json::parse("[[20, 1]]"));
    CHECK(scalars.size() == 1 + 5 + 2);  // A chart's own numbers are not among them.
    CHECK(shown.at("histograms") == json::parse(R"({"sizes": [[20, [[2, 4, 2], [4, 6, 1]]]]})"));
    const std::string note = shown.at("text").at("note")[0].at("text");
    CHECK(note.contains("&lt;b&gt;bold&lt;/b&gt; *star*\n![](x.png)"));

    const json& binned = shown.at("pr_curves").at("val/binned").at("run")[0];
    CHECK(binned.at("thresholds") == json::parse("[0, 0.25, 0.5, 0.75]"));
    CHECK(binned.at("true_positives") == json::parse("[3, 3, 2, 1]"));
    CHECK(binned.at("false_positives") == json::parse("[2, 1, 1, 0]"));
    CHECK(binned.at("true_negatives") == json::parse("[0, 1, 1, 2]"));
    CHECK(binned.at("false_negatives") == json::parse("[0, 0, 1, 2]"));
    CHECK(binned.at("precision")[1] == 0.75);
    const json& exact = shown.at("pr_curves").at("val/exact").at("run")[0];
    for (const char* count : {"true_positives", "false_positives", "precision", "recall"}) {
      for (int i = 0; i < 4; ++i) CHECK(exact.at(count)[50 * i] == binned.at(count)[i]);
    }
  }
}

TEST_SUITE_END();

}  // namespace tensorboard_test
