# Benchmarks use the public API alone. Peers are found at run time, so none is needed to build.
find_package(CLI11 REQUIRED)

add_executable(cotan-bench main.cpp products.cpp peak.cpp memory.cpp networks.cpp gpu.cpp calls.cpp adjoints.cpp timing.cpp)
target_link_libraries(cotan-bench PRIVATE cotan CLI11::CLI11 fmt::fmt ${CMAKE_DL_LIBS})
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)  # It only parses the command line.

# It fails unless each derivative agrees with its closed form.
add_test(NAME adjoints COMMAND cotan-bench --seconds 0.01 adjoints --fft-log2 7 --steps 1000 --grid 19)
set_tests_properties(adjoints PROPERTIES ENVIRONMENT COTAN_CACHE_DIR=)
