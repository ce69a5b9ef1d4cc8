#pragma once

#include <ATen/core/Tensor.h>

#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include "syncless/core/detail/dtype.hpp"

namespace syncless {

/// An argument of `update`, which is a tensor, a number on the host, or nothing.
///
/// Each of these converts to an `Input` by itself, so you rarely need to name the type.
///
/// ```cpp
/// sl::SumMetric total;
/// total.update(at::tensor({1.0, 2.0}));
/// total.update(4);
/// total.compute();  // => 7
/// ```
class Input {
 public:
  /// What an input holds.
  enum class Kind : uint8_t {
    absent,  ///< The argument was left out.
    number,  ///< It is a number, or a 0-dim tensor on the CPU.
    tensor,  ///< It is any other tensor.
  };

  /// Makes an absent input.
  Input(std::nullopt_t = std::nullopt) {}

  /// Takes a number, which goes with tensors on any device.
  template <class T>
    requires std::is_arithmetic_v<T>
  Input(T number) : kind_(Kind::number), number_(static_cast<double>(number)) {}

  /// Takes a tensor. An undefined tensor is absent, as elsewhere in libtorch.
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

  /// Takes the value of an optional, and is absent if that is empty.
  template <class T>
    requires std::is_convertible_v<T, Input>
  Input(const std::optional<T>& optional) : Input(optional ? Input(*optional) : Input()) {}

  /// \private Stands for the tensors of a struct, which must outlive it. `lead` gives the device, and has a dimension.
  Input(const at::Tensor& lead, const std::vector<Input>& parts) : Input(lead) { parts_ = &parts; }

  /// \private Returns the tensors that it stands for, or null.
  const std::vector<Input>* parts() const { return is_tensor() ? parts_ : nullptr; }

  /// Returns whether the argument was left out.
  bool is_absent() const { return kind_ == Kind::absent; }
  /// Returns whether it holds a number. A 0-dim tensor on the CPU counts as one.
  bool is_number() const { return kind_ == Kind::number; }
  /// Returns whether it holds a tensor that does not count as a number.
  bool is_tensor() const { return kind_ == Kind::tensor; }
  /// Returns what it holds.
  Kind kind() const { return kind_; }
  /// Returns the number, or 0 if it holds none.
  double number() const { return is_tensor() ? 0 : number_; }
  /// Returns the tensor, which is undefined if it holds none.
  const at::Tensor& tensor() const { return tensor_; }

  /// Returns the shape, which is empty for a number.
  at::IntArrayRef sizes() const { return is_tensor() ? tensor_.sizes() : at::IntArrayRef(); }
  /// Returns the number of dimensions, which is 0 for a number.
  int64_t dim() const { return is_tensor() ? tensor_.dim() : 0; }
  /// Returns the dtype. That of a number is float64, unless the number came in a tensor.
  at::ScalarType dtype() const { return dtype_; }

  /// Returns false for a tensor that is not dense, or whose dtype is not a real one that the library can read.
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
      parts_ = nullptr;
    }
  }

  Kind kind_ = Kind::absent;
  at::ScalarType dtype_ = at::kDouble;
  bool is_readable_ = true;
  union {
    double number_ = 0;
    const std::vector<Input>* parts_;  // Only a tensor has this.
  };
  at::Tensor tensor_;
};

/// The weight in `update`. It is a number, a 0-dim tensor, or a tensor with a weight for each position in the batch. A
/// bool tensor acts as a mask.
using Weight = Input;

/// An input with a name, as `NamedMeans::update` takes it.
struct NamedValue {
  std::string_view name;  ///< The name of the mean to which the value is added.
  Input value;            ///< A number or a tensor.
};

namespace detail {

/// Lists the arguments of one update. The last is the weight.
using Inputs = std::span<const Input* const>;

inline constexpr int kPreds = 0;
inline constexpr int kTarget = 1;

/// Kernels read labels as float32, which holds every integer up to this one.
inline constexpr int64_t kMaxClasses = int64_t{1} << 24;

/// These two test the bits, because a user's -ffast-math deletes `std::isnan`.
inline bool is_nan(double x) { return (std::bit_cast<uint64_t>(x) << 1) > (uint64_t{0x7ff} << 53); }
inline bool is_finite(double x) { return (std::bit_cast<uint64_t>(x) << 1) < (uint64_t{0x7ff} << 53); }

inline bool fits_float32(double x) { return static_cast<double>(static_cast<float>(x)) == x; }

}  // namespace detail
}  // namespace syncless
