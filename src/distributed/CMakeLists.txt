# Training on MPI, as a library of its own, so that `cotan` itself never needs MPI.
option(COTAN_MPI "Build cotan::distributed, if MPI is installed" ON)

function(skip_distributed_tests reason)
  if(COTAN_BUILD_TESTS)
    add_test(NAME distributed COMMAND ${CMAKE_COMMAND} -E echo "skipped: ${reason}")
    set_tests_properties(distributed PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
  endif()
endfunction()

if(NOT COTAN_MPI)
  message(STATUS "cotan::distributed is not built: COTAN_MPI is OFF")
  skip_distributed_tests("COTAN_MPI is OFF")
  return()
endif()
find_package(MPI QUIET COMPONENTS C)
if(NOT MPI_C_FOUND)
  message(STATUS "cotan::distributed is not built: MPI was not found")
  skip_distributed_tests("MPI was not found")
  return()
endif()

# Without these, mpi.h brings in C++ bindings that need another library.
set(C_BINDINGS_ONLY OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)

add_library(cotan_distributed agreement.cpp checkpoint.cpp communicator.cpp contents.cpp data_parallel.cpp link.cpp
                              programs.cpp tree_sum.cpp)
compile_together(cotan_distributed)
target_include_directories(cotan_distributed PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(cotan_distributed PRIVATE ${C_BINDINGS_ONLY})
target_link_libraries(cotan_distributed PUBLIC cotan PRIVATE fmt::fmt MPI::MPI_C)

if(NOT COTAN_BUILD_TESTS)
  return()
endif()

add_executable(example-data-parallel ${PROJECT_SOURCE_DIR}/examples/data_parallel.cpp)
target_link_libraries(example-data-parallel PRIVATE cotan_distributed example_common)

find_package(GTest REQUIRED)
file(GLOB TEST_SOURCES CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/distributed/*.cpp)
add_executable(test_distributed ${TEST_SOURCES})
compile_together(test_distributed)
target_compile_definitions(test_distributed PRIVATE ${C_BINDINGS_ONLY})
target_compile_options(test_distributed PRIVATE -O0)
target_link_libraries(test_distributed PRIVATE cotan_distributed test_support MPI::MPI_C)
set_target_properties(test_distributed PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

if(NOT MPIEXEC_EXECUTABLE)
  skip_distributed_tests("mpiexec was not found")
  return()
endif()
file(STRINGS ${PROJECT_SOURCE_DIR}/tests/distributed/mpi.env MPI_ENVIRONMENT REGEX "^[A-Z]")
foreach(ranks IN ITEMS 1 2 4)
  add_test(NAME distributed_${ranks} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks}
                                             $<TARGET_FILE:test_distributed> --gtest_brief=1)
  # The limit turns a hang into a failure.
  set_tests_properties(distributed_${ranks} PROPERTIES ENVIRONMENT "${MPI_ENVIRONMENT}" TIMEOUT 300)
endforeach()
