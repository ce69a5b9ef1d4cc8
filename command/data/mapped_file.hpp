// Maps a file into memory, so that only the parts in use need room there.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>

#include "command/errors.hpp"

namespace syncless::command {

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

/// Takes what `fopen` or `tmpfile` returned, and throws if that failed.
inline File checked_file(std::FILE* file) {
  if (file == nullptr) fail(std::strerror(errno));
  return {file, std::fclose};
}

/// The bytes of a file, which can only be read.
class MappedFile {
 public:
  /// At least `padding` zeros follow the bytes, for a parser that reads past their end.
  explicit MappedFile(const std::filesystem::path& path, size_t padding = 0)
      : MappedFile(checked_file(std::fopen(path.c_str(), "rb")), padding) {}

  explicit MappedFile(const File& file, size_t padding = 0) : padding_(padding) {
    const off_t size = lseek(fileno(file.get()), 0, SEEK_END);
    if (size == 0) fail("it is empty");
    if (size < 0) fail("it must be a regular file, got a pipe or the like");
    void* start = mmap(nullptr, size + padding, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start != MAP_FAILED) start = mmap(start, size, PROT_READ, MAP_SHARED | MAP_FIXED, fileno(file.get()), 0);
    if (start == MAP_FAILED) fail("it cannot be mapped into memory: ", std::strerror(errno));
    bytes_ = {static_cast<const char*>(start), static_cast<size_t>(size)};
  }

  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile() { munmap(const_cast<char*>(bytes_.data()), bytes_.size() + padding_); }

  std::string_view bytes() const { return bytes_; }

  /// Frees the memory of a part of the bytes. They are read again if they are needed.
  void release(std::string_view part) const {
    const size_t before = static_cast<size_t>(part.data() - bytes_.data()) % getpagesize();
    madvise(const_cast<char*>(part.data() - before), before + part.size(), MADV_DONTNEED);
  }

 private:
  std::string_view bytes_;
  size_t padding_;
};

}  // namespace syncless::command
