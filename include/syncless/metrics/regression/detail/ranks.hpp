// Rank correlations keep every pair, and rank them on the host in O(n log n). A weight counts as that many repeats.
#pragma once

#include "syncless/detail/statistics/moments.hpp"
#include "syncless/detail/statistics/radix_sort.hpp"

namespace syncless::detail {

/// Keeps every `preds`, `target` and weight, each as [samples, outputs]. A pair that was left out has the weight 0.
class KeptPairs : public Statistic {
 public:
  KeptPairs(std::string_view metric, NanStrategy nan_strategy, int64_t outputs)
      : Statistic(metric, nan_strategy, "every pair"), outputs_(outputs) {
    identify("num_outputs", outputs);
    expect_outputs(metric, outputs);
  }

  void check(const Call& call) const override { call.expect_series(outputs_); }

  void extend(const Call& call, const Temporaries& temporaries) const override {
    const at::IntArrayRef shape = call[kPreds].sizes();
    temporaries.add(temporaries.room(preds_, dtype_for_values(call[kPreds]), shape));
    temporaries.add(temporaries.room(target_, dtype_for_values(call[kTarget]), shape));
    temporaries.add(temporaries.room(weight_, dtype_for_weights(call.weight()), shape));
  }

  void accumulate(Pass& pass) const override {
    const auto [preds, target] = read_series(pass);
    pass.store(pass.temporary(0), preds);
    pass.store(pass.temporary(1), target);
    pass.store_weighted(pass.temporary(2), 1);
  }

  NamedTensors read(const FieldValues& fields) const {
    return {{"preds", fields[preds_]}, {"target", fields[target_]}, {"weight", fields[weight_]}};
  }

 private:
  int64_t outputs_;
  Field preds_ = kept({outputs_});
  Field target_ = kept({outputs_});
  Field weight_ = kept({outputs_}, at::kChar);
};

/// The values of one side of the pairs, as groups of equal values in ascending order.
struct Ranking {
  std::vector<int64_t> order;     ///< The samples whose weight is above 0, sorted by value.
  std::vector<int64_t> group_of;  ///< The group of each sample.
  std::vector<double> weights;    ///< The total weight of each group.

  /// Both tensors must be contiguous vectors on the host, and the weights must be float64.
  Ranking(const at::Tensor& values, const at::Tensor& sample_weights) : group_of(values.numel()) {
    const double* const weight = sample_weights.const_data_ptr<double>();
    values.scalar_type() == at::kFloat ? sort(values.const_data_ptr<float>(), weight)
                                       : sort(values.const_data_ptr<double>(), weight);
  }

  /// Returns the sum, over the groups, of a function of their weight.
  template <class Function>
  double sum(Function function) const {
    double total = 0;
    for (const double weight : weights) total += function(weight);
    return total;
  }

  double total() const {
    return sum([](double weight) { return weight; });
  }

  /// Returns each group's mean rank, less the mean of all ranks.
  std::vector<double> centred_ranks() const {
    std::vector<double> ranks(weights.size());
    double below = -total() / 2;
    for (size_t group = 0; group < weights.size(); below += weights[group++]) ranks[group] = below + weights[group] / 2;
    return ranks;
  }

 private:
  template <class Real>
  void sort(const Real* values, const double* weight) {
    struct [[gnu::packed]] Item {
      KeyOf<Real> key;
      int64_t sample;
    };
    const auto items = std::make_unique_for_overwrite<Item[]>(2 * group_of.size());
    size_t count = 0;
    for (size_t i = 0; i < group_of.size(); count += weight[i++] > 0)
      items[count] = {key_of(values[i]), static_cast<int64_t>(i)};
    radix_sort<Item>({items.get(), count}, {items.get() + count, count});
    order.resize(count);
    weights.reserve(count);
    for (size_t i = 0; i < count; ++i) {
      if (i == 0 || items[i].key != items[i - 1].key) weights.push_back(0);
      order[i] = items[i].sample;
      group_of[order[i]] = static_cast<int64_t>(weights.size()) - 1;
      weights.back() += weight[order[i]];
    }
  }
};

inline double spearman(const Ranking& x, const Ranking& y, const double* weight) {
  const std::vector<double> x_ranks = x.centred_ranks();
  const std::vector<double> y_ranks = y.centred_ranks();
  double xy = 0;
  double xx = 0;
  double yy = 0;
  for (size_t i = 0; i < x.group_of.size(); ++i) {
    if (!(weight[i] > 0)) continue;
    const double a = x_ranks[x.group_of[i]];
    const double b = y_ranks[y.group_of[i]];
    xy += weight[i] * a * b;
    xx += weight[i] * a * a;
    yy += weight[i] * b * b;
  }
  return xy / std::sqrt(xx * yy);
}

struct PairCounts {
  double concordant = 0;
  double discordant = 0;
};

/// Goes through the groups of x in order. A Fenwick tree holds the weights of the earlier samples by their group of y.
inline PairCounts count_pairs(const Ranking& x, const Ranking& y, const double* weight) {
  const auto groups = static_cast<int64_t>(y.weights.size());
  std::vector<double> tree(groups + 1);
  std::vector<double> earlier_by_group(groups);
  double earlier = 0;
  PairCounts pairs;
  for (auto first = x.order.begin(), last = first; first != x.order.end(); first = last) {
    for (; last != x.order.end() && x.group_of[*last] == x.group_of[*first]; ++last) {
      const int64_t group = y.group_of[*last];
      double below = 0;
      for (int64_t node = group; node > 0; node &= node - 1) below += tree[node];
      pairs.concordant += weight[*last] * below;
      pairs.discordant += weight[*last] * (earlier - below - earlier_by_group[group]);
    }
    for (const int64_t sample : std::span(first, last)) {
      const int64_t group = y.group_of[sample];
      for (int64_t node = group + 1; node <= groups; node += node & -node) tree[node] += weight[sample];
      earlier_by_group[group] += weight[sample];
      earlier += weight[sample];
    }
  }
  return pairs;
}

}  // namespace syncless::detail
