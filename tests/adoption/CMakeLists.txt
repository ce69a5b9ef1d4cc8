foreach(way installed archive fetched subdirectory bare extension nvcc)
  add_test(NAME consumer_${way} COMMAND ${SYNCLESS_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/check_consumer.py ${way})
  set_tests_properties(consumer_${way} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT CXX=${CMAKE_CXX_COMPILER})
endforeach()

add_test(NAME layers COMMAND ${SYNCLESS_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/check_layers.py)
add_test(NAME misuse COMMAND ${SYNCLESS_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/check_misuse.py ${CMAKE_CXX_COMPILER}
         "$<TARGET_PROPERTY:syncless::syncless,INTERFACE_INCLUDE_DIRECTORIES>" COMMAND_EXPAND_LISTS)

# Each header in a file of its own, and all of them in one more. That they link shows that none defines too much.
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${syncless_INCLUDE_DIR} ${syncless_INCLUDE_DIR}/*.hpp)
set(everything "int main() {}\n")
foreach(header ${headers})
  set(text "#include <${header}>\n")
  if(header MATCHES "engine/cuda/(compile|driver|kernel).hpp")
    set(text "#include <syncless/engine/cuda/config.hpp>\n#ifdef SYNCLESS_WITH_CUDA\n${text}#endif\n")
  endif()
  file(CONFIGURE OUTPUT generated/${header}.cpp CONTENT "${text}")
  list(APPEND sources ${CMAKE_CURRENT_BINARY_DIR}/generated/${header}.cpp)
  string(PREPEND everything "${text}")
endforeach()
file(CONFIGURE OUTPUT generated/everything.cpp CONTENT "${everything}")
syncless_program(headers ${sources} ${CMAKE_CURRENT_BINARY_DIR}/generated/everything.cpp)
target_compile_options(headers PRIVATE -O0)
target_precompile_headers(headers PRIVATE <ATen/core/Tensor.h>)  # which nearly all include
add_dependencies(test_programs headers)
add_test(NAME headers COMMAND headers)
