#include "syncless/wrappers/detail/specs.hpp"
#include "syncless/wrappers/multioutput.hpp"

namespace syncless {
namespace detail {

/// Returns the arguments for each output. A weight with the shape of the last input is split too, and any other weight
/// goes to every output whole.
inline std::vector<Arguments> split_outputs(const Call& call, const MultioutputWrapper::Options& options) {
  std::vector<Arguments> input_sets(options.num_outputs, arguments_of(call));
  const int inputs = static_cast<int>(call.inputs.size()) - 1;
  const bool splits_weight = call.weight().sizes() == call[inputs - 1].sizes();
  for (int i = 0; i < inputs + (splits_weight ? 1 : 0); ++i) {
    if (call[i].is_absent()) continue;
    const int64_t dim = options.output_dim + (options.output_dim < 0 ? call[i].dim() : 0);
    TORCH_CHECK_VALUE(dim >= 0 && dim < call[i].dim() && call[i].sizes()[dim] == options.num_outputs,
                      MultioutputWrapper::kName, ": ", call.arguments[i], " must have size ", options.num_outputs,
                      " (num_outputs) in dimension ", options.output_dim, " (output_dim), got the shape ",
                      call[i].sizes());
    const at::Tensor& whole = call[i].tensor();
    for (int64_t output = 0; output < options.num_outputs; ++output)
      input_sets[output][i] = options.squeeze_outputs ? whole.select(dim, output) : whole.narrow(dim, output, 1);
  }
  return input_sets;
}

inline MetricSpec multioutput_spec(const MetricSpec& base, const MultioutputWrapper::Options& options) {
  expect_count(MultioutputWrapper::kName, "num_outputs", options.num_outputs, 1, MultioutputWrapper::kMaxCopies);
  MetricSpec spec = around(base, MultioutputWrapper::kName,
                           {setting("num_outputs", options.num_outputs), setting("output_dim", options.output_dim),
                            setting("squeeze_outputs", options.squeeze_outputs)});
  spec.transforms.push_back({MultioutputWrapper::kName,
                             [options](const Call& call, const at::Tensor& /*counter*/, InputTransform::Emit emit) {
                               for (Arguments& arguments : split_outputs(call, options)) emit(std::move(arguments));
                             }});
  const size_t first_input_set = spec.add_input_sets(base.arguments(), options.num_outputs);
  for (int64_t i = 0; i < options.num_outputs; ++i)
    spec.include("output " + std::to_string(i), base, first_input_set + i);
  spec.combine([](const std::vector<NamedTensors>& copies) { return stacked(MultioutputWrapper::kName, copies); });
  return spec;
}

}  // namespace detail

SYNCLESS_API MultioutputWrapper::MultioutputWrapper(const AnyMetric& base_metric, const Options& options)
    : Metric(detail::multioutput_spec(base_metric.impl().spec_for(kName), options)) {}

}  // namespace syncless
