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
  explicit MappedFile(const std::filesystem::path& path) : MappedFile(checked_file(std::fopen(path.c_str(), "rb"))) {}

  explicit MappedFile(const File& file) {
    const off_t size = lseek(fileno(file.get()), 0, SEEK_END);
    if (size == 0) fail("it is empty");
    void* const start = mmap(nullptr, size, PROT_READ, MAP_SHARED, fileno(file.get()), 0);
    if (start == MAP_FAILED) fail("it cannot be mapped into memory: ", std::strerror(errno));
    bytes_ = {static_cast<const char*>(start), static_cast<size_t>(size)};
  }

  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile() { munmap(const_cast<char*>(bytes_.data()), bytes_.size()); }

  std::string_view bytes() const { return bytes_; }

  /// Frees the memory of a part of the bytes. They are read again if they are needed.
  void release(std::string_view part) const {
    const size_t before = static_cast<size_t>(part.data() - bytes_.data()) % getpagesize();
    madvise(const_cast<char*>(part.data() - before), before + part.size(), MADV_DONTNEED);
  }

 private:
  std::string_view bytes_;
};

}  // namespace syncless::command
