# Assembles the Python package in this folder of the build, so that PYTHONPATH can name it. pip installs a copy.
execute_process(COMMAND ${SYNCLESS_PYTHON} -c "import sysconfig; print(sysconfig.get_path('include'), end='')"
                OUTPUT_VARIABLE python_include COMMAND_ERROR_IS_FATAL ANY)
if(NOT EXISTS ${python_include}/Python.h)
  message(FATAL_ERROR "The Python package needs ${python_include}/Python.h, which is python3-dev on Debian")
endif()
add_library(torch_python_headers INTERFACE)
target_include_directories(torch_python_headers SYSTEM INTERFACE ${python_include})
target_link_libraries(torch_python_headers INTERFACE syncless::compiled ${SYNCLESS_TORCH}/lib/libtorch_python.so)

set(package ${CMAKE_CURRENT_BINARY_DIR}/syncless)
add_library(python_core MODULE src/metrics.cpp src/module.cpp src/tools.cpp src/updates.cpp)
set_target_properties(python_core PROPERTIES PREFIX "" OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package}
                                             CXX_VISIBILITY_PRESET hidden UNITY_BUILD ON)
target_compile_options(python_core PRIVATE ${SYNCLESS_COMPILED_OPTIMIZE})
target_compile_definitions(python_core PRIVATE NDEBUG)  # Without it, pybind11 checks the GIL at every reference.
target_link_libraries(python_core PRIVATE torch_python_headers)
# A user's extension in the same process may have another version of the library, so no symbol is shared.
target_link_options(python_core PRIVATE LINKER:--exclude-libs,ALL)

file(GLOB sources CONFIGURE_DEPENDS syncless/*.py syncless/py.typed)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS ${syncless_INCLUDE_DIR}/*.hpp)
set(writer ${CMAKE_CURRENT_SOURCE_DIR}/tools/write_classes.py)
add_custom_command(OUTPUT ${package}/_metrics.py DEPENDS python_core ${sources} ${headers} ${writer} VERBATIM
                   COMMAND ${CMAKE_COMMAND} -E copy ${sources} ${package}
                   COMMAND ${SYNCLESS_PYTHON} ${writer} ${package} ${syncless_INCLUDE_DIR} ${SYNCLESS_TORCH} ${PROJECT_VERSION})
add_custom_target(python_package ALL DEPENDS ${package}/_metrics.py)

install(TARGETS python_core DESTINATION syncless COMPONENT python EXCLUDE_FROM_ALL)
install(DIRECTORY ${package} DESTINATION . COMPONENT python EXCLUDE_FROM_ALL FILES_MATCHING PATTERN *.py PATTERN py.typed
                                                                                             PATTERN __pycache__ EXCLUDE)
