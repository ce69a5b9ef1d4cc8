// Describes the fields of a statistic, and finds their values in a state.
#pragma once

#include <ATen/core/Tensor.h>
#include <c10/util/accumulate.h>

#include <any>
#include <cstdint>
#include <span>
#include <vector>

#include "syncless/config.hpp"

namespace syncless::detail {

/// How two values of a field become one.
enum class Merge : uint8_t { sum, min, max, moments };

/// The moments of a pair (x, y) are the total weight, both means, and the weighted sum of (x - mean x)(y - mean y).
enum MomentSlot : uint8_t { kWeight, kMeanX, kMeanY, kComoment, kMomentSlots };

struct FieldSpec {
  enum class Kind : uint8_t {
    total,   ///< One number or set of moments, or one for each output.
    table,   ///< A matrix of sums, to which each position adds in one cell.
    centre,  ///< The weight and means of a covariance, whose sums of products are the table before it.
    kept,    ///< A buffer that grows with the samples, each of which has the field's shape.
  };

  Kind kind;
  Merge merge;
  std::vector<int64_t> shape;
  bool counts_bad_values = false;            ///< Such a count never decays.
  c10::ScalarType narrowest = c10::kDouble;  ///< Kept samples are stored in this dtype or a wider one.
  bool is_read_on_host = false;              ///< Otherwise kept samples are read on the device where they lie.
  bool spans_groups = false;                 ///< Otherwise `Grouped` gives the field a first dimension of groups.

  int64_t size() const { return c10::multiply_integers(shape); }
};

/// The tensors that results are computed from. They may share memory with the state.
struct StateView {
  at::Tensor values;  ///< The row of all updates. With a window, the row of the updates in it follows.
  std::vector<at::Tensor> kept = {};
};

/// The part of a state that belongs to one statistic. Fields are named by their index in `declared`.
struct StatePart {
  std::span<const FieldSpec> declared;
  std::span<const int64_t> slots;
  const StateView& view;
  int64_t first;              ///< Where the row begins among the values.
  std::any& summary;          ///< What the statistic's `read` gave, which all of its metrics share.
  bool gives_copies = false;  ///< Users' code gets copies, so that it cannot change the state.

  int64_t begin(size_t field) const { return first + slots[field]; }

  /// Returns the values of two fields and of all that lie between them.
  at::Tensor between(size_t from, size_t to) const {
    return view.values.slice(0, begin(from), begin(to) + declared[to].size());
  }

  /// Returns the values of a field that is on the host.
  std::span<const double> numbers(size_t field) const {
    return {static_cast<const double*>(view.values.const_data_ptr()) + begin(field),
            static_cast<size_t>(declared[field].size())};
  }
};

}  // namespace syncless::detail
