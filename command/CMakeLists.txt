find_path(CLI11_INCLUDE CLI/CLI.hpp REQUIRED)
find_path(JSON_INCLUDE nlohmann/json.hpp REQUIRED)
find_path(CSV_INCLUDE csv.h REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)
find_path(ZIP_INCLUDE zipconf.h REQUIRED)
find_library(ZIP_LIBRARY zip REQUIRED)
find_path(SIMDJSON_INCLUDE simdjson.h REQUIRED)
find_library(SIMDJSON_LIBRARY simdjson REQUIRED)

# `list` and `describe` read the doc comments, so the program holds the text of the headers as one string.
file(GLOB_RECURSE documented CONFIGURE_DEPENDS ${syncless_INCLUDE_DIR}/syncless/metrics/*.hpp
                                              ${syncless_INCLUDE_DIR}/syncless/wrappers/*.hpp)
list(FILTER documented EXCLUDE REGEX "/syncless/(metrics/[^/]*|wrappers)/detail/")
list(APPEND documented ${syncless_INCLUDE_DIR}/syncless/core/nan_strategy.hpp)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(CONFIGURE OUTPUT ${generated}/before.txt CONTENT "extern const char* const kMetricHeaders = R\"headers(")
file(CONFIGURE OUTPUT ${generated}/after.txt CONTENT ")headers\";\n")
add_custom_command(OUTPUT ${generated}/metric_headers.cpp DEPENDS ${documented} ${generated}/before.txt ${generated}/after.txt
                   COMMAND ${CMAKE_COMMAND} -E cat before.txt ${documented} after.txt > metric_headers.cpp
                   WORKING_DIRECTORY ${generated} VERBATIM)
set_source_files_properties(${generated}/metric_headers.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
syncless_program(syncless_command ${sources} ${generated}/metric_headers.cpp)
target_include_directories(syncless_command PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(syncless_command SYSTEM PRIVATE ${CLI11_INCLUDE} ${JSON_INCLUDE} ${CSV_INCLUDE} ${ZIP_INCLUDE}
                                                           ${SIMDJSON_INCLUDE})
target_link_libraries(syncless_command PRIVATE syncless::strings ${CSV_LIBRARY} ${ZIP_LIBRARY} ${SIMDJSON_LIBRARY} ${CMAKE_DL_LIBS})
# Without NDEBUG, simdjson checks its own state at every value.
target_compile_definitions(syncless_command PRIVATE SYNCLESS_VERSION="${PROJECT_VERSION}" NDEBUG)
target_compile_options(syncless_command PRIVATE ${SYNCLESS_COMPILED_OPTIMIZE})
# Most of the time to compile or lint a file goes to libtorch's headers, so the files are joined into one.
set_target_properties(syncless_command PROPERTIES OUTPUT_NAME syncless UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
                                                  INSTALL_RPATH_USE_LINK_PATH ON SYNCLESS_OPENS_LIBTORCH ON)
install(TARGETS syncless_command COMPONENT command)
