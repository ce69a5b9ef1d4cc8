// What the stand-in for NVRTC gives the driver in place of machine code or PTX.
#pragma once

#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>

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
    for (const bool is_ptx : {false, true}) {
      const std::string_view start = is_ptx ? "simulated compute_" : "simulated sm_";
      if (!std::string_view(code).starts_with(start)) continue;
      char* space = nullptr;
      const auto architecture = static_cast<int>(std::strtol(code + start.size(), &space, 10));
      return Image{is_ptx, architecture, space + 1};
    }
    return std::nullopt;
  }
};

}  // namespace simulator
