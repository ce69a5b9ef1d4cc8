// Prints the CUDA source that reads the lines of images for a `WindowReader`.
#pragma once

#include "syncless/detail/engine/cuda/print_steps.hpp"
#include "syncless/detail/engine/program.hpp"

namespace syncless::detail::cuda {

inline constexpr std::string_view kWindowSource = R"cuda(
// The column of a window that one position reads. A plane has fewer than 2^31 pixels.
struct Window {
  i64 start;  // the distance from the first image to this column in the first line of its plane
  int top, height, width;
  bool is_whole, is_in_image;

  __device__ static int reflected(int index, int size) { return index < 0 ? -index : index < size ? index : 2 * size - 2 - index; }

  __device__ Window(const Arguments& a, i64 position) : height(int(a.height)), width(int(a.width)) {
    const int length = width + 2 * kLeftMargin, lines = height + 2 * (kTopMargin - kHalfHeight);
    const i64 line = position / length, plane = line / lines;
    const int column = int(position - line * length), x = column - kLeftMargin;
    top = int(line - plane * lines) - kTopMargin;
    is_whole = column < length - 2 * kHalfWidth;
    is_in_image = x >= 0 && x < width;
    start = plane * height * width + reflected(x, width);
  }

  __device__ real pixel(const Operand& images, int line) const {
    const int y = top + line;
    if (kHasZeros && !(is_in_image && y >= 0 && y < height)) return 0;
    return (static_cast<const real*>(images.data) + start)[(kTopMargin > 0 ? reflected(y, height) : y) * width];
  }
};
)cuda";

inline std::string window_source(const Program& program) {
  if (!program.window) return "";
  const WindowReader& window = *program.window;
  return join("constexpr int kHalfHeight = ", window.half_height, ", kHalfWidth = ", window.half_width,
              ", kTopMargin = ", window.top_margin(), ", kLeftMargin = ", window.left_margin(),
              ";\nconstexpr bool kHasZeros = ", window.edge == WindowReader::Edge::zeros, ";\n", kWindowSource);
}

}  // namespace syncless::detail::cuda
