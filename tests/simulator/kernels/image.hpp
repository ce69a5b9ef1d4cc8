// What the stand-in for NVRTC gives the driver in place of machine code or PTX.
#pragma once

#include <cstdio>
#include <optional>
#include <string>

namespace simulator {

/// Says which kind of code this stands for, and names the host library that holds the kernel.
struct Image {
  bool is_ptx;
  int architecture;
  std::string library{};

  /// The kind of code as NVRTC's options name it, such as "sm_90" or "compute_90".
  std::string name() const { return (is_ptx ? "compute_" : "sm_") + std::to_string(architecture); }

  /// The form that `parse` reads.
  std::string text() const { return "simulated " + name() + " " + library; }

  /// Returns nothing if the code is no result of `text`.
  static std::optional<Image> parse(const char* code) {
    int architecture = 0;
    int length = 0;
    if (std::sscanf(code, "simulated sm_%d %n", &architecture, &length) == 1)
      return Image{false, architecture, code + length};
    if (std::sscanf(code, "simulated compute_%d %n", &architecture, &length) == 1)
      return Image{true, architecture, code + length};
    return std::nullopt;
  }
};

}  // namespace simulator
