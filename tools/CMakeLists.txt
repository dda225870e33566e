# Programs and their libraries. They see Cotan through include/cotan alone.
if(PROJECT_IS_TOP_LEVEL OR COTAN_BUILD_TESTS OR COTAN_PYTHON)
  set(all_tools ON)
  find_package(CLI11 REQUIRED)
else()
  set(all_tools OFF)
  find_package(CLI11 QUIET)
  if(NOT CLI11_FOUND)
    message(STATUS "CLI11 was not found, so the cotan command is left out")
    return()
  endif()
endif()

# The command that is installed links these too, but with the shared library.
add_library(cotan_command_objects OBJECT EXCLUDE_FROM_ALL cotan/bench.cpp cotan/command.cpp cotan/compare.cpp
            cotan/describe.cpp cotan/einsum.cpp cotan/inputs.cpp cotan/options.cpp cotan/run.cpp)
target_link_libraries(cotan_command_objects PRIVATE cotan fmt::fmt CLI11::CLI11)
# Optimising CLI11 takes far longer than it could ever save.
set_source_files_properties(cotan/options.cpp PROPERTIES COMPILE_OPTIONS -O0
                                                         COMPILE_DEFINITIONS COTAN_VERSION="${PROJECT_VERSION}")

# The names below would collide with those of a project that adds this one.
if(NOT all_tools)
  return()
endif()

add_library(command STATIC $<TARGET_OBJECTS:cotan_command_objects>)
target_include_directories(command INTERFACE .)
target_link_libraries(command PUBLIC cotan PRIVATE fmt::fmt)

# The target named cotan is the library.
add_executable(cotan-command cotan/main.cpp)
set_target_properties(cotan-command PROPERTIES OUTPUT_NAME cotan)
target_link_libraries(cotan-command PRIVATE command)

# The evals know nothing of JSON, so that benchmarks can link them too.
file(GLOB EVAL_SOURCES CONFIGURE_DEPENDS gradbench/evals/*.cpp)
add_library(gradbench_evals ${EVAL_SOURCES})
target_include_directories(gradbench_evals PUBLIC .)
target_link_libraries(gradbench_evals PUBLIC cotan)

add_library(gradbench_protocol gradbench/protocol.cpp)
target_link_libraries(gradbench_protocol PUBLIC gradbench_evals PRIVATE nlohmann_json::nlohmann_json)

add_executable(cotan-gradbench gradbench/main.cpp)
target_link_libraries(cotan-gradbench PRIVATE gradbench_protocol CLI11::CLI11)

# Reading and writing text files, which the demo does too.
add_library(files files/gmm_file.cpp files/numbers.cpp files/text.cpp files/whole.cpp)
target_include_directories(files PUBLIC .)
target_link_libraries(files PUBLIC cotan fmt::fmt)

add_library(adbench adbench/problems.cpp)
target_link_libraries(adbench PUBLIC files gradbench_evals)

add_executable(cotan-adbench adbench/main.cpp)
target_link_libraries(cotan-adbench PRIVATE adbench CLI11::CLI11)
