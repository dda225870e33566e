# The demo and the examples. They see Cotan through include/cotan alone.
find_package(CLI11 REQUIRED)

add_library(mixture mixture/adbench.cpp mixture/fit.cpp mixture/plot.cpp mixture/points.cpp mixture/table.cpp)
target_include_directories(mixture PUBLIC .)
target_link_libraries(mixture PUBLIC files)

add_executable(cotan-demo mixture/main.cpp)
target_link_libraries(cotan-demo PRIVATE mixture CLI11::CLI11)

add_executable(example-predator-prey predator_prey.cpp)
target_link_libraries(example-predator-prey PRIVATE cotan)
