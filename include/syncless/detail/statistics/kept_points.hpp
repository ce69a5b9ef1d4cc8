// This statistic keeps every vector of features with its label and its weight, for results that are found on the host.
#pragma once

#include "syncless/detail/statistics/loops.hpp"

namespace syncless::detail {

/// Holds what `KeptPoints` has kept, on the host. A point that was left out has the weight 0.
struct PointsOnHost {
  at::Tensor points;  ///< These are contiguous, in float32 or float64, with the shape [samples, features].
  at::Tensor labels;  ///< These and the weights are contiguous vectors of float64.
  at::Tensor weights;
};

/// Returns the places of the points that have this label and a weight above 0.
inline at::Tensor places_of_label(const PointsOnHost& kept, int label) {
  return places_of_nonzero(kept.weights * kept.labels.eq(label));
}

class KeptPoints : public Statistic {
 public:
  /// What the second input says of a point.
  enum class Label : uint8_t { cluster, is_real };

  /// `option` is the name of the option that gives the number of features.
  KeptPoints(std::string_view metric, NanStrategy nan_strategy, Label label, const char* option, int64_t features,
             int64_t most_features)
      : Statistic(metric, nan_strategy, "every point"), label_(label), option_(option), features_(features) {
    expect_count(metric, option, features, 1, most_features);
    identify(option, features);
  }

  void check(const Call& call) const override {
    call.expect_given(0);
    TORCH_CHECK_VALUE(call[0].dim() == 2 && call[0].sizes()[1] == features_, call.metric, ": ", call.arguments[0],
                      " must have the shape [samples, ", features_, "] (", option_, "), got ", call[0].sizes());
    call.expect_given(1);
    TORCH_CHECK_VALUE(call[1].dim() == 0 || call[1].sizes() == call[0].sizes().slice(0, 1), call.metric, ": ",
                      call.arguments[1], " must be one value, or one for each of the ", call[0].sizes()[0],
                      " samples, got the shape ", call[1].sizes());
    call.expect_weight_by_sample();
  }

  std::vector<int64_t> weight_shape(const Call& call) const override { return call.shape_of_samples(); }

  void extend(const Call& call, const Temporaries& temporaries) const override {
    const at::IntArrayRef samples = call[0].sizes().slice(0, 1);
    // The sum of a point shows whether it is finite, in less time than a formula that stores it.
    const at::Tensor room = temporaries.room(points_, dtype_for_values(call[0]), call[0].sizes());
    temporaries.add(room.copy_(with_nan_replaced(call[0], nan_strategy())).sum(1));
    temporaries.add(temporaries.room(labels_, label_ == Label::is_real ? at::kChar : at::kFloat, samples));
    temporaries.add(temporaries.room(weights_, dtype_for_weights(call.weight()), samples));
  }

  void accumulate(Pass& pass) const override {
    pass.use_part(pass.temporary(0));
    pass.mark_undefined(abs(pass.label(pass.temporary(0))) == kInfinity);
    const Number label = pass.label(1);
    const Mask is_bad =
        is_not_index(label_ == Label::is_real ? label : abs(label), label_ == Label::is_real ? 2 : kMaxClasses);
    pass.flag(bad_label_, is_bad);
    pass.store(pass.temporary(1), select(is_bad, 0, label));
    pass.store_weighted(pass.temporary(2), 1);
  }

  NamedTensors read(const FieldValues& fields) const {
    return {{"points", fields[points_]}, {"labels", fields[labels_]}, {"weights", fields[weights_]}};
  }

 private:
  Label label_;
  const char* option_;
  int64_t features_;
  Field points_ = kept({features_});
  Field labels_ = kept({}, at::kChar);
  Field weights_ = kept({}, at::kChar);
  BadValue bad_label_ =
      label_ == Label::is_real
          ? bad_value("real must be true or false", "Give true with the features of real images")
          : bad_value("labels must be whole numbers between -2^24 and 2^24", "Give the index of each point's cluster");
};

/// Defines a metric whose result is a function of the kept points on the host.
inline MetricDefinition define_of_points(std::string_view name, KeptPoints statistic,
                                         const std::function<NamedTensors(const PointsOnHost&)>& result) {
  MetricDefinition definition = define(name, std::move(statistic), [](const NamedTensors& parts) { return parts; });
  definition.finish = [=](const NamedTensors& parts) {
    const at::Tensor& points = parts[0].second;
    return result({points.to(exact_real_dtype(points.scalar_type())).contiguous(),
                   parts[1].second.to(at::kDouble).contiguous(), parts[2].second.to(at::kDouble).contiguous()});
  };
  return definition;
}

}  // namespace syncless::detail
