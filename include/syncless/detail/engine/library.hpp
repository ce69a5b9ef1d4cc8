// Functions of C libraries that are opened at run time, so that a program links nothing but libtorch.
#pragma once

#include <ATen/DynamicLibrary.h>

#include "syncless/config.hpp"

namespace syncless::detail {

/// A function's address, which becomes a pointer of whichever type it is assigned to.
class Symbol {
 public:
  Symbol(at::DynamicLibrary& library, const char* name) : address_(library.sym(name)) {}

  template <class Function>
  operator Function*() const {
    return reinterpret_cast<Function*>(address_);
  }

 private:
  void* address_;
};

/// The one object of a struct of symbols. It is never destroyed, since static metrics may be used while the process
/// exits.
template <class Functions>
const Functions& opened() {
  static const auto* const only = new Functions;
  return *only;
}

}  // namespace syncless::detail
