#include "syncless/detail/statistics/contingency.hpp"
#include "syncless/metrics/nominal/association.hpp"

namespace syncless {
namespace detail {

/// `strength` is chi-squared over the number of samples. `rows` and `columns` are the numbers of categories, less one.
struct Dependence {
  Dependence(const Contingency& table, bool corrects)
      : rows(table.rows.gt(0).sum(at::kDouble) - 1), columns(table.columns.gt(0).sum(at::kDouble) - 1) {
    const at::Tensor expected = table.expected();
    at::Tensor gaps = table.cells - expected;
    const at::Tensor freedom = rows * columns;
    if (corrects) gaps = gaps.abs_().sub_(freedom.eq(1).to(at::kDouble), 0.5).clamp_min_(0);
    strength = gaps.square_().div_(expected).nansum() / table.total;
    if (!corrects) return;
    const at::Tensor others = table.total - 1;
    strength = (strength - freedom / others).clamp_min_(0);
    rows = rows - rows.square() / others;
    columns = columns - columns.square() / others;
  }

  /// Returns sqrt(strength / most), or NaN if a variable has only one category.
  at::Tensor relative_to(const at::Tensor& most) const {
    return nan_unless(most.gt(0), (strength / most).sqrt_().clamp_max_(1));
  }

  at::Tensor rows;
  at::Tensor columns;
  at::Tensor strength;
};

inline at::Tensor cramers_v(const Contingency& table, const AssociationOptions& options) {
  const Dependence dependence(table, options.bias_correction);
  return dependence.relative_to(dependence.rows.minimum(dependence.columns));
}

inline at::Tensor tschuprows_t(const Contingency& table, const AssociationOptions& options) {
  const Dependence dependence(table, options.bias_correction);
  return dependence.relative_to((dependence.rows * dependence.columns).sqrt_());
}

inline at::Tensor pearsons_contingency_coefficient(const Contingency& table, const ContingencyOptions& /*options*/) {
  const Dependence dependence(table, false);
  return dependence.relative_to(dependence.strength + 1);
}

inline at::Tensor theils_u(const Contingency& table, const ContingencyOptions& /*options*/) {
  return divide_or(table.mutual_information(), Contingency::entropy_of(table.columns), kNan);
}

}  // namespace detail

SYNCLESS_DEFINE(CramersV, define_contingency(kName, options, cramers_v));
SYNCLESS_DEFINE(TschuprowsT, define_contingency(kName, options, tschuprows_t));
SYNCLESS_DEFINE(PearsonsContingencyCoefficient, define_contingency(kName, options, pearsons_contingency_coefficient));
SYNCLESS_DEFINE(TheilsU, define_contingency(kName, options, theils_u));

}  // namespace syncless
