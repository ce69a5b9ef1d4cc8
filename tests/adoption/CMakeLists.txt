foreach(way nvcc extension installed archive fetched subdirectory bare)
  add_test(NAME consumer_${way} COMMAND ${SYNCLESS_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/check_consumer.py ${way})
  set_tests_properties(consumer_${way} PROPERTIES LABELS release SKIP_RETURN_CODE 77 ENVIRONMENT CXX=${CMAKE_CXX_COMPILER})
endforeach()
foreach(way sdist git)
  add_test(NAME pip_${way} COMMAND ${SYNCLESS_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/check_pip.py ${way})
endforeach()

set_tests_properties(pip_sdist pip_git consumer_nvcc consumer_bare PROPERTIES LABELS release COST 100)  # the longest start first

add_test(NAME layers COMMAND ${SYNCLESS_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/check_layers.py)
add_test(NAME reference COMMAND ${SYNCLESS_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/check_reference.py)
add_test(NAME misuse COMMAND ${SYNCLESS_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/check_misuse.py ${CMAKE_CXX_COMPILER}
         "$<TARGET_PROPERTY:syncless::syncless,INTERFACE_INCLUDE_DIRECTORIES>" COMMAND_EXPAND_LISTS)

# All public headers in one object file, which is linked twice: that it links shows that none defines too much.
# `scripts/dev headers` also compiles each one alone, which takes ten minutes on two cores.
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${syncless_INCLUDE_DIR} ${syncless_INCLUDE_DIR}/*.hpp)
foreach(header ${headers})
  set(text "#include <${header}>\n")
  file(CONFIGURE OUTPUT generated/${header}.cpp CONTENT "${text}")
  list(APPEND alone ${CMAKE_CURRENT_BINARY_DIR}/generated/${header}.cpp)
  if(NOT header MATCHES /detail/)
    string(PREPEND everything "${text}")
  endif()
endforeach()
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(CONFIGURE OUTPUT ${generated}/everything.cpp CONTENT "${everything}")
file(CONFIGURE OUTPUT ${generated}/main.cpp CONTENT "int main() {}\n")
add_library(all_headers OBJECT ${generated}/everything.cpp)
add_executable(headers ${generated}/main.cpp $<TARGET_OBJECTS:all_headers>)
target_link_options(headers PRIVATE $<TARGET_OBJECTS:all_headers>)
target_link_libraries(all_headers PRIVATE syncless::strings)
add_library(each_header OBJECT EXCLUDE_FROM_ALL ${alone})
target_link_libraries(headers PRIVATE syncless::syncless)
target_link_libraries(each_header PRIVATE syncless::compiled syncless::strings)
target_compile_options(all_headers PRIVATE -O0)
target_compile_options(each_header PRIVATE -O0)
target_precompile_headers(each_header PRIVATE <ATen/core/Tensor.h>)  # which nearly all include
add_dependencies(release_programs headers)
add_test(NAME headers COMMAND headers)

set_tests_properties(consumer_subdirectory layers reference PROPERTIES LABELS adoption)
set_tests_properties(headers misuse PROPERTIES LABELS release)
