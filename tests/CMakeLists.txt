# Each folder here but those that are filtered out below becomes one executable, test_FOLDER.
find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
find_library(MPFR_LIBRARY mpfr REQUIRED)

add_library(test_dependencies INTERFACE)
target_include_directories(test_dependencies INTERFACE ${PROJECT_SOURCE_DIR}/src ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_dependencies INTERFACE cotan fmt::fmt GTest::gmock GTest::gtest_main rapidcheck
                                                  ${MPFR_LIBRARY})

file(GLOB_RECURSE SUPPORT_SOURCES CONFIGURE_DEPENDS support/*.cpp)
if(SUPPORT_SOURCES)
  add_library(test_support ${SUPPORT_SOURCES})
  target_link_libraries(test_support PUBLIC test_dependencies)
else()
  add_library(test_support ALIAS test_dependencies)
endif()

file(GLOB_RECURSE TEST_SOURCES CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(FILTER TEST_SOURCES EXCLUDE REGEX "^(distributed|emulator|hunt|package|python|support)/")
foreach(source IN LISTS TEST_SOURCES)
  string(REGEX MATCH "^[^/]+" folder ${source})
  if(NOT TARGET test_${folder})
    add_executable(test_${folder})
    target_link_libraries(test_${folder} PRIVATE test_support)
    target_compile_options(test_${folder} PRIVATE -O0)  # Optimising test code takes far longer than running it.
    set_target_properties(test_${folder} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    add_test(NAME ${folder} COMMAND test_${folder})
  endif()
  target_sources(test_${folder} PRIVATE ${source})
endforeach()

foreach(folder IN ITEMS array contract control math nn ops tools)
  compile_together(test_${folder})
endforeach()

# `make hunt` runs it for longer.
add_executable(hunt hunt/hunt.cpp)
target_link_libraries(hunt PRIVATE test_support)
target_compile_options(hunt PRIVATE -O0)
set_target_properties(hunt PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_test(NAME hunt COMMAND hunt 0 60)

# The tests in `python` run these.
add_executable(resave python/resave.cpp)
target_link_libraries(resave PRIVATE cotan)
add_executable(export_programs python/export_programs.cpp)
target_link_libraries(export_programs PRIVATE test_support gradbench_evals)
add_executable(write_kernels python/write_kernels.cpp)
target_link_libraries(write_kernels PRIVATE test_dependencies)
target_compile_options(write_kernels PRIVATE -O0)
set_target_properties(resave export_programs write_kernels PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
# `make test-torch` builds this one.
add_executable(nn_cases EXCLUDE_FROM_ALL python/nn_cases.cpp)
target_link_libraries(nn_cases PRIVATE cotan)
target_compile_options(nn_cases PRIVATE -O0)
set_target_properties(nn_cases PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_subdirectory(emulator)
target_link_libraries(test_gpu PRIVATE stand_in)
target_compile_definitions(test_gpu PRIVATE STAND_IN="$<TARGET_FILE:stand_in>")
target_link_libraries(test_tools PRIVATE adbench command gradbench_protocol)
target_link_libraries(test_examples PRIVATE mixture)
target_link_libraries(test_fuzz PRIVATE adbench mixture)

if(COTAN_FUZZ)
  # That check reads a signature from before each function that is called, which generated code lacks.
  target_compile_options(cotan PRIVATE -fno-sanitize=function)
  add_executable(fuzzer fuzz/entry.cpp fuzz/readers.cpp)
  target_include_directories(fuzzer PRIVATE .)
  target_link_libraries(fuzzer PRIVATE -fsanitize=fuzzer test_support adbench mixture)
  # Only the parsers report their coverage, which would slow the other tests down.
  file(GLOB parsers ../src/stablehlo/*.cpp ../src/io/*.cpp ../src/contract/expression.cpp)
  set_property(SOURCE ${parsers} TARGET_DIRECTORY cotan APPEND PROPERTY COMPILE_OPTIONS -fsanitize=fuzzer-no-link)
  foreach(target IN ITEMS adbench files mixture)
    target_compile_options(${target} PRIVATE -fsanitize=fuzzer-no-link)
  endforeach()
endif()

# It fails unless it recovers the rates that its data were made from.
add_test(NAME predator_prey COMMAND example-predator-prey)

# It fails unless the reprojection error falls to the level of the noise.
add_test(NAME bundle_adjustment COMMAND example-bundle-adjustment)

# It fails unless it meets the exact energy of the ground state.
add_test(NAME ising_chain COMMAND example-ising-chain)

# It fails unless it recovers the three noises to within three standard errors.
add_test(NAME kalman_filter COMMAND example-kalman-filter)

# It fails unless it recovers the diffusivity of every cell.
add_test(NAME heat_plate COMMAND example-heat-plate)

# The demo fails unless its compiled and interpreted results agree.
add_test(NAME demo COMMAND cotan-demo --threads 2 --plot ${CMAKE_CURRENT_BINARY_DIR}/mixture.svg)

get_property(all_tests DIRECTORY PROPERTY TESTS)
set_tests_properties(${all_tests} PROPERTIES ENVIRONMENT COTAN_CACHE_DIR=)  # Leave the user's cache alone.

set(COTAN_RNN_DATA ${PROJECT_SOURCE_DIR}/../shared/data/rnn CACHE PATH "Reference values of recurrent cells, if any")
set_property(TEST nn APPEND PROPERTY ENVIRONMENT COTAN_RNN_DATA=${COTAN_RNN_DATA})
