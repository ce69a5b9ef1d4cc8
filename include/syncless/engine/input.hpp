#pragma once

#include <ATen/core/Tensor.h>

#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>

#include "syncless/engine/dtype.hpp"

namespace syncless {

/// An argument of `update`: a tensor, a host number, or nothing.
class Input {
 public:
  enum class Kind : uint8_t { absent, number, tensor };

  Input(std::nullopt_t = std::nullopt) {}

  template <class T>
  requires std::is_arithmetic_v<T> Input(T number) : kind_(Kind::number), number_(static_cast<double>(number)) {}

  /// An undefined tensor is absent, as elsewhere in libtorch.
  Input(at::Tensor tensor) : kind_(tensor.defined() ? Kind::tensor : Kind::absent), tensor_(std::move(tensor)) {
    if (kind_ == Kind::absent || !is_readable()) return;
    // The memory of these lazy tensors does not hold their values.
    if (tensor_.is_neg() || tensor_._is_zerotensor()) tensor_ = tensor_.detach().clone();
    // Like a number, a 0-dim CPU tensor travels as a kernel argument and goes with any device.
    if (tensor_.dim() == 0 && tensor_.is_cpu()) {
      kind_ = Kind::number;
      number_ = detail::read_element<double>(tensor_.scalar_type(), tensor_.const_data_ptr());
    }
  }

  template <class T>
  requires std::is_convertible_v<T, Input> Input(const std::optional<T>& optional)
      : Input(optional ? Input(*optional) : Input()) {}

  bool is_absent() const { return kind_ == Kind::absent; }
  bool is_number() const { return kind_ == Kind::number; }
  bool is_tensor() const { return kind_ == Kind::tensor; }
  Kind kind() const { return kind_; }
  double number() const { return number_; }
  const at::Tensor& tensor() const { return tensor_; }

  /// Numbers are 0-dim, and float64 unless they came in a tensor.
  at::IntArrayRef sizes() const { return is_tensor() ? tensor_.sizes() : at::IntArrayRef(); }
  int64_t dim() const { return is_tensor() ? tensor_.dim() : 0; }
  at::ScalarType dtype() const { return tensor_.defined() ? tensor_.scalar_type() : at::kDouble; }

  /// Whether the tensor is dense and holds real numbers of a dtype that the engine reads.
  bool is_readable() const {
    return tensor_.layout() == at::kStrided && !tensor_.is_nested() && tensor_.has_storage() &&
           detail::is_readable(tensor_.scalar_type());
  }

 private:
  Kind kind_ = Kind::absent;
  double number_ = 0;
  at::Tensor tensor_;
};

/// A number, or a tensor that is 0-dim or has one element per position. A bool tensor is a mask.
using Weight = Input;

namespace detail {

/// The arguments of one update. The last is the weight.
using Inputs = std::span<const Input* const>;

/// Tests the bits, because a user's -ffast-math deletes `std::isnan`.
inline bool is_nan(double x) { return (std::bit_cast<uint64_t>(x) << 1) > (uint64_t{0x7ff} << 53); }
inline bool is_finite(double x) { return (std::bit_cast<uint64_t>(x) << 1) < (uint64_t{0x7ff} << 53); }

inline bool fits_float32(double x) { return static_cast<double>(static_cast<float>(x)) == x; }

}  // namespace detail
}  // namespace syncless
