# Programs and their libraries. They see Cotan through include/cotan alone.
find_package(CLI11 REQUIRED)

add_library(command cotan/bench.cpp cotan/command.cpp cotan/compare.cpp cotan/describe.cpp cotan/einsum.cpp
                    cotan/inputs.cpp cotan/options.cpp cotan/run.cpp)
target_include_directories(command INTERFACE .)
target_link_libraries(command PUBLIC cotan PRIVATE fmt::fmt CLI11::CLI11)

# The target named cotan is the library.
add_executable(cotan-command cotan/main.cpp)
set_target_properties(cotan-command PROPERTIES OUTPUT_NAME cotan)
target_link_libraries(cotan-command PRIVATE command)
# Optimising CLI11 takes far longer than it could ever save.
set_source_files_properties(cotan/options.cpp PROPERTIES COMPILE_OPTIONS -O0
                                                         COMPILE_DEFINITIONS COTAN_VERSION="${PROJECT_VERSION}")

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
