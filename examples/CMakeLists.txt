# Most of the time to compile an example goes to its headers, so the first one precompiles them for the others.
syncless_program(long_run long_run.cpp)
target_precompile_headers(long_run PRIVATE <ATen/ATen.h> <syncless/syncless.hpp>)
foreach(name plots detection segmentation image_quality)
  syncless_program(${name} ${name}.cpp)
  target_precompile_headers(${name} REUSE_FROM long_run)
endforeach()

find_package(ZLIB)
if(ZLIB_FOUND)
  syncless_program(fashion_mnist fashion_mnist.cpp)
  target_link_libraries(fashion_mnist PRIVATE ZLIB::ZLIB)
endif()

# libtorch contains Gloo, but not its headers.
find_path(GLOO_INCLUDE gloo/context.h)
if(GLOO_INCLUDE)
  syncless_program(data_parallel data_parallel.cpp)
  target_include_directories(data_parallel SYSTEM PRIVATE ${GLOO_INCLUDE})
  target_compile_definitions(data_parallel PRIVATE USE_C10D_GLOO)
  target_precompile_headers(data_parallel REUSE_FROM long_run)
endif()
