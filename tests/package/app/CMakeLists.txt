# A user's project. It finds Cotan installed or, given COTAN_URL, fetches it.
cmake_minimum_required(VERSION 3.25)
project(app VERSION 1.0 LANGUAGES C CXX)

get_directory_property(variables_before VARIABLES)
if(DEFINED COTAN_URL)
  include(FetchContent)
  FetchContent_Declare(cotan GIT_REPOSITORY ${COTAN_URL} GIT_TAG main)
  FetchContent_MakeAvailable(cotan)
else()
  find_package(cotan 0.1 REQUIRED)
endif()
get_directory_property(variables VARIABLES)
list(REMOVE_ITEM variables ${variables_before} variables_before)
file(WRITE ${PROJECT_BINARY_DIR}/new_variables "${variables}")

add_executable(app main.cpp)
target_link_libraries(app PRIVATE cotan::cotan)

if(TARGET cotan::distributed)
  add_executable(ranks EXCLUDE_FROM_ALL ranks.cpp)
  target_link_libraries(ranks PRIVATE cotan::distributed)
endif()

# Names that Cotan's own build uses.
add_custom_target(command)
add_custom_target(files)

if(DEFINED COTAN_URL)
  add_subdirectory(../objects objects)
endif()
