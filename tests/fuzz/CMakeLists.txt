# Needs clang and its flags from `scripts/dev fuzz`.
add_executable(fuzzer EXCLUDE_FROM_ALL main.cpp targets.cpp)
target_include_directories(fuzzer PRIVATE ..)
target_link_libraries(fuzzer PRIVATE syncless::compiled -fsanitize=fuzzer)
