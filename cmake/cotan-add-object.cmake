# cotan_add_object(<target> {STABLEHLO <file> | GENERATOR <source>...}
#                  [NAME <function>] [GRAD <index>...] [TRIPLE <triple>] [CPU <name>] [NUMERICS exact|fast]
#                  [DEPENDS <file>...])
#
# Compiles a program ahead of time into the static library <target>, whose header is <function>.h. It links no Cotan.
# A generator's sources define `cotan::Program cotan_generate()`. docs/objects.md has the rest.
cmake_policy(PUSH)
cmake_policy(VERSION 3.25)

# The triple that the project's own compiler writes code for.
function(_cotan_project_triple language result)
  if(CMAKE_${language}_COMPILER_TARGET)
    set(triple ${CMAKE_${language}_COMPILER_TARGET})
  else()
    execute_process(COMMAND ${CMAKE_${language}_COMPILER} -dumpmachine OUTPUT_VARIABLE triple
                    OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  endif()
  if(NOT triple)
    message(FATAL_ERROR "cotan_add_object: ${CMAKE_${language}_COMPILER} does not tell its target, so give TRIPLE")
  endif()
  set(${result} ${triple} PARENT_SCOPE)
endfunction()

# Builds the program `generator` from the sources that follow. It must run here, where a cross compiler's output cannot.
function(_cotan_build_on_host generator)
  find_program(COTAN_HOST_CXX NAMES c++ g++ clang++ NO_CMAKE_FIND_ROOT_PATH REQUIRED
               DOC "The C++ compiler of Cotan's generators, when cross-compiling")
  set(objects)
  foreach(source IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH source)
    list(LENGTH objects count)
    set(object ${generator}-${count}.o)
    add_custom_command(OUTPUT ${object}
                       COMMAND ${COTAN_HOST_CXX} -std=c++20 -MD -MF ${object}.d -c ${source} -o ${object}
                               "-I$<JOIN:$<TARGET_PROPERTY:cotan::cotan,INTERFACE_INCLUDE_DIRECTORIES>,;-I>"
                       DEPENDS ${source} DEPFILE ${object}.d COMMAND_EXPAND_LISTS VERBATIM)
    list(APPEND objects ${object})
  endforeach()
  add_custom_command(OUTPUT ${generator}
                     COMMAND ${COTAN_HOST_CXX} ${objects} $<TARGET_FILE:cotan::cotan>
                             -Wl,-rpath,$<TARGET_FILE_DIR:cotan::cotan> -o ${generator}
                     DEPENDS ${objects} VERBATIM)
endfunction()

function(cotan_add_object target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "STABLEHLO;NAME;TRIPLE;CPU;NUMERICS" "GENERATOR;GRAD;DEPENDS")
  set(call "cotan_add_object(${target})")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "${call}: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  elseif(DEFINED arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "${call}: no value follows ${arg_KEYWORDS_MISSING_VALUES}")
  elseif((DEFINED arg_STABLEHLO AND DEFINED arg_GENERATOR) OR NOT (DEFINED arg_STABLEHLO OR DEFINED arg_GENERATOR))
    message(FATAL_ERROR "${call}: give either STABLEHLO or GENERATOR")
  elseif(DEFINED arg_NUMERICS AND NOT arg_NUMERICS MATCHES "^(exact|fast)$")
    message(FATAL_ERROR "${call}: NUMERICS is exact or fast, not ${arg_NUMERICS}")
  elseif(DEFINED arg_GRAD AND NOT arg_GRAD MATCHES "^[0-9]+(;[0-9]+)*$")
    message(FATAL_ERROR "${call}: GRAD takes the positions of inputs, not ${arg_GRAD}")
  endif()
  get_target_property(installed cotan::cotan IMPORTED)
  if(CMAKE_CROSSCOMPILING AND NOT installed)
    message(FATAL_ERROR "${call}: Cotan must run on this machine, so when cross-compiling, install it and use "
                        "find_package")
  endif()

  if(CMAKE_C_COMPILER_LOADED)
    set(language C)
  else()
    set(language CXX)
  endif()
  if(NOT DEFINED arg_NAME)
    string(MAKE_C_IDENTIFIER ${target} arg_NAME)
  endif()
  if(CMAKE_CROSSCOMPILING AND NOT DEFINED arg_TRIPLE)
    _cotan_project_triple(${language} arg_TRIPLE)
  endif()

  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${target}.cotan)
  file(MAKE_DIRECTORY ${folder})
  set(options --output ${folder}/${arg_NAME}.o --name ${arg_NAME})
  if(DEFINED arg_GRAD)
    list(JOIN arg_GRAD , argnums)
    list(APPEND options --grad ${argnums})
  endif()
  if(DEFINED arg_TRIPLE)
    list(APPEND options --target ${arg_TRIPLE})
  endif()
  if(DEFINED arg_CPU)
    list(APPEND options --cpu ${arg_CPU})
  endif()
  if(DEFINED arg_NUMERICS)
    list(APPEND options --numerics ${arg_NUMERICS})
  endif()

  set(main ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/generator_main.cpp)
  if(DEFINED arg_STABLEHLO)
    if(NOT TARGET cotan::command)
      message(FATAL_ERROR "${call}: STABLEHLO needs the cotan command, which was left out for want of CLI11")
    endif()
    cmake_path(ABSOLUTE_PATH arg_STABLEHLO)
    set(tool $<TARGET_FILE:cotan::command>)
    list(PREPEND options emit ${arg_STABLEHLO} --to object)
  elseif(CMAKE_CROSSCOMPILING)
    set(tool ${folder}/generator)
    _cotan_build_on_host(${tool} ${arg_GENERATOR} ${main})
  elseif(CMAKE_CXX_COMPILER_LOADED)
    add_executable(${target}_generator EXCLUDE_FROM_ALL ${arg_GENERATOR} ${main})
    target_link_libraries(${target}_generator PRIVATE cotan::cotan)
    set(tool $<TARGET_FILE:${target}_generator>)
  else()
    message(FATAL_ERROR "${call}: a GENERATOR is C++, so add CXX to the project's languages")
  endif()

  add_custom_command(OUTPUT ${folder}/${arg_NAME}.o ${folder}/${arg_NAME}.h
                     COMMAND ${tool} ${options}
                     DEPENDS ${tool} $<TARGET_FILE:cotan::cotan> ${arg_STABLEHLO} ${arg_DEPENDS}
                     WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
                     COMMENT "Compiling ${arg_NAME} ahead of time" VERBATIM)
  add_library(${target} STATIC ${folder}/${arg_NAME}.o ${folder}/${arg_NAME}.h)
  set_target_properties(${target} PROPERTIES LINKER_LANGUAGE ${language})
  target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${folder}>)
  if(arg_CPU MATCHES "^x86-64(-v2)?$")
    target_link_libraries(${target} INTERFACE m)  # For fma and rounding, which these lack.
  endif()
endfunction()

cmake_policy(POP)
