#include <regex>
#include <syncless/detail/text/table.hpp>
#include <syncless/io/plots.hpp>
#include <syncless/io/reports.hpp>

#include "support/support.hpp"

namespace {

Tensor number(double x) { return at::scalar_tensor(x, at::kDouble); }

bool has(const sl::Plot& plot, const std::string& text) { return plot.svg.find(text) != std::string::npos; }

/// No attribute may hold a number that is not finite.
bool is_drawable(const sl::Plot& plot) { return !std::regex_search(plot.svg, std::regex("=\"[^\"]*(nan|inf)")); }

struct Commas : std::numpunct<char> {
  char do_decimal_point() const override { return ','; }
  char do_thousands_sep() const override { return '.'; }
  std::string do_grouping() const override { return "\3"; }
};

}  // namespace

TEST_SUITE_BEGIN("reports");

TEST_CASE("JSON Lines are valid with any number and any name") {
  const std::string odd = "a\"b\\c\n\x01 é \xe2\x80\xa8";
  const sl::Results results({{"third", number(1.0 / 3)},
                             {odd, doubles({kNan, kInfinity, -kInfinity, 1e-300}).view({2, 2})},
                             {"bad \xff\xc0\x80\xed\xa0\x80\xe2\x82", doubles({})}});
  std::ostringstream out;
  out.imbue(std::locale(out.getloc(), new Commas));
  sl::write_json_line(out, results, {{"step", 1'000'000}});
  CHECK(out.str().starts_with("{\"step\": 1000000, \"third\": 0.3333333333333333, "));
  CHECK(out.str().find('\n') == out.str().size() - 1);
  const nlohmann::json parsed = nlohmann::json::parse(out.str());
  CHECK(parsed[odd].dump() == R"([[null,"Infinity"],["-Infinity",1e-300]])");
  CHECK(parsed["bad ��������"].dump() == "[]");
  CHECK_ERROR(sl::write_json_line(out, results, {{"third", 1}}), "each name must be used once");
  out.setstate(std::ios::badbit);
  CHECK_ERROR(sl::write_json_line(out, results), "cannot write to the stream");
}

TEST_CASE("CSV has one header, and no name is a formula") {
  const auto results = [](const Tensor& matrix) {
    return sl::Results(
        {{"=1+1", number(-0.5)}, {"\t@x", number(kNan)}, {"a,\"b\"\n-", number(kInfinity)}, {"m", matrix}});
  };
  std::ostringstream out;
  sl::CsvWriter csv(out);
  csv.write(results(doubles({1, 2, 3, 4}).view({2, 2}).t()), {{"-step", 1}});
  CHECK_ERROR(csv.write(results(doubles({1, 2, 3, 4})), {{"-step", 2}}),
              "with \"m\" of shape [2, 2], got \"m\" of shape [4]");
  csv.write(results(at::zeros({2, 2})), {{"-step", 2}});
  sl::CsvWriter(out, {.header = false}).write(results(at::ones({2, 2})), {{"-step", 3}});
  CHECK(out.str() ==
        "\"'-step\",\"'=1+1\",\"'\t@x\",\"a,\"\"b\"\"\n-\",\"m[0][0]\",\"m[0][1]\",\"m[1][0]\",\"m[1][1]\"\n"
        "1,-0.5,nan,inf,1,3,2,4\n2,-0.5,nan,inf,0,0,0,0\n3,-0.5,nan,inf,1,1,1,1\n");
}

TEST_CASE("a curve's legend has its metric's value, and a long curve stays small") {
  const Tensor target = at::rand({300'000}).lt(0.3);
  const Tensor preds = (at::randn({300'000}) + target).sigmoid();
  const auto computed = [&](auto metric) {
    metric.update(preds, target);
    return metric.compute();
  };
  const auto shown = [](const Tensor& value) { return sl::detail::format_fixed(value.item<double>(), 3); };
  const sl::Plot roc = sl::plot_roc(computed(sl::BinaryROC()));
  CHECK(has(roc, ">AUC " + shown(computed(sl::BinaryAUROC())) + '<'));
  CHECK(roc.svg.size() < 100'000);
  CHECK(has(sl::plot_precision_recall(computed(sl::BinaryPrecisionRecallCurve())),
            ">AP " + shown(computed(sl::BinaryAveragePrecision())) + '<'));
  CHECK(has(sl::plot_precision_recall(computed(sl::BinaryPrecisionRecallCurve({.thresholds = 20}))),
            ">AP " + shown(computed(sl::BinaryAveragePrecision({.thresholds = 20}))) + '<'));
  CHECK(has(sl::plot_calibration(computed(sl::BinaryCalibrationCurve()), {.labels = {"net"}}),
            ">net (ECE " + shown(computed(sl::BinaryCalibrationError())) + ")<"));
}

TEST_CASE("names in plots stay text") {
  const std::string name = "<script>&\"\x01\xff";
  const sl::Results history({{name, doubles({1, 2})}, {"b", doubles({2, 1})}});
  for (const sl::Plot& plot : {sl::plot_confusion_matrix(at::eye(2), {name, {name, "b"}}),
                               sl::plot_history(history, {name, {}, name, name})}) {
    CHECK(has(plot, ">&#60;script&#62;&#38;&#34; �</text>"));
    CHECK(!has(plot, "<script"));
  }
}

TEST_CASE("plots take results without data, constant ones, and extreme ones") {
  CHECK(is_drawable(sl::plot_roc(sl::BinaryROC().compute())));
  CHECK(is_drawable(sl::plot_precision_recall(sl::MulticlassPrecisionRecallCurve({.num_classes = 2}).compute())));
  CHECK(is_drawable(sl::plot_calibration(sl::BinaryCalibrationCurve().compute())));
  CHECK(is_drawable(sl::plot_confusion_matrix(at::full({2, 2}, kNan))));
  CHECK(sl::plot_confusion_matrix(at::eye(1000)).svg.size() < 50'000);
  for (const Tensor& values :
       {doubles({}), doubles({0}), doubles({5, 5}), doubles({kNan, 1, kInfinity, 2}), doubles({-1e308, 1e308, 1e299}),
        doubles({1e-300, 2e-300}), doubles({0, 5e-324}), doubles({1e9, 1e9 + 2})}) {
    INFO(values);
    CHECK(is_drawable(sl::plot_history(sl::Results({{"loss", values}}))));
  }
  CHECK_ERROR(sl::plot_history(sl::Results({{"loss", number(1)}})), "must have the shape [steps]");
  CHECK_ERROR(sl::plot_confusion_matrix(at::ones({2, 3})), "matrix must be square");
  CHECK_ERROR(sl::plot_confusion_matrix(at::eye(2), {.labels = {"a"}}), "labels must have 2 entries, got 1");
}

TEST_CASE("a table prints results of any dtype") {
  std::ostringstream out;
  out << sl::Results{{"loss", floats({0.5})}, {"steps", longs({3})}};
  CHECK(out.str().contains("0.5"));
  CHECK(out.str().contains("3"));
}

TEST_SUITE_END();
