// Multiplies the rows of two matrices on the host. Unlike libtorch's product, it can skip all above a diagonal, and is
// as fast for a few dozen rows as for thousands.
#pragma once

#include <ATen/Parallel.h>
#include <ATen/ops/from_blob.h>

#include <atomic>

#include "syncless/detail/engine/backends.hpp"
#include "syncless/detail/engine/cpu/threads.hpp"
#include "syncless/detail/statistics/loops.hpp"

#if defined(__x86_64__) && !defined(__CUDACC__)
#define SYNCLESS_PRODUCT_KERNELS
#include "syncless/detail/engine/cpu/avx2.hpp"
#include "syncless/detail/engine/cpu/avx512.hpp"
#endif

namespace syncless::detail {

/// Views adjacent rows of a contiguous tensor.
template <class T>
struct Rows {
  const T* data = nullptr;
  int64_t count = 0;
  int64_t features = 0;

  /// Views all rows along the last dimension, which must not be empty.
  static Rows in(const at::Tensor& tensor) {
    return {tensor.const_data_ptr<T>(), tensor.numel() / tensor.size(-1), tensor.size(-1)};
  }

  const T* operator[](int64_t row) const { return data + row * features; }
  /// `end` may lie past the last row.
  Rows slice(int64_t first, int64_t end) const { return {(*this)[first], std::min(end, count) - first, features}; }
};

/// Asks for the dot product of row `i` with column `j` at `products[i * pitch + j]`. The columns are stored as rows.
template <class T>
struct RowProducts {
  Rows<T> rows;
  Rows<T> columns;
  T* products;
  int64_t pitch;
  int64_t diagonal = columns.count;  ///< A product may be left unset if `j > i + diagonal`.

  RowProducts block(int64_t top, int64_t bottom, int64_t left, int64_t right) const {
    T* const corner = top < rows.count ? products + top * pitch + left : nullptr;
    return {rows.slice(top, bottom), columns.slice(left, right), corner, pitch, diagonal + top - left};
  }
};

/// Holds rows that will soon be multiplied, and brings them into the cache a few at a time.
struct Upcoming {
  std::array<Rows<float>, 2> sides = {};
  int64_t fetched = 0;

  /// Fetches as many values as the memory can deliver during so many products with each of four columns.
  void fetch(int64_t products) {
    constexpr int64_t kLine = 16;
    const int64_t first = std::exchange(fetched, fetched + (products / 10 + kLine) / kLine * kLine);
    for (const Rows<float>& side : sides) {
      const int64_t end = std::min(fetched, side.count * side.features);
      for (int64_t i = first; i < end; i += kLine) __builtin_prefetch(side.data + i, 0, 2);
    }
  }
};

struct ProductKernel {
  void (*multiply)(const RowProducts<float>& job, Upcoming upcoming);
  float (*square_of_row)(const float* row, int64_t features);
};

/// So many features of a tile's rows stay in the L1 cache.
inline constexpr int64_t kFeaturesAtOnce = 1024;

}  // namespace syncless::detail

#ifdef SYNCLESS_PRODUCT_KERNELS
SYNCLESS_BEGIN_TARGET("avx2,fma,f16c")
namespace syncless::detail::cpu::avx2 {
#include "syncless/detail/statistics/row_products.inl"
}
SYNCLESS_END_TARGET()

SYNCLESS_BEGIN_TARGET("avx512f,avx512bw,avx512dq,avx512vl,avx2,fma,f16c")
namespace syncless::detail::cpu::avx512 {
#include "syncless/detail/statistics/row_products.inl"
}
SYNCLESS_END_TARGET()
#endif

namespace syncless::detail {

/// Multiplies with the instruction set of the CPU's back end. It leaves float64, and other processors, to libtorch.
template <class T>
class RowMultiplier {
 public:
  /// It multiplies so many rows at a time, which every shape of tile divides.
  static constexpr int64_t kBlockRows = 264;

  RowMultiplier() {
#ifdef SYNCLESS_PRODUCT_KERNELS
    const std::string_view backend = std::is_same_v<T, float> ? backend_for(at::kCPU).name : "";
    if (backend == "avx2") kernel_ = &cpu::avx2::kProductKernel;
    if (backend == "avx512") kernel_ = &cpu::avx512::kProductKernel;
#endif
  }

  /// Says whether a call of `multiply` costs too much for small matrices.
  bool calls_libtorch() const { return kernel_ == nullptr; }

  /// `next` has the matrices of the following call, if they are not in the cache.
  void multiply(const RowProducts<T>& job, const std::array<Rows<T>, 2>& next = {}) const {
    const int64_t features = job.rows.features;
    if (job.rows.count == 0 || job.columns.count == 0) return;
    if constexpr (std::is_same_v<T, float>) {
      if (kernel_ != nullptr) return multiply_blocks(job, next);
    }
    const auto view = [](const T* data, int64_t rows, int64_t columns, int64_t pitch) {
      return at::from_blob(const_cast<T*>(data), {rows, columns}, {pitch, 1}, c10::CppTypeToScalarType<T>::value);
    };
    view(job.products, job.rows.count, job.columns.count, job.pitch)
        .addmm_(view(job.rows.data, job.rows.count, features, features),
                view(job.columns.data, job.columns.count, features, features).t(), /*beta=*/0);
  }

  /// Returns the product of a row with itself.
  T square(const T* row, int64_t features) const {
    if constexpr (std::is_same_v<T, float>) {
      if (kernel_ != nullptr) return kernel_->square_of_row(row, features);
    }
    return Chains::sum(features, [&](int64_t k) { return row[k] * row[k]; });
  }

  /// Calls `task` with each index below `count`, on several threads if so many `products` for each make that worth
  /// while. A product of libtorch has its own threads.
  void share_out(int64_t count, int64_t products, c10::function_ref<void(int64_t)> task) const {
    constexpr int64_t kProductsOfThread = 1 << 20;
    const int64_t worth = calls_libtorch() ? 1 : count * products / kProductsOfThread;
    const int64_t threads = std::min({count, worth, int64_t{at::get_num_threads()}, cpu::kMaxThreads});
    std::atomic<int64_t> next = 0;
    const auto work = [&] {
      for (int64_t index = next++; index < count; index = next++) task(index);
    };
    threads <= 1 ? work() : cpu::on_threads(threads, work);
  }

 private:
  /// Cuts a job into blocks for the L2 cache and for the threads.
  void multiply_blocks(const RowProducts<float>& job, const std::array<Rows<float>, 2>& next) const {
    constexpr int64_t kWidth = 128;
    const int64_t down = (job.rows.count + kBlockRows - 1) / kBlockRows;
    const int64_t blocks = down * ((job.columns.count + kWidth - 1) / kWidth);
    share_out(blocks, job.rows.count * job.columns.count * job.rows.features / blocks, [&](int64_t block) {
      const int64_t top = block % down * kBlockRows;
      const int64_t left = block / down * kWidth;
      kernel_->multiply(job.block(top, top + kBlockRows, left, left + kWidth),
                        block + 1 == blocks ? Upcoming{next} : Upcoming{});
    });
  }

  const ProductKernel* kernel_ = nullptr;
};

}  // namespace syncless::detail
