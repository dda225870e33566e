# What other projects see, whether they find Cotan installed or add it as a subdirectory: cotan::cotan,
# cotan::distributed, cotan::command and cotan_add_object. Then the rules to install and pack them.
#
# The libraries are shared, so that their dependencies stay off the user's link line. They are linked from the objects
# of the static ones, so nothing compiles twice.
include(${CMAKE_CURRENT_LIST_DIR}/cotan-add-object.cmake)

set(package_targets)

# Makes `target` known as cotan::`name`. It is built when something needs it.
macro(cotan_publish target name file)
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name} OUTPUT_NAME ${file}
                                             EXCLUDE_FROM_ALL $<NOT:$<BOOL:${COTAN_INSTALL}>>)
  list(APPEND package_targets ${target})
endmacro()

macro(cotan_publish_library static name file)
  add_library(${static}_shared SHARED $<TARGET_OBJECTS:${static}>)
  add_library(cotan::${name} ALIAS ${static}_shared)
  cotan_publish(${static}_shared ${name} ${file})
  set_target_properties(${static} PROPERTIES EXCLUDE_FROM_ALL $<NOT:$<BOOL:${PROJECT_IS_TOP_LEVEL}>>)
  # Until 1.0, a minor version may change the ABI.
  set_target_properties(${static}_shared PROPERTIES VERSION ${PROJECT_VERSION} LINKER_LANGUAGE CXX
                                                    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  if(NOT APPLE)
    target_link_options(${static}_shared PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
    set_target_properties(${static}_shared PROPERTIES LINK_DEPENDS ${PROJECT_SOURCE_DIR}/cmake/exports.map)
  endif()
endmacro()

cotan_publish_library(cotan cotan cotan)
target_include_directories(cotan_shared SYSTEM INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(cotan_shared INTERFACE cxx_std_20)
target_link_libraries(cotan_shared PRIVATE ${COTAN_DEPENDENCIES})

if(TARGET cotan_distributed)
  find_package(MPI QUIET REQUIRED COMPONENTS C)  # An imported target belongs to the folder that found it.
  cotan_publish_library(cotan_distributed distributed cotan_distributed)
  target_link_libraries(cotan_distributed_shared PUBLIC cotan_shared PRIVATE fmt::fmt MPI::MPI_C)
endif()

if(TARGET cotan_command_objects)
  add_executable(cotan_command_shared tools/cotan/main.cpp $<TARGET_OBJECTS:cotan_command_objects>)
  add_executable(cotan::command ALIAS cotan_command_shared)
  cotan_publish(cotan_command_shared command cotan)
  # bin/cotan is the one that links the static library.
  set_target_properties(cotan_command_shared PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/package)
  target_link_libraries(cotan_command_shared PRIVATE cotan_shared fmt::fmt)
endif()

if(NOT COTAN_INSTALL)
  return()
endif()

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/cotan)

# Every path in the package is relative, so that it can move. A dependency outside the system's folders keeps its own.
if(APPLE)
  set(origin @loader_path)
else()
  set(origin $ORIGIN)
endif()
set_target_properties(${package_targets} PROPERTIES INSTALL_RPATH ${origin} INSTALL_RPATH_USE_LINK_PATH ON)
if(TARGET cotan_command_shared)
  file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(cotan_command_shared PROPERTIES INSTALL_RPATH ${origin}/${bin_to_lib})
endif()

install(TARGETS ${package_targets} EXPORT cotan-targets
        RUNTIME COMPONENT cotan_runtime
        LIBRARY COMPONENT cotan_runtime NAMELINK_COMPONENT cotan_development
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/cotan COMPONENT cotan_runtime)
install(DIRECTORY include/cotan TYPE INCLUDE COMPONENT cotan_development)

install(EXPORT cotan-targets NAMESPACE cotan:: DESTINATION ${config_folder} COMPONENT cotan_development)
write_basic_package_version_file(package/cotan-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/cotan-config.cmake cmake/cotan-add-object.cmake cmake/generator_main.cpp
              ${PROJECT_BINARY_DIR}/package/cotan-config-version.cmake
        DESTINATION ${config_folder} COMPONENT cotan_development)

file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
set(modules cotan)
if(TARGET cotan_distributed)
  list(APPEND modules cotan-distributed)
endif()
foreach(module IN LISTS modules)
  configure_file(cmake/${module}.pc.in package/${module}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/package/${module}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig
          COMPONENT cotan_development)
endforeach()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME cotan-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
  set(CPACK_STRIP_FILES ON)
  set(CPACK_VERBATIM_VARIABLES ON)
  # Not the Python package, which has its wheel.
  set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} cotan cotan_runtime /
                                   ${PROJECT_BINARY_DIR} cotan cotan_development /)
  include(CPack)
endif()
