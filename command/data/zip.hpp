// Opens ZIP archives, which is what the files of numpy.savez and torch.save are.
#pragma once

#include <zip.h>

#include <filesystem>
#include <memory>

#include "command/errors.hpp"

namespace syncless::command {

struct ZipArchive {
  explicit ZipArchive(const std::filesystem::path& path) {
    int code = 0;
    handle.reset(zip_open(path.c_str(), ZIP_RDONLY, &code));
    if (!handle) fail(code == ZIP_ER_OPEN ? "it cannot be opened" : "it must be a whole ZIP archive");
    members.resize(zip_get_num_entries(handle.get(), 0));
    for (size_t i = 0; i < members.size(); ++i) {
      if (zip_stat_index(handle.get(), i, 0, &members[i]) != 0) fail(zip_strerror(handle.get()));
    }
  }

  std::unique_ptr<zip_t, void (*)(zip_t*)> handle{nullptr, zip_discard};
  std::vector<zip_stat_t> members;
};

}  // namespace syncless::command
