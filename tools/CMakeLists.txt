# Programs and their libraries. They see Cotan through include/cotan alone.
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

# The evals know nothing of JSON, so that benchmarks can link them too.
file(GLOB EVAL_SOURCES CONFIGURE_DEPENDS gradbench/evals/*.cpp)
add_library(gradbench_evals ${EVAL_SOURCES})
target_include_directories(gradbench_evals PUBLIC .)
target_link_libraries(gradbench_evals PUBLIC cotan)

add_library(gradbench_protocol gradbench/protocol.cpp)
target_link_libraries(gradbench_protocol PUBLIC gradbench_evals PRIVATE nlohmann_json::nlohmann_json)

add_executable(cotan-gradbench gradbench/main.cpp)
target_link_libraries(cotan-gradbench PRIVATE gradbench_protocol CLI11::CLI11)

# Reading text files, which the demo does too.
add_library(files files/gmm_file.cpp files/numbers.cpp files/text.cpp)
target_include_directories(files PUBLIC .)
target_link_libraries(files PUBLIC cotan fmt::fmt)

add_library(adbench adbench/problems.cpp)
target_link_libraries(adbench PUBLIC files gradbench_evals)

add_executable(cotan-adbench adbench/main.cpp)
target_link_libraries(cotan-adbench PRIVATE adbench CLI11::CLI11)
