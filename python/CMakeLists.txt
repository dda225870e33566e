# The Python package. It is put together in this folder's build directory, from where it can be imported.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

set(package ${CMAKE_CURRENT_BINARY_DIR}/cotan)
file(GLOB binding_sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(_core NB_SUPPRESS_WARNINGS NOMINSIZE NOSTRIP ${binding_sources})
compile_together(_core)
target_compile_definitions(nanobind-static PUBLIC NDEBUG)  # Or each reference count checks for the GIL.
target_compile_definitions(_core PRIVATE COTAN_VERSION="${PROJECT_VERSION}")
target_link_libraries(_core PRIVATE command fmt::fmt)
target_link_options(_core PRIVATE -Wl,--exclude-libs,ALL)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})

file(GLOB_RECURSE modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} cotan/*.py cotan/py.typed)
foreach(module IN LISTS modules)
  cmake_path(GET module PARENT_PATH folder)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${folder})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${module} ${CMAKE_CURRENT_BINARY_DIR}/${module} SYMBOLIC)
endforeach()

add_custom_command(OUTPUT ${package}/_core/__init__.pyi DEPENDS _core write_stubs.py
                   COMMAND Python::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/write_stubs.py ${package})
add_custom_target(python-package ALL DEPENDS ${package}/_core/__init__.pyi)

install(TARGETS _core DESTINATION cotan COMPONENT python EXCLUDE_FROM_ALL)
install(DIRECTORY ${package}/_core DESTINATION cotan COMPONENT python EXCLUDE_FROM_ALL)
install(DIRECTORY cotan DESTINATION . COMPONENT python EXCLUDE_FROM_ALL PATTERN __pycache__ EXCLUDE)
