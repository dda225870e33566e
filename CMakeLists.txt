cmake_minimum_required(VERSION 3.25)
project(cotan VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
# Not find_package, which insists on libzip's command-line tools too.
find_library(ZIP_LIBRARY zip REQUIRED)
find_path(ZIP_INCLUDE zip.h REQUIRED)
find_program(LLVM_CONFIG NAMES llvm-config-19 llvm-config-20 llvm-config-21 llvm-config-22 llvm-config REQUIRED)
execute_process(COMMAND ${LLVM_CONFIG} --includedir OUTPUT_VARIABLE LLVM_INCLUDE OUTPUT_STRIP_TRAILING_WHITESPACE)
option(COTAN_STATIC_LLVM "Link LLVM's own code in, for programs that run where it is not installed" OFF)
if(COTAN_STATIC_LLVM)
  execute_process(COMMAND ${LLVM_CONFIG} --link-static --libfiles orcjit passes irreader x86 aarch64
                  OUTPUT_VARIABLE LLVM_LIBRARY OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  separate_arguments(LLVM_LIBRARY)
  # Its symbols stay hidden, or the LLVM that an OpenCL driver or JAX brings would be bound to them.
  list(APPEND LLVM_LIBRARY z zstd -Wl,--gc-sections -Wl,--exclude-libs,ALL)
else()
  execute_process(COMMAND ${LLVM_CONFIG} --link-shared --libfiles OUTPUT_VARIABLE LLVM_LIBRARY
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()

# The interpreter is the specification, so the C++ compiler must not contract a * b + c.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off -fno-semantic-interposition)

# Most of a file's time goes into the headers that it shares with its neighbours, so those of one folder compile several
# at once. Names in unnamed namespaces must therefore differ within a folder.
option(COTAN_UNITY "Compile neighbouring files together" ON)
function(compile_together target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${COTAN_UNITY} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME folder)
    math(EXPR count_${folder} "0${count_${folder}} + 1")
    math(EXPR group "(${count_${folder}} - 1) / 8")
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder}_${group})
  endforeach()
endfunction()

file(GLOB_RECURSE COTAN_SOURCES CONFIGURE_DEPENDS src/*.cpp)
list(FILTER COTAN_SOURCES EXCLUDE REGEX "/src/distributed/")
add_library(cotan ${COTAN_SOURCES})
add_library(cotan::cotan ALIAS cotan)
compile_together(cotan)
# These bring in names that their neighbours use for other things.
set_source_files_properties(src/array/fft.cpp src/kernel/fold.cpp src/kernel/half.cpp src/plan/split_complex.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(cotan PUBLIC include PRIVATE src)
target_include_directories(cotan SYSTEM PRIVATE ${LLVM_INCLUDE} ${ZIP_INCLUDE})
target_link_libraries(cotan PRIVATE fmt::fmt nlohmann_json::nlohmann_json Threads::Threads ${LLVM_LIBRARY}
                                    ${ZIP_LIBRARY} ${CMAKE_DL_LIBS})
target_compile_features(cotan PUBLIC cxx_std_20)

# A project that adds this one as a subdirectory gets the library alone.
option(COTAN_BUILD_TESTS "Build the tests, examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(COTAN_PYTHON "Build the Python package" OFF)
if(PROJECT_IS_TOP_LEVEL OR COTAN_BUILD_TESTS OR COTAN_PYTHON)
  add_subdirectory(tools)
endif()
if(COTAN_BUILD_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
if(COTAN_PYTHON)
  add_subdirectory(python)
endif()
if(EXISTS ${PROJECT_SOURCE_DIR}/src/distributed/CMakeLists.txt)
  add_subdirectory(src/distributed)
endif()
