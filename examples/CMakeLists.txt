# The demo and the examples. They see Cotan through include/cotan alone.
find_package(CLI11 REQUIRED)

add_library(example_common common/chart.cpp common/program.cpp common/sampling.cpp common/utf8.cpp)
target_include_directories(example_common PUBLIC .)
target_link_libraries(example_common PUBLIC files PRIVATE CLI11::CLI11)

add_library(mixture mixture/adbench.cpp mixture/fit.cpp mixture/plot.cpp mixture/points.cpp mixture/table.cpp)
target_link_libraries(mixture PUBLIC example_common)

add_executable(cotan-demo mixture/main.cpp)
target_link_libraries(cotan-demo PRIVATE mixture CLI11::CLI11)

add_executable(example-predator-prey predator_prey.cpp)
target_link_libraries(example-predator-prey PRIVATE cotan)

find_package(Eigen3 REQUIRED NO_MODULE)  # An imported target's headers are system headers.
add_executable(example-bundle-adjustment bundle_adjustment.cpp)
target_link_libraries(example-bundle-adjustment PRIVATE cotan Eigen3::Eigen)

add_executable(example-ising-chain ising_chain.cpp)
target_link_libraries(example-ising-chain PRIVATE cotan)

add_executable(example-kalman-filter kalman_filter.cpp)
target_link_libraries(example-kalman-filter PRIVATE cotan)

add_executable(example-heat-plate heat_plate.cpp)
target_link_libraries(example-heat-plate PRIVATE cotan)

find_package(ZLIB REQUIRED)
add_executable(example-fashion fashion/dataset.cpp fashion/main.cpp)
target_link_libraries(example-fashion PRIVATE example_common ZLIB::ZLIB)

add_executable(example-characters characters/corpus.cpp characters/main.cpp characters/model.cpp)
target_link_libraries(example-characters PRIVATE example_common)

find_library(PCRE2_LIBRARY pcre2-8 REQUIRED)
add_executable(example-generate generate/config.cpp generate/main.cpp generate/model.cpp generate/pattern.cpp
                                generate/tokenizer.cpp generate/tokenizer_file.cpp)
target_link_libraries(example-generate PRIVATE example_common nlohmann_json::nlohmann_json ${PCRE2_LIBRARY})

# Optimising these takes far longer than it could ever save.
set_source_files_properties(common/program.cpp generate/config.cpp PROPERTIES COMPILE_OPTIONS -O0)
