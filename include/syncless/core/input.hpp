#pragma once

#include <ATen/core/Tensor.h>

#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>

#include "syncless/core/detail/dtype.hpp"

namespace syncless {

/// An argument of `update`: a tensor, a host number, or nothing.
class Input {
 public:
  enum class Kind : uint8_t { absent, number, tensor };

  Input(std::nullopt_t = std::nullopt) {}

  template <class T>
    requires std::is_arithmetic_v<T>
  Input(T number) : kind_(Kind::number), number_(static_cast<double>(number)) {}

  /// An undefined tensor is absent, as elsewhere in libtorch.
  Input(const at::Tensor& tensor) {
    if (!tensor.defined()) return;
    dtype_ = tensor.scalar_type();
    is_readable_ =
        tensor.layout() == at::kStrided && !tensor.is_nested() && tensor.has_storage() && detail::is_readable(dtype_);
    // The memory of these lazy tensors does not hold their values.
    if (is_readable_ && (tensor.is_neg() || tensor._is_zerotensor())) {
      take(tensor.detach().clone());
    } else {
      take(tensor);
    }
  }

  template <class T>
    requires std::is_convertible_v<T, Input>
  Input(const std::optional<T>& optional) : Input(optional ? Input(*optional) : Input()) {}

  bool is_absent() const { return kind_ == Kind::absent; }
  bool is_number() const { return kind_ == Kind::number; }
  bool is_tensor() const { return kind_ == Kind::tensor; }
  Kind kind() const { return kind_; }
  double number() const { return number_; }
  const at::Tensor& tensor() const { return tensor_; }

  /// Numbers are 0-dim, and float64 unless they came in a tensor.
  at::IntArrayRef sizes() const { return is_tensor() ? tensor_.sizes() : at::IntArrayRef(); }
  int64_t dim() const { return is_tensor() ? tensor_.dim() : 0; }
  at::ScalarType dtype() const { return dtype_; }

  /// False for a tensor that is not dense, or not of real numbers in a dtype that the engine reads.
  bool is_readable() const { return is_readable_; }

 private:
  void take(const at::Tensor& tensor) {
    // Like a number, a 0-dim CPU tensor travels as a kernel argument and goes with any device.
    if (is_readable_ && tensor.dim() == 0 && tensor.is_cpu()) {
      kind_ = Kind::number;
      number_ = detail::read_element<double>(dtype_, tensor.const_data_ptr());
    } else {
      kind_ = Kind::tensor;
      tensor_ = tensor;
    }
  }

  Kind kind_ = Kind::absent;
  at::ScalarType dtype_ = at::kDouble;
  bool is_readable_ = true;
  double number_ = 0;
  at::Tensor tensor_;
};

/// A number, or a tensor that is 0-dim or has one element per position. A bool tensor is a mask.
using Weight = Input;

struct NamedValue {
  std::string_view name;
  Input value;
};

namespace detail {

/// The arguments of one update. The last is the weight.
using Inputs = std::span<const Input* const>;

inline constexpr int kPreds = 0;
inline constexpr int kTarget = 1;

/// Labels travel as float32, which holds every integer up to here.
inline constexpr int64_t kMaxClasses = int64_t{1} << 24;

/// Tests the bits, because a user's -ffast-math deletes `std::isnan`.
inline bool is_nan(double x) { return (std::bit_cast<uint64_t>(x) << 1) > (uint64_t{0x7ff} << 53); }
inline bool is_finite(double x) { return (std::bit_cast<uint64_t>(x) << 1) < (uint64_t{0x7ff} << 53); }

inline bool fits_float32(double x) { return static_cast<double>(static_cast<float>(x)) == x; }

}  // namespace detail
}  // namespace syncless
