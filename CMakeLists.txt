cmake_minimum_required(VERSION 3.25)
project(cotan VERSION 0.1.0 DESCRIPTION "An autodiff tensor compiler" LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  find_program(CCACHE ccache)
  if(CCACHE)
    set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
  endif()
else()
  # What the outer project chose for itself must not change the interpreter's bits, or hide the library's functions.
  add_compile_options(-fno-fast-math)
  set(CMAKE_CXX_VISIBILITY_PRESET default)
endif()

find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
# Not find_package, which insists on libzip's command-line tools too.
find_library(COTAN_ZIP_LIBRARY zip REQUIRED)
find_path(COTAN_ZIP_INCLUDE zip.h REQUIRED)
find_program(COTAN_LLVM_CONFIG NAMES llvm-config-19 llvm-config-20 llvm-config-21 llvm-config-22 llvm-config REQUIRED)
execute_process(COMMAND ${COTAN_LLVM_CONFIG} --includedir OUTPUT_VARIABLE LLVM_INCLUDE
                OUTPUT_STRIP_TRAILING_WHITESPACE)
option(COTAN_STATIC_LLVM "Link LLVM's own code in, for programs that run where it is not installed" OFF)
if(COTAN_STATIC_LLVM)
  execute_process(COMMAND ${COTAN_LLVM_CONFIG} --link-static --libfiles orcjit passes irreader x86 aarch64
                  OUTPUT_VARIABLE LLVM_LIBRARY OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  separate_arguments(LLVM_LIBRARY)
  # Its symbols stay hidden, or the LLVM that an OpenCL driver or JAX brings would be bound to them.
  list(APPEND LLVM_LIBRARY z zstd -Wl,--gc-sections -Wl,--exclude-libs,ALL)
else()
  execute_process(COMMAND ${COTAN_LLVM_CONFIG} --link-shared --libfiles OUTPUT_VARIABLE LLVM_LIBRARY
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
  # This is often a link into the system's own folder, which needs no run path.
  file(REAL_PATH ${LLVM_LIBRARY} LLVM_LIBRARY)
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
# What is built here links this one, internals and all. Other projects get cotan::cotan, from cmake/package.cmake.
add_library(cotan STATIC ${COTAN_SOURCES})
compile_together(cotan)
# These bring in names that their neighbours use for other things.
set_source_files_properties(src/array/fft.cpp src/kernel/fold.cpp src/kernel/half.cpp src/plan/split_complex.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(cotan PUBLIC include PRIVATE src)
target_include_directories(cotan SYSTEM PRIVATE ${LLVM_INCLUDE} ${COTAN_ZIP_INCLUDE})
set(COTAN_DEPENDENCIES fmt::fmt nlohmann_json::nlohmann_json Threads::Threads ${LLVM_LIBRARY} ${COTAN_ZIP_LIBRARY}
                       ${CMAKE_DL_LIBS})
target_link_libraries(cotan PRIVATE ${COTAN_DEPENDENCIES})
target_compile_features(cotan PUBLIC cxx_std_20)

# A project that adds this one as a subdirectory gets the library, and the command if it needs that.
option(COTAN_BUILD_TESTS "Build the tests, examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(COTAN_FUZZ "Build the fuzzer, which needs clang and a sanitizer" OFF)
option(COTAN_PYTHON "Build the Python package" OFF)
option(COTAN_INSTALL "Install the C++ package" ${PROJECT_IS_TOP_LEVEL})
add_subdirectory(tools)
if(COTAN_BUILD_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
if(COTAN_PYTHON)
  add_subdirectory(python)
endif()
add_subdirectory(src/distributed)
include(cmake/package.cmake)
