// A whole evaluation of strings, from a new state to the figures.
#include <syncless/metrics/text/strings.hpp>

#include "module.hpp"

void bind_text(pybind11::module_& module) {
  using Lines = std::vector<std::string>;
  module.def("scoring_strings", [](syncless::MetricCollection& metrics, const Lines& preds, const Lines& target) {
    return repeating([&metrics, preds, target] {
      metrics.reset();
      metrics.update(preds, target);
      metrics.compute();
    });
  });
}
