# A Python module, so that syncless and its Python peers are timed in one process on the same tensors.
execute_process(COMMAND ${SYNCLESS_PYTHON} -c "import sysconfig; print(sysconfig.get_path('include'), end='')"
                OUTPUT_VARIABLE python_include COMMAND_ERROR_IS_FATAL ANY)
find_library(TORCH_PYTHON torch_python HINTS ${SYNCLESS_TORCH}/lib ${TORCH_INSTALL_PREFIX}/lib REQUIRED)

add_compile_options(-O2)
add_library(syncless_bench MODULE module/metrics.cpp module/by_hand.cpp module/loops.cpp module/module.cpp)
set_target_properties(syncless_bench PROPERTIES PREFIX "" CXX_VISIBILITY_PRESET hidden)
target_include_directories(syncless_bench SYSTEM PRIVATE ${python_include})
target_link_libraries(syncless_bench PRIVATE syncless::compiled ${TORCH_PYTHON})

# startup.py times the command that would compile this.
add_library(five_metrics OBJECT EXCLUDE_FROM_ALL five_metrics.cpp)
target_link_libraries(five_metrics PRIVATE syncless::syncless)
