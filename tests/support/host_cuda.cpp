#include "support/host_cuda.hpp"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <syncless/detail/engine/aten/kernel.hpp>
#include <syncless/detail/engine/cuda/kernel_source.hpp>
#include <syncless/detail/engine/cuda/results_source.hpp>

namespace {

using namespace sl::detail;

void run_command(const std::string& command) { TORCH_CHECK(std::system(command.c_str()) == 0, "failed: ", command); }

std::string read_file(const std::string& path) { return c10::str(std::ifstream(path).rdbuf()); }

/// Returns the path of a program that runs the kernel. Programs are kept between test runs.
std::string build(const std::string& kernel, const std::string& sanitizers) {
  const auto header = [](const std::string& name) {
    const std::string text = read_file(TESTS_DIR "/cuda_host/" + name);
    return text.substr(text.find("#pragma once") + 12);
  };
  const std::string source =
      header("threads.hpp") + header("cuda.hpp") + "namespace kernel {\n" + kernel + "}\n" + header("launch.hpp");
  std::string program = KERNELS_DIR "/" + std::to_string(std::hash<std::string>()(source + sanitizers));
  if (std::filesystem::exists(program)) return program;
  std::filesystem::create_directories(KERNELS_DIR);
  std::ofstream(program + ".cpp") << source;
  run_command(c10::str(HOST_COMPILER " -std=c++20 -g1 -pthread -fno-sanitize-recover=all -fsanitize=", sanitizers, " '",
                       program, ".cpp' -o '", program, "'"));
  return program;
}

class SourceKernel : public Kernel {
 public:
  using Kernel::Kernel;

  void bind(Inputs inputs, at::Device /*device*/) override {
    layout_.bind(program(), inputs);
    shape_ = cuda::shape_for(program(), layout_);
    source_ = cuda::kernel_source(program(), shape_);
  }

 protected:
  BatchLayout layout_;
  cuda::Shape shape_{};
  std::string source_;
};

/// Notes the source, and leaves the work to ATen.
class RecordingKernel : public SourceKernel {
 public:
  using SourceKernel::SourceKernel;

  void run(Inputs inputs, const Destination& state) override {
    sources.insert(source_);
    aten::AtenKernel worker(program());
    worker.bind(inputs, at::kCPU);
    worker.run(inputs, state);
  }

  static inline std::set<std::string> sources;
};

/// Notes the source when `prepare` asks for it. It cannot run.
class RecordingResultsKernel : public ResultsKernel {
 public:
  explicit RecordingResultsKernel(const ResultsProgram& program) {
    RecordingKernel::sources.insert(cuda::results_source(program));
  }

  void bind(at::Device /*device*/) override {}
  void run(const Destination& /*state*/) override { FAIL("forward needs a GPU"); }
};

template <bool kFindsRaces>
class HostKernel : public SourceKernel {
 public:
  using SourceKernel::SourceKernel;

  void run(Inputs inputs, const Destination& state) override {
    cuda::Launch launch(program());
    launch.plan(program(), layout_, shape_, /*resident_blocks=*/3);
    int64_t& stage = launch.words[cuda::Launch::kStage];
    for (stage = 0; stage < launch.words[cuda::Launch::kStages]; ++stage) run_stage(launch, inputs, state);
  }

 private:
  void run_stage(const cuda::Launch& launch, Inputs inputs, const Destination& state) {
    // Only the counters start at 0, and a kernel must leave them so.
    if (!counters_.defined()) {
      counters_ = at::zeros({state.layout.scratch_counters()}, at::kDouble);
      of_slices_ = at::full({kSliceSlots}, kNan, at::kDouble);
      of_blocks_ = at::full({state.layout.slots_of_blocks()}, kNan, at::kDouble);
    }
    std::vector<std::pair<int64_t, Tensor>> buffers{{cuda::Launch::kState, state.values},
                                                    {cuda::Launch::kUpdates, state.values[kUpdatesSlot]},
                                                    {cuda::Launch::kScratch, counters_},
                                                    {cuda::Launch::kOfSlices, of_slices_},
                                                    {cuda::Launch::kOfBlocks, of_blocks_}};
    for (size_t s = 0; s < program().sources.size(); ++s) {
      const sl::Input& input = *inputs[program().sources[s].input];
      if (input.is_tensor()) buffers.emplace_back(launch.word_of_source(s), input.tensor());
    }

    const std::string path = KERNELS_DIR "/launch" + std::to_string(getpid());
    const std::string executable = build(source_, kFindsRaces ? "thread" : "address,undefined,float-cast-overflow");
    std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary | std::ios::trunc);
    const auto write = [&](const std::vector<int64_t>& numbers) {
      file.write(reinterpret_cast<const char*>(numbers.data()), static_cast<std::streamsize>(numbers.size() * 8));
    };
    write({launch.blocks(state.layout), static_cast<int64_t>(launch.words.size())});
    write(launch.words);
    write({static_cast<int64_t>(buffers.size())});
    std::vector<std::streampos> places;
    std::vector<std::string> before;
    for (const auto& [word, tensor] : buffers) {
      write({word, reinterpret_cast<int64_t>(tensor.const_data_ptr()) % 16, bytes_spanned(tensor)});
      places.push_back(file.tellp());
      file << before.emplace_back(static_cast<const char*>(tensor.const_data_ptr()), bytes_spanned(tensor));
    }
    file.flush();
    // Older sanitizers cannot start under the address randomisation of newer Linux kernels.
    run_command("ASAN_OPTIONS=detect_leaks=0 setarch -R '" + executable + "' '" + path + "'");
    for (size_t i = 0; i < buffers.size(); ++i) {
      // Outputs may be interleaved in one storage, so only the bytes that this buffer's copy has changed come back.
      std::string after(before[i].size(), '\0');
      file.seekg(places[i]).read(after.data(), std::ssize(after));
      auto* const bytes = static_cast<char*>(buffers[i].second.data_ptr());
      for (size_t at = 0; at < after.size(); ++at) {
        if (after[at] != before[i][at]) bytes[at] = after[at];
      }
    }
    std::filesystem::remove(path);
  }

  static int64_t bytes_spanned(const Tensor& tensor) {
    return static_cast<int64_t>(
        at::detail::computeStorageNbytes(tensor.sizes(), tensor.strides(), tensor.element_size()));
  }

  Tensor counters_;
  Tensor of_slices_;
  Tensor of_blocks_;
};

}  // namespace

const Backend kCudaUnderAsan{"cuda source under AddressSanitizer", make_kernel<HostKernel<false>>};
const Backend kCudaUnderTsan{"cuda source under ThreadSanitizer", make_kernel<HostKernel<true>>};

std::set<std::string> kernel_sources_of(const std::function<void()>& action) {
  static const Backend recorder{"recorder", make_kernel<RecordingKernel>, /*is_fused=*/true,
                                make_results_kernel<RecordingResultsKernel>};
  const BackendOverride chosen(recorder);
  action();
  return std::exchange(RecordingKernel::sources, {});
}
