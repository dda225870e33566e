# What the tests have in place of a GPU.
find_package(Boost REQUIRED COMPONENTS context)

add_library(emulator SHARED emulator.cpp block.cpp ptx.cpp)
target_include_directories(emulator PUBLIC ..)
target_compile_definitions(emulator PRIVATE EMULATOR_COMPILER="${CMAKE_CXX_COMPILER}"
                                            EMULATOR_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
# ThreadSanitizer cannot follow a switch between fibers, and their many live frames slow AddressSanitizer to a crawl.
set_source_files_properties(block.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=address,thread)
target_link_libraries(emulator PRIVATE Boost::context ${CMAKE_DL_LIBS})

add_library(stand_in SHARED stand_in.cpp)
target_include_directories(stand_in PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_options(stand_in PRIVATE -O0)
target_link_libraries(stand_in PUBLIC emulator)
