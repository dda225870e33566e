# Benchmarks use the public API alone. Peers are found at run time, so none is needed to build.
find_package(CLI11 REQUIRED)

add_executable(cotan-bench main.cpp matmul.cpp calls.cpp timing.cpp)
target_link_libraries(cotan-bench PRIVATE cotan CLI11::CLI11 fmt::fmt ${CMAKE_DL_LIBS})
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)  # It only parses the command line.
