// What all tests share.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <random>
#include <string>
#include <syncless/detail/runtime/metric_impl.hpp>
#include <syncless/registry.hpp>
#include <vector>

#include "support/third_party.hpp"

namespace sl = syncless;
using at::Tensor;
using sl::detail::kInfinity;
using sl::detail::kNan;

inline sl::Metric make(const std::string& name, const sl::OptionMap& options = {}) {
  return sl::make_metric(name, options);
}

/// A back end, and the device whose tensors it takes.
struct Target {
  const sl::detail::Backend* backend;
  at::Device device;
};

inline const Target kReference{sl::detail::backends().other, at::kCPU};

/// Whether there is a real GPU or the simulated device.
bool has_gpu();

/// One of three streams for each GPU.
std::vector<c10::Stream> any_streams(std::mt19937& random);

/// Whether to save time by taking only some of the reference cases, and only the fastest back end of the CPU.
bool takes_sample();

/// Runs `test` with each back end that this machine has.
void on_each_target(const std::function<void(at::Device)>& test);

/// Empty if the shapes are equal and |got - expected| <= tolerance (|expected| + floor), with NaN equal to NaN.
std::string difference(const Tensor& got, const Tensor& expected, double tolerance, double floor = 1e-2);
std::string difference(const sl::Results& got, const sl::Results& expected, double tolerance);
inline std::string difference(const Tensor& got, double expected, double tolerance) {
  return difference(got, at::scalar_tensor(expected, at::kDouble), tolerance, 0);
}

/// Empty if two metrics store the same, up to the rounding of float64 sums.
std::string state_difference(const sl::AnyMetric& got, const sl::AnyMetric& expected);

#define CHECK_CLOSE(...) CHECK(difference(__VA_ARGS__) == "")

/// The message of the c10::Error that `action` throws, or "no error".
std::string error_of(const std::function<void()>& action);

#define CHECK_ERROR(expression, text) \
  CHECK(doctest::String(error_of([&] { expression; }).c_str()) == doctest::Contains(text))

/// Collects libtorch's warnings in its scope.
class Warnings : public c10::WarningHandler {
 public:
  void process(const c10::Warning& warning) override { text += warning.msg(); }

  std::string text;

 private:
  c10::WarningUtils::WarningHandlerGuard guard_{this};
};

/// A new folder, which is removed with all in it at the end of the scope.
struct Folder {
  Folder();
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder();

  std::filesystem::path operator/(const std::string& name) const { return path / name; }

  std::filesystem::path path;
};

std::string contents_of(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, const std::string& contents);

sl::Results on_host(const sl::Results& results);

inline Tensor floats(at::ArrayRef<double> values) { return at::tensor(values, at::kDouble).to(at::kFloat); }
inline Tensor doubles(at::ArrayRef<double> values) { return at::tensor(values, at::kDouble); }
inline Tensor longs(at::ArrayRef<int64_t> values) { return at::tensor(values, at::kLong); }

/// The same values, laid out in other ways: dimensions reversed, with gaps, and off any 16-byte boundary.
std::vector<std::function<Tensor(const Tensor&)>> other_layouts();
