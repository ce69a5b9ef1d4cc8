#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "syncless/wrappers/parts.hpp"

namespace syncless {

struct MultioutputOptions {
  int64_t num_outputs = 0;
  int64_t output_dim = -1;
  /// Whether the metric gets its inputs without that dimension.
  bool squeeze_outputs = true;
};

/// A copy of a metric for each index of one dimension of the inputs. Results get a first dimension of outputs.
class MultioutputWrapper : public Metric {
 public:
  using Options = MultioutputOptions;
  static constexpr int64_t kMaxCopies = 1 << 16;

  MultioutputWrapper(const AnyMetric& base_metric, const Options& options)
      : Metric(recipe_of(base_metric.recipe_for(kName), options)) {}

 private:
  static constexpr const char* kName = "MultioutputWrapper";

  static detail::Recipe recipe_of(const detail::Recipe& base, const Options& options) {
    using detail::setting;
    detail::expect_count(kName, "num_outputs", options.num_outputs, 1, kMaxCopies);
    detail::Recipe recipe =
        detail::around(base, kName,
                       {setting("num_outputs", options.num_outputs), setting("output_dim", options.output_dim),
                        setting("squeeze_outputs", options.squeeze_outputs)});
    recipe.junctions.push_back(
        {kName, [options](const detail::Call& call, const at::Tensor& /*counter*/, detail::Junction::Emit emit) {
           for (detail::Arguments& arguments : split(call, options)) emit(std::move(arguments));
         }});
    const size_t first_feed = recipe.add_feeds(base.arguments(), options.num_outputs);
    for (int64_t i = 0; i < options.num_outputs; ++i)
      recipe.include("output " + std::to_string(i), base, first_feed + i);
    recipe.combine([](const std::vector<detail::Parts>& copies) { return detail::stacked(kName, copies); });
    return recipe;
  }

  /// A weight with the shape of the last input is split like it. Any other goes to every output.
  static std::vector<detail::Arguments> split(const detail::Call& call, const Options& options) {
    std::vector<detail::Arguments> feeds(options.num_outputs, detail::arguments_of(call));
    const int inputs = static_cast<int>(call.inputs.size()) - 1;
    const bool splits_weight = call.weight().sizes() == call[inputs - 1].sizes();
    for (int i = 0; i < inputs + (splits_weight ? 1 : 0); ++i) {
      if (call[i].is_absent()) continue;
      const int64_t dim = options.output_dim + (options.output_dim < 0 ? call[i].dim() : 0);
      TORCH_CHECK_VALUE(dim >= 0 && dim < call[i].dim() && call[i].sizes()[dim] == options.num_outputs, kName, ": ",
                        call.arguments[i], " must have size ", options.num_outputs, " (num_outputs) in dimension ",
                        options.output_dim, " (output_dim), got the shape ", call[i].sizes());
      const at::Tensor& whole = call[i].tensor();
      for (int64_t output = 0; output < options.num_outputs; ++output)
        feeds[output][i] = options.squeeze_outputs ? whole.select(dim, output) : whole.narrow(dim, output, 1);
    }
    return feeds;
  }
};

}  // namespace syncless
