#pragma once

#include <c10/util/Exception.h>

#include <memory>

#include "syncless/config.hpp"

namespace syncless::detail {

/// The data of a timer, which its open scopes point to and which therefore goes with a move.
template <class T>
T& owned_by(const char* owner, const std::unique_ptr<T>& data) {
  TORCH_CHECK(data != nullptr, owner, ": it must be assigned a new one before it is used, got one that was moved from");
  return *data;
}

}  // namespace syncless::detail
