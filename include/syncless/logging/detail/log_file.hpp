// A file that grows by whole records, so that it can be read at any time and after any failure.
#pragma once

#include <fcntl.h>
#include <sys/file.h>

#include "syncless/detail/engine/files.hpp"

namespace syncless::detail {

class LogFile {
 public:
  /// Opens or creates the file and its folder, and keeps other loggers out of it.
  explicit LogFile(const std::filesystem::path& path) : context_(c10::str("Logger: cannot write ", path, ": ")) {
    std::error_code error;
    path_ = after_links(path, error);
    if (!error) std::filesystem::create_directories(path_.parent_path(), error);
    TORCH_CHECK(!error, context_, error.message());
    TORCH_CHECK(!std::filesystem::exists(path_) || std::filesystem::is_regular_file(path_), context_,
                "it is not a regular file");
    const int descriptor = open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    TORCH_CHECK(descriptor >= 0, context_, last_system_error());
    file_.reset(fdopen(descriptor, "r+"));
    // Some network file systems have no locks, which is no reason to refuse them.
    TORCH_CHECK(flock(descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK, context_,
                "another logger has it open. With several ranks, set the option rank");
    size_ = std::filesystem::file_size(path_);
  }

  /// It is absolute, so that a later change of the working directory does not matter.
  const std::filesystem::path& path() const { return path_; }
  uint64_t size() const { return size_; }

  void append(std::string_view bytes) { replace_end({}, bytes); }

  /// Overwrites `old_end`, with which the file ends, by text that is no shorter. If that fails, the file is as it was.
  void replace_end(std::string_view old_end, std::string_view new_end) {
    const uint64_t offset = size_ - old_end.size();
    if (write_at(offset, new_end)) {
      size_ = offset + new_end.size();
      return;
    }
    const std::string reason = last_system_error();
    truncate(size_);
    write_at(offset, old_end);
    TORCH_CHECK(false, context_, reason);
  }

  void truncate(uint64_t size) {
    TORCH_CHECK(ftruncate(fileno(file_.get()), static_cast<off_t>(size)) == 0, context_, last_system_error());
    size_ = size;
  }

 private:
  bool write_at(uint64_t offset, std::string_view bytes) {
    for (size_t done = 0; done < bytes.size();) {
      const ssize_t count =
          pwrite(fileno(file_.get()), bytes.data() + done, bytes.size() - done, static_cast<off_t>(offset + done));
      if (count < 0 && errno != EINTR) return false;
      done += std::max<ssize_t>(count, 0);
    }
    return true;
  }

  std::string context_;
  std::filesystem::path path_;
  File file_;
  uint64_t size_ = 0;
};

}  // namespace syncless::detail
