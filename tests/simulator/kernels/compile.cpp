#include "kernels/compile.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace simulator {
namespace {

/// The build empties this folder whenever anything but a kernel's source could change its library.
constexpr const char* kFolder = SIMULATOR_DIR "/compiled/";

/// Makes others who need the same kernel wait for it, and not compile it too.
class FileLock {
 public:
  explicit FileLock(const std::string& path) : file_(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {
    if (file_ < 0) throw std::runtime_error("cannot create " + path);
    while (flock(file_, LOCK_EX) != 0 && errno == EINTR) continue;
  }
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock() {
    flock(file_, LOCK_UN);  // closing is not enough if a child has been forked meanwhile
    close(file_);
  }

 private:
  int file_;
};

bool exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

bool run_compiler(std::string stem) {
  std::string script = SIMULATOR_DIR "/compile";
  std::string task = "kernel";
  const std::array<char*, 4> arguments{script.data(), task.data(), stem.data(), nullptr};
  pid_t child = 0;
  if (posix_spawn(&child, script.c_str(), nullptr, nullptr, arguments.data(), environ) != 0) return false;
  int status = -1;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  return status == 0;
}

}  // namespace

std::string compile_for_host(const std::string& source) {
  const std::string stem = kFolder + std::to_string(std::hash<std::string>()(source));
  std::string library = stem + ".so";
  if (exists(library)) return library;
  mkdir(kFolder, 0777);
  const FileLock lock(stem + ".cpp");
  if (exists(library)) return library;

  std::ofstream(stem + ".cpp") << "namespace kernel {\n" << source << "\n}\n#include \"kernels/entry.hpp\"\n";
  if (run_compiler(stem)) return library;
  std::ostringstream messages;
  messages << "the host's compiler failed:\n" << std::ifstream(stem + ".log").rdbuf();
  throw std::runtime_error(messages.str());
}

}  // namespace simulator
