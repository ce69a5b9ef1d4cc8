// Small inputs with exactly known results, of the kinds that metrics code tends to get wrong.
#include "support/cases.hpp"

TEST_CASE("hard cases" * doctest::test_suite("hard_cases")) {
  const nlohmann::json cases = read_json(TESTS_DIR "/hard_cases.json");
  on_each_target([&](at::Device device) {
    for (const nlohmann::json& c : cases) {
      INFO(c["id"].get<std::string>(), ": ", c["why"].get<std::string>());
      std::vector<Data> batches;
      for (const nlohmann::json& batch : c["batches"]) {
        Data& data = batches.emplace_back();
        for (const nlohmann::json& input : batch) data.inputs.push_back(tensor_from(input).to(device));
      }
      const auto run = [&] {
        sl::Metric metric = make(c["metric"], options_from(c["args"]));
        for (int round = 0; round < c.value("repeat", 1); ++round) {
          for (const Data& data : batches) data.feed(metric);
        }
        return metric.results().begin()->second;
      };
      if (c.contains("expect_error")) {
        CHECK_ERROR(run(), c["metric"].get<std::string>().c_str());
        continue;
      }
      const Tensor expected = tensor_from({{"dtype", "float64"}, {"data", c["expect"]}});
      const Tensor got = run();
      INFO(got);
      REQUIRE(got.sizes() == expected.sizes());
      CHECK(got.allclose(expected, c["rtol"].get<double>(), c.value("atol", 0.0), /*equal_nan=*/true));
    }
  });
}
