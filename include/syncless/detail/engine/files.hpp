// Reads and writes whole files. Errors name the caller, the path and the system's reason.
#pragma once

#include <c10/util/Exception.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <system_error>

#include "syncless/config.hpp"

namespace syncless::detail {

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

inline std::string last_system_error() { return std::generic_category().message(errno); }

class FileReader {
 public:
  FileReader(std::string_view caller, const std::filesystem::path& path)
      : context_(c10::str(caller, ": cannot read ", path, ": ")) {
    std::error_code error;
    size_ = std::filesystem::file_size(path, error);
    TORCH_CHECK(!error, context_, error.message());
    file_.reset(std::fopen(path.c_str(), "rbe"));
    TORCH_CHECK(file_, context_, last_system_error());
  }

  uint64_t size() const { return size_; }

  void read(void* into, size_t bytes) {
    TORCH_CHECK(bytes == 0 || std::fread(into, bytes, 1, file_.get()) == 1, context_,
                std::feof(file_.get()) ? "it changed meanwhile" : last_system_error());
  }

 private:
  std::string context_;
  uint64_t size_;
  File file_;
};

/// Follows symbolic links to the file that `path` names, whether or not that file exists.
inline std::filesystem::path after_links(std::filesystem::path path, std::error_code& error) {
  constexpr int kMostLinks = 40;  // This is Linux's limit. Past it, `weakly_canonical` reports the loop.
  path = std::filesystem::absolute(path, error);
  for (int links = 0; links < kMostLinks && std::filesystem::is_symlink(path, error); ++links)
    path = path.parent_path() / std::filesystem::read_symlink(path, error);
  return std::filesystem::weakly_canonical(path, error);
}

/// Writes a temporary file beside `path` and renames it, so that `path` always holds either the whole earlier file or
/// the whole new one. It follows links, keeps the earlier file's permissions, and refuses a read-only file.
inline void write_atomically(std::string_view caller, const std::filesystem::path& path,
                             std::span<const std::string_view> pieces) {
  namespace fs = std::filesystem;
  const std::string context = c10::str(caller, ": cannot write ", path, ": ");
  std::error_code error;
  const fs::path target = after_links(path, error);
  TORCH_CHECK(!error, context, error.message());
  const fs::file_status earlier = fs::status(target, error);
  TORCH_CHECK(!fs::exists(earlier) || fs::is_regular_file(earlier), context, "it is not a regular file");
  // The permission bits are checked too, because renaming needs only the folder's permission and `access` allows the
  // superuser everything.
  constexpr fs::perms kWritable = fs::perms::owner_write | fs::perms::group_write | fs::perms::others_write;
  TORCH_CHECK(!fs::exists(earlier) ||
                  ((earlier.permissions() & kWritable) != fs::perms::none && access(target.c_str(), W_OK) == 0),
              context, "it is read-only");
  // A process in another container may have the same id, so the mode "x" refuses a name that is already taken.
  static std::atomic<uint64_t> attempts = 0;
  fs::path temporary;
  File file;
  do {
    temporary = target.parent_path() / (".syncless-" + std::to_string(getpid()) + '-' + std::to_string(attempts++));
    file.reset(std::fopen(temporary.c_str(), "wbxe"));
  } while (!file && errno == EEXIST);
  TORCH_CHECK(file, context, last_system_error());

  if (fs::exists(earlier)) fs::permissions(temporary, earlier.permissions(), error);
  bool is_written = true;
  for (const std::string_view piece : pieces)
    is_written = is_written && (piece.empty() || std::fwrite(piece.data(), piece.size(), 1, file.get()) == 1);
  if (is_written && std::fflush(file.get()) == 0 && fsync(fileno(file.get())) == 0 &&
      std::rename(temporary.c_str(), target.c_str()) == 0)
    return;
  const std::string reason = last_system_error();
  fs::remove(temporary, error);
  TORCH_CHECK(false, context, reason);
}

}  // namespace syncless::detail
