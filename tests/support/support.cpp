#include "support/support.hpp"

#include <cstdlib>
#include <fstream>

bool has_gpu() {
#ifdef SYNCLESS_WITH_CUDA
  return at::hasCUDA() || std::getenv("SYNCLESS_REQUIRE_GPU") != nullptr;
#else
  return false;
#endif
}

std::vector<c10::Stream> any_streams(std::mt19937& random) {
  static const auto choices = [] {
    const c10::impl::VirtualGuardImpl cuda(at::kCUDA);
    std::vector<std::array<c10::Stream, 3>> all;
    for (c10::DeviceIndex index = 0; index < cuda.deviceCount(); ++index) {
      const at::Device gpu(at::kCUDA, index);
      all.push_back({cuda.getDefaultStream(gpu), cuda.getStreamFromGlobalPool(gpu), cuda.getStreamFromGlobalPool(gpu)});
    }
    return all;
  }();
  std::vector<c10::Stream> streams;
  streams.reserve(choices.size());
  for (const auto& of_gpu : choices) streams.push_back(of_gpu[random() % of_gpu.size()]);
  return streams;
}

bool takes_sample() { return std::getenv("SYNCLESS_SAMPLE_CASES") != nullptr; }

void on_each_target(const std::function<void(at::Device)>& test) {
  std::vector<Target> targets;
  for (const sl::detail::Backend* backend : sl::detail::backends().cpu) targets.push_back({backend, at::kCPU});
  if (takes_sample()) targets.erase(targets.begin() + 1, targets.end());
  if (has_gpu()) {
    const at::Device gpu(at::kCUDA, 0);
    targets.push_back({&sl::detail::backend_for(gpu), gpu});
    targets.push_back({kReference.backend, gpu});
  }
  for (const Target& target : targets) {
    INFO(std::string(target.backend->name), " on ", target.device);
    const sl::detail::BackendOverride chosen(*target.backend, target.device.type());
    test(target.device);
  }
}

std::string difference(const Tensor& got, const Tensor& expected, double tolerance, double floor) {
  if (got.scalar_type() != at::kDouble || !got.is_cpu()) return "not a float64 host tensor";
  if (got.sizes() != expected.sizes()) return c10::str("shape ", got.sizes(), ", expected ", expected.sizes());
  const Tensor a = got.contiguous();
  const Tensor b = expected.to(at::kCPU, at::kDouble).contiguous();
  for (int64_t i = 0; i < a.numel(); ++i) {
    const double x = a.const_data_ptr<double>()[i];
    const double y = b.const_data_ptr<double>()[i];
    if (x == y || (std::isnan(x) && std::isnan(y))) continue;
    if (std::isfinite(y) && std::abs(x - y) <= tolerance * (std::abs(y) + floor)) continue;
    return c10::str(std::setprecision(17), "element ", i, " is ", x, ", expected ", y);
  }
  return "";
}

std::string difference(const sl::Results& got, const sl::Results& expected, double tolerance) {
  if (got.names() != expected.names()) return c10::str("names ", got.names(), ", expected ", expected.names());
  for (const auto& [name, tensor] : got) {
    const std::string found = difference(tensor, expected[name], tolerance);
    if (!found.empty()) return c10::str(name, ": ", found);
  }
  return "";
}

std::string state_difference(const sl::AnyMetric& got, const sl::AnyMetric& expected) {
  const std::vector<Tensor> ours = got.stored_tensors();
  const std::vector<Tensor> theirs = expected.stored_tensors();
  for (size_t i = 0; i < theirs.size(); ++i) {
    if (theirs[i].numel() > 0 && ours.at(i).scalar_type() != theirs[i].scalar_type())
      return c10::str("tensor ", i, " is of ", ours[i].scalar_type());
    const std::string found = difference(ours.at(i).cpu().to(at::kDouble), theirs[i], 1e-9);
    if (!found.empty()) return c10::str("tensor ", i, ": ", found);
  }
  return "";
}

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const c10::Error& error) {
    return error.what_without_backtrace();
  }
  return "no error";
}

std::vector<std::function<Tensor(const Tensor&)>> other_layouts() {
  const auto reversed = [](const Tensor& x) {
    std::vector<int64_t> order(x.dim());
    std::iota(order.rbegin(), order.rend(), 0);
    return x.permute(order).contiguous().permute(order);
  };
  const auto with_gaps = [](const Tensor& x) { return at::stack({at::zeros_like(x), x}, -1).select(-1, 1); };
  const auto unaligned = [](const Tensor& x) {
    return at::empty({x.numel() + 1}, x.options()).slice(0, 1).view(x.sizes()).copy_(x);
  };
  return {reversed, with_gaps, unaligned};
}

Folder::Folder() {
  std::string pattern = std::filesystem::temp_directory_path() / "syncless-XXXXXX";
  REQUIRE(mkdtemp(pattern.data()) != nullptr);
  path = pattern;
}

Folder::~Folder() {
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
}

std::string contents_of(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

void write_file(const std::filesystem::path& path, const std::string& contents) {
  std::ofstream(path, std::ios::binary) << contents;
}

sl::Results on_host(const sl::Results& results) {
  std::vector<sl::Results::Entry> entries;
  for (const auto& [name, tensor] : results) entries.emplace_back(name, tensor.cpu());
  return sl::Results(std::move(entries));
}
