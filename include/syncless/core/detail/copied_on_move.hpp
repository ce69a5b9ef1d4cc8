#pragma once

#include <utility>

#include "syncless/config.hpp"

namespace syncless::detail {

/// A `T` that a move leaves as it was, so that its owner can still be used after a move.
template <class T>
struct CopiedOnMove : T {
  CopiedOnMove() = default;
  CopiedOnMove(T value) : T(std::move(value)) {}
  // Declaring these two leaves the class without move operations.
  CopiedOnMove(const CopiedOnMove&) noexcept = default;
  CopiedOnMove& operator=(const CopiedOnMove&) = default;
  ~CopiedOnMove() = default;
};

}  // namespace syncless::detail
