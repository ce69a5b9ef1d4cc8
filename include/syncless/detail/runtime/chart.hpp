// Describes results that a logger can draw.
#pragma once

#include <ATen/core/Tensor.h>

#include "syncless/config.hpp"

namespace syncless::detail {

struct Chart {
  enum class Kind : uint8_t {
    histogram,         ///< Its values are the counts and the edges.
    precision_recall,  ///< Its values are tp, fp, tn and fn, at evenly spaced thresholds from 0 to 1.
  };

  Kind kind;
  std::string name;
  std::vector<std::string> results;  ///< The chart stands for the results with these names.
  std::vector<at::Tensor> values;    ///< They are contiguous float64 on the host. Results that are NaN have none.
};

}  // namespace syncless::detail
