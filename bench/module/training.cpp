// What a training loop calls besides its metrics: the logger, and the functions of gradients.
#include <torch/nn/utils/clip_grad.h>

#include <syncless/logging/logger.hpp>
#include <syncless/syncless.hpp>

#include "module.hpp"

namespace sl = syncless;

namespace {

/// Logs a row with so many means for each repeat. The run ends once all rows are in the file.
Run logged_rows(const std::string& folder, const std::vector<std::string>& names, const Tensor& value) {
  const auto logger = std::make_shared<sl::Logger>(sl::LoggerOptions{.tensorboard = folder});
  return [=, means = sl::NamedMeans({.names = names}), step = int64_t{0}](int64_t rows) mutable {
    means.update({{names[0], value}});
    for (int64_t row = 0; row < rows; ++row) logger->log(++step, means);
    logger->flush();
  };
}

}  // namespace

void bind_training(pybind11::module_& module) {
  module.def("logged_rows", logged_rows);
  module.def("gradient_calls", [](const std::vector<Tensor>& parameters, double max_norm) {
    // A limit that keeps falling makes every call scale the gradients.
    const auto next_limit = [limit = std::make_shared<double>(max_norm)] { return *limit *= 0.99999; };
    return std::map<std::string, Run>{
        {"norms", repeating([=] { sl::gradient_norms(parameters); })},
        {"clip", repeating([=] { sl::clip_grad_norm_(parameters, next_limit()); })},
        {"libtorch", repeating([=] { torch::nn::utils::clip_grad_norm_(parameters, next_limit()); })}};
  });
  module.def("gradient_norm",
             [](const std::vector<Tensor>& parameters) { return sl::gradient_norms(parameters)["norm"]; });
}
