// Keeps compiled kernels on disk, so that later processes and other ranks need not compile them.
#pragma once

#include <array>
#include <cstdlib>
#include <fstream>
#include <functional>
#include <sstream>

#include "syncless/detail/engine/files.hpp"

namespace syncless::detail::cuda {

/// Returns the folder of the cache, or an empty path if kernels are not to be kept.
inline std::filesystem::path kernel_cache_folder() {
  if (const char* const chosen = std::getenv("SYNCLESS_KERNEL_CACHE")) return chosen;
  const char* const caches = std::getenv("XDG_CACHE_HOME");
  if (caches != nullptr && *caches != '\0') return std::filesystem::path(caches) / "syncless/kernels";
  const char* const home = std::getenv("HOME");
  return home == nullptr ? "" : std::filesystem::path(home) / ".cache/syncless/kernels";
}

/// Returns the code that is cached for the key, or else calls `compile` and caches that. A file holds the whole key, a
/// hash of the code, and the code, so that a damaged file or that of another kernel is never loaded.
inline std::string cached_code(const std::filesystem::path& folder, const std::string& key,
                               const std::function<std::string()>& compile) {
  if (folder.empty()) return compile();
  constexpr size_t kDigits = 20;
  const auto hash_of = [](std::string_view text) {
    const std::string digits = std::to_string(std::hash<std::string_view>()(text));
    return std::string(kDigits - digits.size(), '0') + digits;
  };
  const std::filesystem::path path = folder / hash_of(key);
  std::ostringstream contents;
  contents << std::ifstream(path, std::ios::binary).rdbuf();
  if (const std::string_view kept = contents.view(); kept.starts_with(key) && kept.size() > key.size() + kDigits) {
    const std::string_view code = kept.substr(key.size() + kDigits);
    if (kept.substr(key.size(), kDigits) == hash_of(code)) return std::string(code);
  }

  std::string code = compile();
  try {
    std::filesystem::create_directories(folder);
    write_atomically("syncless", path, std::array<std::string_view, 3>{key, hash_of(code), code});
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a read-only or full disk costs only time
  }
  return code;
}

}  // namespace syncless::detail::cuda
