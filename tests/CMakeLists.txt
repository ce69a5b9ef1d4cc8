find_path(DOCTEST_INCLUDE doctest/doctest.h REQUIRED)
find_path(JSON_INCLUDE nlohmann/json.hpp REQUIRED)
find_path(GLOO_INCLUDE gloo/context.h REQUIRED)
set(SYNCLESS_REFERENCE_CASES "" CACHE FILEPATH "Output of tests/reference/generate.py, for a machine that cannot run it")

add_custom_target(test_programs)
add_custom_target(adoption_programs)  # for the tests with the label "adoption", of the other interfaces that users have
add_custom_target(release_programs)  # for those with the label "release", which spend minutes in a compiler
set(cases ${SYNCLESS_REFERENCE_CASES})
if(NOT cases)
  set(cases ${CMAKE_CURRENT_BINARY_DIR}/reference_cases.json)
  file(GLOB generators CONFIGURE_DEPENDS reference/*.py)
  add_custom_command(OUTPUT ${cases} DEPENDS ${generators}
                     COMMAND ${SYNCLESS_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/reference/generate.py ${cases})
  add_custom_target(reference_cases DEPENDS ${cases})
  add_dependencies(test_programs reference_cases)
endif()

file(GLOB sources CONFIGURE_DEPENDS *_test.cpp support/*.cpp fuzz/targets.cpp)
syncless_program(syncless_tests ${sources})
target_include_directories(syncless_tests SYSTEM PRIVATE ${DOCTEST_INCLUDE} ${JSON_INCLUDE} ${GLOO_INCLUDE})
target_include_directories(syncless_tests PRIVATE .)
target_link_libraries(syncless_tests PRIVATE syncless::strings)
find_library(TORCH_CUDA torch_cuda HINTS ${SYNCLESS_TORCH}/lib NO_DEFAULT_PATH)
if(TORCH_CUDA)
  find_library(CUDART NAMES libcudart.so.13 cudart NAMES_PER_DIR REQUIRED
               HINTS ${SYNCLESS_TORCH}/../nvidia/cu13/lib /usr/local/cuda/lib64)
  target_link_libraries(syncless_tests PRIVATE ${TORCH_CUDA} ${CUDART})  # for graphs and spinning kernels
  find_path(NCCL_INCLUDE nccl.h HINTS ${SYNCLESS_TORCH}/../nvidia/nccl/include)
  if(NCCL_INCLUDE)
    target_include_directories(syncless_tests SYSTEM PRIVATE ${NCCL_INCLUDE})
    target_compile_definitions(syncless_tests PRIVATE USE_C10D_NCCL)
  endif()
  # The simulator is preloaded, and a sanitizer must be too.
  if(NOT CMAKE_CXX_FLAGS MATCHES -fsanitize)
    set(on_device ${CMAKE_CURRENT_BINARY_DIR}/simulator/on_device)
  endif()
endif()
target_precompile_headers(syncless_tests PRIVATE support/third_party.hpp)
# Most of the time to compile or lint a file goes to the headers, so the files are joined into a few.
cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
math(EXPR batch_size "16 / ${cores} + 1")
set_target_properties(syncless_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE ${batch_size})
set_source_files_properties(support/main.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_definitions(syncless_tests PRIVATE TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}" REFERENCE_CASES="${cases}"
                           KERNELS_DIR="${CMAKE_CURRENT_BINARY_DIR}/kernels" HOST_COMPILER="${CMAKE_CXX_COMPILER}"
                           PYTHON_PROGRAM="${SYNCLESS_PYTHON}" USE_C10D_GLOO)
add_dependencies(test_programs syncless_tests)
add_dependencies(release_programs test_programs syncless_command)
add_dependencies(adoption_programs test_programs long_run data_parallel plots detection segmentation image_quality)

# A suite has the name of its file. A part of a file that runs by itself has a suffix.
file(GLOB suites CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
list(TRANSFORM suites REPLACE _test.cpp "")
list(REMOVE_ITEM suites cuda_source memory nvrtc python tensorboard)
foreach(suite ${suites} engine_large gpu_kernels gpu_state_widths gpu_timed nccl_real)
  add_test(NAME ${suite} COMMAND ${on_device} $<TARGET_FILE:syncless_tests> --test-suite=${suite})
  set_tests_properties(${suite} PROPERTIES LABELS device)
  if(suite MATCHES "^(gpu|nccl)")
    set_tests_properties(${suite} PROPERTIES SKIP_REGULAR_EXPRESSION "test cases: +0 ")
  else()
    set_tests_properties(${suite} PROPERTIES FAIL_REGULAR_EXPRESSION "test cases: +0 ")
  endif()
endforeach()
foreach(suite cuda_source_asan cuda_source_tsan memory tensorboard)
  add_test(NAME ${suite} COMMAND syncless_tests --test-suite=${suite})
endforeach()
if(TORCH_CUDA)
  # Without the loader's cache, an installed toolkit cannot hide that libtorch's own NVRTC is incomplete.
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libstdc++.so.6 OUTPUT_VARIABLE libstdcxx
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
  add_test(NAME nvrtc COMMAND /lib64/ld-linux-x86-64.so.2 --inhibit-cache --preload ${libstdcxx}
                              $<TARGET_FILE:syncless_tests> --test-suite=nvrtc)
  set_tests_properties(nvrtc PROPERTIES COST 100 LABELS release)
endif()
set_tests_properties(suite gpu_state_widths gpu_state engine cuda_source_asan memory PROPERTIES COST 100)  # the longest start first
set_property(TEST gpu_state_widths APPEND PROPERTY LABELS release)  # most of its time goes to compiling kernels
# The others need a device, are too large for a sanitizer, or start one of their own.
list(FILTER suites EXCLUDE REGEX "^(gpu|nccl)")
set_property(TEST ${suites} APPEND PROPERTY LABELS in_process)

# Users' flags reach a header-only library.
foreach(flag O0 ffast-math)
  add_executable(flags_${flag} flags.cpp)
  target_link_libraries(flags_${flag} PRIVATE syncless::syncless)
  target_compile_options(flags_${flag} PRIVATE -${flag})
  add_dependencies(release_programs flags_${flag})
  add_test(NAME flags_${flag} COMMAND flags_${flag})
endforeach()
# This one also shows that the include path is all that the CPU needs.
target_compile_options(flags_O0 PRIVATE -DSYNCLESS_NO_CUDA)
target_compile_options(flags_ffast-math PRIVATE -O2)
set_target_properties(flags_ffast-math PROPERTIES EXPORT_COMPILE_COMMANDS OFF)  # clang-tidy reads the file once

add_test(NAME examples COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_examples.sh $<TARGET_FILE_DIR:long_run>)
add_test(NAME exported_models
         COMMAND ${SYNCLESS_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/check_exported_models.py $<TARGET_FILE:syncless_command>)
add_test(NAME command COMMAND ${SYNCLESS_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/check_command.py ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR})
add_test(NAME command_coco COMMAND ${SYNCLESS_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/check_coco.py $<TARGET_FILE:syncless_command>)
set_tests_properties(command command_coco examples PROPERTIES LABELS adoption)
add_dependencies(adoption_programs syncless_command)
set_tests_properties(exported_models flags_O0 flags_ffast-math cuda_source_asan cuda_source_tsan PROPERTIES LABELS release)
if(TARGET fashion_mnist)  # it needs zlib
  add_dependencies(adoption_programs fashion_mnist)
  add_test(NAME demo COMMAND ${SYNCLESS_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/check_demo.py $<TARGET_FILE:fashion_mnist>
                             ${on_device})
  set_tests_properties(demo PROPERTIES LABELS adoption)
endif()

if(SYNCLESS_BUILD_PYTHON)
  add_dependencies(adoption_programs python_package)
  set(pytest ${SYNCLESS_PYTHON} -m pytest -q -p no:cacheprovider)
  set(folder ${CMAKE_CURRENT_SOURCE_DIR}/python)
  add_test(NAME python COMMAND ${pytest} ${folder} --ignore ${folder}/test_device.py --ignore ${folder}/test_trainers.py)
  add_test(NAME python_trainers COMMAND ${pytest} ${folder}/test_trainers.py)
  add_test(NAME python_device COMMAND ${on_device} ${pytest} ${folder}/test_device.py)
  set_tests_properties(python python_trainers python_device PROPERTIES LABELS adoption COST 90
      ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python;SYNCLESS_TESTS=$<TARGET_FILE:syncless_tests>")
endif()

add_subdirectory(adoption)
add_subdirectory(manual)
add_subdirectory(fuzz)
if(TORCH_CUDA)
  add_subdirectory(simulator)
endif()
