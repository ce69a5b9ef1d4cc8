foreach(name long_run plots detection segmentation image_quality)
  syncless_program(${name} ${name}.cpp)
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
endif()
