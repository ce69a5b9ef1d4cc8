syncless_program(quick_start quick_start.cpp)

find_package(ZLIB)
if(ZLIB_FOUND)
  syncless_program(fashion_mnist fashion_mnist.cpp)
  target_link_libraries(fashion_mnist PRIVATE ZLIB::ZLIB)
endif()
