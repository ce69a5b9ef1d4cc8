// The back ends, compiled once for the files that define SYNCLESS_COMPILED. CMake's syncless::compiled does both.
#include "syncless/engine/backend_list.hpp"

namespace syncless::detail {

Backends find_compiled_backends() { return find_backends(); }

}  // namespace syncless::detail
